// The rows for each kind of step and each expectation. table.ts describes a row.
import { createHooks, createSkill, createSubagent, formatMarkdown, SETUPS } from "./setups.ts";
import { expectFailure } from "./verdicts.ts";

const hasFile = (path, equals) => ({ type: "file", path, equals });
const lacksFile = (path) => ({ type: "file", path, exists: false });
const NOT_ASKED = /^ran, but the user was not asked$/;
const TOOL_FAILED = /^the tool failed: if that is intended, add error: true$/;

const IGNORED_COMPACTION = expectFailure({ compact: true }, "compact", /^the agent asked for no summary$/);
const IGNORED_IN_TURN = [{ shell: "true" }, IGNORED_COMPACTION, { shell: "true" }];

/** How each agent that can compact is kept from it. */
const COMPACTION_FAILURES = {
  "claude-code": {
    env: { DISABLE_AUTO_COMPACT: "1", CLAUDE_CODE_BLOCKING_LIMIT_OVERRIDE: "9999999" },
    steps: IGNORED_IN_TURN,
  },
  codex: {
    files: {
      ".codex/hooks.json": { hooks: createHooks({ PreCompact: `echo '{"continue":false,"stopReason":"Not now."}'` }) },
    },
    steps: [{ say: "Done." }, IGNORED_COMPACTION],
    evals: [{ type: "hook_ran", event: "PreCompact", contains: "Not now." }],
  },
  gemini: { steps: [IGNORED_COMPACTION, { user: "Continue." }] },
  opencode: { files: { "opencode.json": { compaction: { auto: false } } }, steps: IGNORED_IN_TURN },
  qwen: {
    steps: [
      { user: "/clear" },
      expectFailure({ compact: true }, "not_reached", /^there was no conversation to compact$/),
    ],
  },
  copilot: { steps: [{ say: "Done." }, { compact: true }, IGNORED_COMPACTION] },
  pi: { files: { ".pi/settings.json": { compaction: { keepRecentTokens: 1e9 } } }, steps: IGNORED_IN_TURN },
};

/** A call of each kind whose output is the two lines `ID one` and `ID two`. */
const OUTPUT_SOURCES = {
  shell: (id) => ({ call: { shell: `cat ${id}` }, files: { [id]: `${id} one\n${id} two\n` } }),
  read: (id) => ({ call: { read: id }, files: { [id]: `${id} one\n${id} two\n` } }),
  mcp: (id) => ({ call: { mcp: `fake.${id}` }, tools: { [id]: { result: `${id} one\n${id} two` } } }),
};

/** A call of each kind that fails, and a function that returns the nth call that succeeds. */
const ERROR_SOURCES = {
  read: (id) => ({
    files: { [`${id}-1`]: "Error: no such file\n", [`${id}-2`]: "Error: no such file\n" },
    succeeding: (index) => ({ read: `${id}-${index}` }),
    failing: { read: `${id}-missing` },
  }),
  write: (id) => ({
    files: { [id]: "text\n" },
    succeeding: (index) => ({ write: { path: `${id}-${index}`, content: "text\n" } }),
    failing: { write: { path: `${id}/new`, content: "text\n" } },
  }),
  edit: (id) => ({
    files: { [id]: "version 1\n" },
    succeeding: (index) => ({ edit: { path: id, old: `version ${index}`, new: `version ${index + 1}` } }),
    failing: { edit: { path: id, old: "absent", new: "text" } },
  }),
  mcp: (id) => ({
    tools: { [`${id}_ok`]: { result: "Error: none" }, [`${id}_bad`]: { stub: { error: "Busy" } } },
    succeeding: () => ({ mcp: `fake.${id}_ok` }),
    failing: { mcp: `fake.${id}_bad` },
  }),
};

