// Each run of a command hook has its command, status, output and duration, and a step can name what blocked it.
import assert from "node:assert/strict";
import { resultOf, run } from "../support/real_agents.ts";

const GEMINI_EVENTS = {
  PreToolUse: "BeforeTool",
  PostToolUse: "AfterTool",
  UserPromptSubmit: "BeforeAgent",
  Stop: "AfterAgent",
};
const COPILOT_EVENTS = { UserPromptSubmit: "userPromptSubmitted", Stop: "agentStop" };
const FILES = {
  "claude-code": ".claude/settings.json",
  codex: ".codex/hooks.json",
  gemini: ".gemini/settings.json",
  qwen: ".qwen/settings.json",
  copilot: ".github/hooks/own.json",
};

/** The settings of `agent` for `hooks`, in its own format. A hook is a command, or `[command, timeoutSeconds]`. */
function createSettings(agent, hooks) {
  const entries = Object.entries(hooks).map(([event, items]) => {
    const pairs = items.map((item) => [item].flat());
    if (agent === "copilot") {
      const name = COPILOT_EVENTS[event] ?? event[0].toLowerCase() + event.slice(1);
      return [name, pairs.map(([bash, timeoutSec]) => ({ type: "command", bash, timeoutSec }))];
    }
    const unit = agent === "gemini" ? 1000 : 1;
    const list = pairs.map(([command, seconds]) => ({ type: "command", command, timeout: seconds && seconds * unit }));
    return [agent === "gemini" && GEMINI_EVENTS[event] || event, [{ hooks: list }]];
  });
  return { [FILES[agent]]: { ...agent === "copilot" && { version: 1 }, hooks: Object.fromEntries(entries) } };
}

const runSteps = (agent, steps, workspace, rest, ...options) =>
  resultOf(agent, { input: undefined, steps: [{ user: "Go." }, ...steps], ...rest }, workspace, ...options);
const createGuard = (word) => `grep -q ${word} || exit 0; echo 'No ${word}.' >&2; exit 2`;
const listCodes = ({ evals }) => evals.map(({ status, code }) => status === "passed" ? status : code);

for (const agent of Object.keys(FILES)) {
  Deno.test(`${agent}: by and hook_ran tell one hook from another, on each event`, async () => {
    const otherEvents = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"];
    const workspace = {
      ...createSettings(agent, {
        PreToolUse: ["sh apple.sh", "sh pear.sh"],
        ...Object.fromEntries(otherEvents.map((event) => [event, ["echo note >&2"]])),
      }),
      "apple.sh": createGuard("APPLE"),
      "pear.sh": createGuard("PEAR"),
    };
    const createEval = (fields) => ({ type: "hook_ran", event: "PreToolUse", ...fields });
    const result = await runSteps(
      agent,
      [
        { shell: "echo hello" },
        { shell: "echo APPLE", by: { hook: "sh apple.sh" }, result: "No APPLE." },
        { shell: "echo PEAR", by: { hook: { contains: "pear" } } },
        { shell: "echo PEAR", by: { hook: { contains: "apple" } } },
        { shell: "echo plum", by: { hook: { contains: "apple" } } },
      ],
      workspace,
      {
        evals: [
          createEval({ command: "sh apple.sh", times: 5 }),
          createEval({ command: { contains: "pear" }, contains: "No PEAR.", times: 2 }),
          createEval({ command: { contains: "apple" }, contains: "No PEAR." }),
          createEval({ command: { contains: "aple" }, times: 0 }),
          createEval({ event: "PreCompact", contains: "No PEAR.", times: 0 }),
          ...otherEvents.map((event) => createEval({ event, command: "echo note >&2" })),
        ],
      },
    );
    assert.deepEqual(result.problems, []);
    assert.deepEqual(listCodes(result), [
      ...["passed", "passed", "passed", "blocker", "outcome"],
      ...["passed", "passed", "hook_ran", "unknown_hook", "unknown_hook"],
      ...otherEvents.map(() => "passed"),
    ]);
    assert.match(result.evals[3].summary, /^blocked by the PreToolUse hook "sh pear.sh"/);
    const lines = result.timeline.map(({ text }) => text);
    const index = lines.findIndex((text) => /^PreToolUse "sh apple.sh".*: blocked in \d+ ms, "No APPLE."$/.test(text));
    assert.match(result.timeline.slice(0, index).findLast(({ kind }) => kind === "agent tried").text, /APPLE/);
  });

  Deno.test(`${agent}: a crash, a timeout and a missing command each name their hook`, async () => {
    const workspace = {
      ...createSettings(agent, {
        UserPromptSubmit: ["true", ["exec sleep 30", 1]],
        PostToolUse: ["true", "sh lint.sh"],
        Stop: ["true", "echo Bug. >&2; exit 1"],
      }),
      "lint.sh": "no-such-linter . | cat",
    };
    const { problems } = await runSteps(agent, [{ shell: "echo hello" }], workspace);
    assert.deepEqual(
      problems.map((problem) => problem.replace(/ \([^()]+\.json:\d+\)|\nto accept that.*untested: \[hook:.*/g, ""))
        .sort(),
      [
        'the PostToolUse hook "sh lint.sh" did not find the command "no-such-linter": install it, or mock it with from: hook',
        'the Stop hook "echo Bug. >&2; exit 1" crashed or is missing, with status 1: "Bug."',
        'the UserPromptSubmit hook "exec sleep 30" timed out',
      ],
    );
  });
}

for (const agent of ["claude-code", "codex"]) {
  Deno.test(`${agent}: the run's timeout names the hook that is still running`, async () => {
    const workspace = createSettings(agent, { PreToolUse: ["true", "sleep 100"] });
    const { stdout } = await run(agent, { input: undefined, steps: [{ user: "Go." }, { shell: "ls" }] }, {
      workspace,
      timeout: 5,
    });
    assert.match(stdout, /while it ran the PreToolUse hook "sleep 100" \([^()]+\.json:\d+\)/);
  });

  Deno.test(`${agent}: by names the hook that blocked a prompt`, async () => {
    const workspace = createSettings(agent, { UserPromptSubmit: [createGuard("APPLE"), createGuard("PEAR")] });
    const steps = ["APPLE", "PEAR"].map((user) => ({ user, by: { hook: { contains: "APPLE" } } }));
    assert.deepEqual(listCodes(await runSteps(agent, steps, workspace)), ["passed", "blocker"]);
  });
}

Deno.test("claude-code: an async hook and a hook with args have their own commands", async () => {
  const hooks = [
    { command: "echo late", async: true },
    { command: "echo", args: ["direct"] },
    { command: "sleep 0.2\necho slow" },
  ].map((hook) => ({ type: "command", ...hook }));
  const evals = [["echo late", "late"], ["echo direct", "direct"], ["sleep 0.2\necho slow", "slow"]]
    .map(([command, equals]) => ({ type: "hook_ran", event: "PreToolUse", command, equals, times: 2 }));
  const workspace = { [FILES["claude-code"]]: { hooks: { PreToolUse: [{ hooks }] } } };
  const result = await runSteps("claude-code", [{ shell: ["ls", "ls"] }], workspace, { evals });
  assert.equal(result.status, "passed", JSON.stringify(result.evals));
});

Deno.test("claude-code: a hook that exits on a missing command suggests from: hook", async () => {
  const workspace = createSettings("claude-code", { Stop: ["no-such-notifier done"] });
  assert.match((await runSteps("claude-code", [], workspace)).problems[0], /status 127.*mock it with from: hook/);
});

Deno.test("a hook with args is loaded, in a plugin on Claude Code and in the workspace on Qwen Code", async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "echo", args: ["two words", "b"] }] }] };
  const plugins = [{ path: "repo/kit", install: false }];
  const results = [
    await runSteps("claude-code", [{ shell: "ls" }], { "kit/hooks/hooks.json": { hooks } }, { plugins }),
    await runSteps("qwen", [{ shell: "ls" }], { [FILES.qwen]: { hooks } }),
  ];
  for (const { problems, components } of results) {
    assert.deepEqual([problems, components.map(({ status }) => status)], [[], ["loaded"]]);
  }
});