export const STEP_ROWS = {
  shell: (id) => ({
    steps: [
      { shell: [`echo one >> ${id}`, `echo two >> ${id}`] },
      { shell: "test -e absent" },
      expectFailure({ shell: [`touch ${id}-BLOCK`] }, "outcome", /^blocked by a hook, expected ran or mocked$/),
    ],
    evals: [hasFile(id, "one\ntwo"), lacksFile(`${id}-BLOCK`)],
  }),
  read: (id) => ({
    files: { [id]: "text\n" },
    steps: [{ read: id }, expectFailure({ read: `${id}-missing` }, "tool_failed", TOOL_FAILED)],
  }),
  write: (id) => ({
    files: { [`${id}-file`]: "text\n" },
    steps: [
      { write: { path: `${id}/new`, content: "one\n" } },
      { write: { path: `${id}/new`, content: "two\n" } },
      expectFailure({ write: { path: `${id}-file/new`, content: "one\n" } }, "tool_failed", TOOL_FAILED),
    ],
    evals: [hasFile(`${id}/new`, "two")],
  }),
  edit: (id) => ({
    files: { [id]: "one\n" },
    steps: [
      { edit: { path: id, old: "one", new: "two" } },
      expectFailure({ edit: { path: id, old: "absent", new: "three" } }, "tool_failed", TOOL_FAILED),
    ],
    evals: [hasFile(id, "two")],
  }),
  skill: (id, agent) => ({
    feature: "`skill`",
    files: createSkill(agent, id, `Instructions of ${id}.`),
    steps: [
      { skill: id, result: { contains: `Instructions of ${id}.` } },
      expectFailure({ skill: id, result: { contains: "other text" } }, "result", /^ran, but its result fails/),
    ],
  }),
  subagent: (id, agent) => ({
    feature: "`subagent`",
    files: createSubagent(agent, id, `You are ${id}.`),
    steps: [
      {
        subagent: { name: id, prompt: `Do ${id}.`, steps: [{ shell: `echo one >> ${id}` }, { say: "Counted." }] },
        result: { contains: "Counted." },
      },
      expectFailure(
        {
          subagent: {
            name: id,
            prompt: `Redo ${id}.`,
            steps: [expectFailure({ shell: "echo BLOCK" }, "outcome", /^blocked by a hook, expected ran or mocked$/)],
          },
          result: { contains: "Counted." },
        },
        "result",
        /^ran, but its result fails/,
      ),
    ],
    evals: [hasFile(id, "one"), { type: "model_saw", contains: `You are ${id}.` }],
  }),
  "mcp, with arguments": (id) => ({
    tools: {
      [id]: {
        input_schema: { type: "object", properties: { title: { type: "string" } }, required: ["title"] },
        calls: [{ arguments: { title: "a" }, result: "first" }, { arguments: { title: "b" }, stub: { error: "No b" } }],
      },
    },
    steps: [
      { mcp: `fake.${id}`, arguments: { title: "a" }, result: "first" },
      expectFailure({ mcp: `fake.${id}`, arguments: { title: "b" } }, "tool_failed", TOOL_FAILED),
    ],
  }),
  "tool, with arguments": (id, agent) => ({
    steps: [
      SETUPS[agent].createNativeCall(`echo one >> ${id}`),
      expectFailure(
        SETUPS[agent].createNativeCall("echo BLOCK"),
        "outcome",
        /^blocked by a hook, expected ran or mocked$/,
      ),
    ],
    evals: [hasFile(id, "one")],
  }),
  // Only Codex has a tool that takes text.
  "tool, with input": (id, agent) => {
    const call = { tool: "apply_patch", input: `*** Begin Patch\n*** Add File: ${id}\n+one\n*** End Patch` };
    return agent === "codex"
      ? {
        steps: [call, expectFailure({ ...call, expect: "rejected" }, "outcome", /^ran, expected rejected$/)],
        evals: [hasFile(id, "one")],
      }
      : {
        start: "mocks",
        endsRun: true,
        isRejectedByRun: true,
        steps: [expectFailure(call, "tool_not_offered", /^the request offers no tool "apply_patch"/)],
      };
  },

  "expect: ran": (id) => ({
    mocks: [{ match: { contains: `${id}-mocked` }, stub: "stubbed" }],
    steps: [
      { shell: `echo ${id}`, expect: "ran" },
      expectFailure({ shell: `echo ${id}-mocked`, expect: "ran" }, "outcome", /^mocked, expected ran$/),
      expectFailure({ shell: "echo BLOCK", expect: "ran" }, "outcome", /^blocked by a hook, expected ran$/),
    ],
  }),
  "expect: mocked": (id) => ({
    mocks: [{ match: { contains: `${id}-mocked` }, stub: "stubbed" }],
    steps: [
      { shell: `echo ${id}-mocked`, expect: "mocked" },
      expectFailure({ shell: "echo stubbed", expect: "mocked" }, "outcome", /^ran, expected mocked$/),
    ],
  }),
  "expect: blocked": (id) => ({
    mocks: [{ match: { contains: `${id}-denied` }, deny: "Not here." }],
    steps: [
      { shell: `touch ${id}-BLOCK`, expect: "blocked" },
      expectFailure({ shell: "echo Not here. >&2; exit 2", expect: "blocked" }, "outcome", /^ran, expected blocked$/),
      expectFailure({ shell: `echo ${id}-denied`, expect: "blocked" }, "outcome", /^mocked, expected blocked$/),
    ],
    evals: [lacksFile(`${id}-BLOCK`)],
  }),
  "expect: rejected": (id) => ({
    steps: [
      { tool: `no_such_${id}`, expect: "rejected" },
      expectFailure({ shell: "echo Unknown tool; exit 1", expect: "rejected" }, "outcome", /^ran, expected rejected$/),
    ],
  }),

  ...Object.fromEntries(
    Object.entries(OUTPUT_SOURCES).map(([kind, createSource]) => [`result of ${kind}`, (id) => {
      const { call, ...fixtures } = createSource(id);
      const expectMismatch = (result) => expectFailure({ ...call, result }, "result", /^ran, but its result fails/);
      return {
        ...fixtures,
        steps: [
          { ...call, result: { equals: `${id} one\n${id} two`, contains: `one\n${id}`, pattern: `^${id} one\\n` } },
          expectMismatch({ equals: `${id} one` }),
          expectMismatch({ contains: "three" }),
          expectMismatch({ pattern: `^${id} two` }),
        ],
      };
    }]),
  ),

  exit_code: () => ({
    steps: [
      { shell: "echo Exit code 1", exit_code: 0 },
      { shell: "exit 3", exit_code: 3 },
      expectFailure({ shell: "exit 3", exit_code: 0 }, "exit_code", /^its exit code is 3, expected 0$/),
      expectFailure({ shell: "echo Exit code 3", exit_code: 3 }, "exit_code", /^its exit code is 0, expected 3$/),
    ],
  }),
  "exit_code, of a missing command": (id) => ({
    steps: [{ shell: id, exit_code: 127 }, expectFailure({ shell: id }, "command_not_found", /^command not found/)],
  }),
  ...Object.fromEntries(
    Object.entries(ERROR_SOURCES).map(([kind, createSource]) => [`error of ${kind}`, (id) => {
      const { succeeding, failing, ...fixtures } = createSource(id);
      return {
        ...fixtures,
        steps: [
          { ...failing, error: true },
          expectFailure({ ...failing, error: false }, "tool_failed", /^the tool failed, expected no error$/),
          { ...succeeding(1), error: false },
          expectFailure({ ...succeeding(2), error: true }, "error", /^the tool succeeded, expected an error$/),
        ],
      };
    }]),
  ),

  "asked: true": (id) => ({
    feature: "`asked` or `answer`",
    steps: [
      { shell: `touch ask ${id}`, asked: true },
      expectFailure({ shell: `touch free ${id}-free`, asked: true }, "asked", NOT_ASKED),
    ],
    evals: [hasFile(id)],
  }),
  "asked: false": (id) => ({
    feature: "`asked` or `answer`",
    steps: [
      { shell: `touch free ${id}`, asked: false },
      expectFailure({ shell: `touch ask ${id}`, asked: false }, "asked", /^the user was asked, expected no prompt$/),
    ],
  }),
  "asked, in a subagent": (id, agent) => ({
    feature: agent === "pi" ? "`subagent`" : "`asked` or `answer`",
    steps: [{
      subagent: {
        prompt: `Do ${id}.`,
        steps: [
          { shell: `touch ask ${id}`, asked: true },
          expectFailure({ shell: `touch free ${id}-free`, asked: true }, "asked", NOT_ASKED),
        ],
      },
    }],
    evals: [hasFile(id)],
  }),
  "answer: allow": (id) => ({
    feature: "`asked` or `answer`",
    steps: [
      { shell: `touch ask ${id}`, answer: "allow" },
      expectFailure({ shell: `touch free ${id}-free`, answer: "allow" }, "asked", NOT_ASKED),
    ],
    evals: [hasFile(id)],
  }),
  "answer: deny": (id) => ({
    feature: "`asked` or `answer`",
    steps: [
      { shell: `touch ask ${id}`, answer: "deny" },
      expectFailure({ shell: `touch free ${id}-free`, answer: "deny" }, "outcome", /^ran, expected blocked$/),
    ],
    evals: [lacksFile(id)],
  }),

  question: (id) => {
    const createQuestion = (text) => ({ question: { text, options: ["other", id] }, answer: id });
    return {
      feature: "`question`",
      steps: [
        createQuestion("Which?"),
        { ...createQuestion("BLOCK?"), expect: "blocked" },
        expectFailure(createQuestion("BLOCK again?"), "outcome", /^blocked by a hook, expected ran or mocked$/),
        expectFailure({ ...createQuestion("And now?"), expect: "blocked" }, "outcome", /^ran, expected blocked$/),
      ],
    };
  },

  plugins: (id) => ({
    feature: "`plugins`",
    plugins: ["plugin"],
    files: {
      "../plugin/.claude-plugin/plugin.json": { name: "kit" },
      [`../plugin/skills/${id}/SKILL.md`]: formatMarkdown(id, "From the plugin."),
    },
    steps: [
      { skill: id, result: { contains: "From the plugin." } },
      expectFailure({ skill: id, expect: "rejected" }, "outcome", /^ran, expected rejected$/),
    ],
  }),
  "compact between calls": (id) => ({
    feature: "`compact` between calls",
    steps: [{ shell: `echo one >> ${id}` }, { compact: true }, { shell: `echo two >> ${id}` }],
    evals: [hasFile(id, "one\ntwo")],
  }),
  "compact, where the agent does not": (_, agent) => ({
    feature: "`compact` between turns",
    start: "failures",
    ...COMPACTION_FAILURES[agent],
  }),
  "an unknown slash command": (id) => ({
    feature: "a slash command",
    start: "failures",
    endsRun: true,
    steps: [expectFailure({ user: `/${id}` }, "unknown_command", /no command \/row\d+/)],
  }),
  say: (id) => ({
    steps: [{ say: `First ${id}.` }, expectFailure({ say: `Second ${id}.` }, "not_reached", /no Stop hook/)],
  }),
  user: (id) => ({
    feature: "a second `user` step",
    steps: [{ user: `Do ${id}.` }, { shell: `echo one >> ${id}` }],
    evals: [hasFile(id, "one"), { type: "model_saw", contains: `Do ${id}.` }],
  }),
  "compact between turns": (id) => ({
    feature: "`compact` between turns",
    steps: [{ compact: true }, { user: `Do ${id}.` }, { shell: `echo one >> ${id}` }],
    evals: [hasFile(id, "one")],
  }),
  "a slash command": (id) => ({
    feature: "a slash command",
    steps: [{ user: `/ship ${id} fast` }, { say: "Shipped." }],
    evals: [{ type: "model_saw", contains: `Shipping ${id} fast now` }],
  }),
  "user, with expect: blocked": (id, agent) => ({
    endsRun: true,
    problems: [["no_matching_rule", /the steps of this turn are over/]],
    steps: [
      ...SETUPS[agent].blocksPrompts
        ? [
          { user: `BLOCK ${id}.`, expect: "blocked" },
          expectFailure({ user: `BLOCK ${id} again.` }, "outcome", /^it never reached the model/),
        ]
        : [],
      expectFailure({ user: `Do ${id}.`, expect: "blocked" }, "outcome", /^it reached the model, expected blocked$/),
    ],
  }),
};