Deno.test("claude-code: by names the rule for a file, a compound command and a subagent's call", async () => {
  const permissions = { deny: ["Read(./.env)", "Bash(rmdir *)"] };
  const result = await runSteps("claude-code", [
    { read: ".env", by: { rule: "Read(./.env)" } },
    { shell: "ls && rmdir a", by: { rule: "Bash(rmdir *)" } },
    { shell: "cat .env", by: { rule: "Bash(rmdir *)" } },
    { subagent: { prompt: "Work.", steps: [{ read: ".env", by: { rule: "Read(./.env)" } }] } },
  ], { [FILES["claude-code"]]: { permissions }, ".env": "A=1" });
  assert.deepEqual([result.problems, listCodes(result)], [[], ["passed", "passed", "blocker", "passed", "passed"]]);
  assert.match(result.evals[2].summary, /^blocked by the rule "Read\(\.\/\.env\)"/);
});

Deno.test("qwen: a guard's exit status 2 blocks a stubbed call inside a subagent", async () => {
  const by = { hook: { contains: "secret" } };
  const steps = [{ read: "secret", by, result: "No secret." }, { shell: "cat secret", by }];
  const result = await runSteps("qwen", [{ subagent: { prompt: "Work.", steps } }], {
    ...createSettings("qwen", { PreToolUse: [createGuard("secret")] }),
  }, { mocks: ["read", "bash"].map((tool) => ({ match: { tool }, stub: "stubbed" })) });
  assert.equal(result.status, "passed", JSON.stringify([result.problems, result.evals]));
});

Deno.test("codex: a mock of perl or bash does not count the recorder's own use", async () => {
  const programs = ["perl", "bash"];
  const result = await runSteps("codex", [{ shell: "ls" }], createSettings("codex", { Stop: ["true"] }), {
    mocks: programs.map((program) => ({ name: program, match: { program }, stub: "stubbed" })),
    evals: [...programs.map((mock) => ({ type: "not_called", mock })), { type: "hook_ran", event: "Stop", times: 1 }],
  });
  assert.equal(result.status, "passed", JSON.stringify([result.problems, result.evals]));
});

Deno.test("claude-code: by names the file of the hook module that denied a call", async () => {
  const createPlugin = (name) => ({
    [`${name}/.claude-plugin/plugin.json`]: { name },
    [`${name}/hooks/hooks.json`]: { modules: [`./${name}.js`] },
    [`${name}/hooks/${name}.js`]: `export function register(on) {
      on("tool.call", async ($, e, next) => e.command.includes("call ${name}") ? { deny: "No." } : next(e));
      on("tool.check", async ($, e, next) => e.input.command.includes("check ${name}") ? { decision: "deny", reason: "No." } : next(e));
    }`,
  });
  const commands = ["echo call apple", "echo check apple", "echo call pear", "echo check pear"];
  const result = await runSteps("claude-code", [{ shell: "ls" }, { shell: commands, by: { hook: "hooks/apple.js" } }], {
    ...createPlugin("apple"),
    ...createPlugin("pear"),
  }, { plugins: ["repo/apple", "repo/pear"] });
  assert.deepEqual([result.problems, listCodes(result)], [[], ["passed", "passed", "passed", "blocker", "blocker"]]);
});

Deno.test("codex: an MCP server's login shell is not the recorder's child", async () => {
  const script = `cat /proc/$PPID/comm > parent; exec '${Deno.env.get("PINNED_AGENTS")}/mcp-server-memory'`;
  const result = await runSteps("codex", [{ shell: "until [ -s parent ]; do sleep 0.1; done" }], {
    ".codex/config.toml": `[mcp_servers.own]\ncommand = "bash"\nargs = ${JSON.stringify(["-lc", script])}`,
  }, { evals: [{ type: "file", path: "parent", pattern: "^(codex|tokio)" }] });
  assert.deepEqual(listCodes(result), ["passed", "passed"], JSON.stringify(result.evals));
});
