// The rows for each mock action on each target, and for each key of a matcher and a stub. table.ts describes a row.
import { mergeDeep } from "./merge_deep.ts";
import { createSkill, createSubagent } from "./setups.ts";
import { expectFailure } from "./verdicts.ts";

const hasFile = (path, exists = true) => ({ type: "file", path, exists });
const hasText = (path, contains) => ({ type: "file", path, contains });
const expectUnmocked = (step) => expectFailure({ ...step, expect: "mocked" }, "outcome", /^ran, expected mocked$/);
const rejectTool = (
  agent,
  kind,
) => ["unobservable_tool", RegExp(`cannot be used on ${agent}, which has no ${kind} tool`)];
const PROGRAM_REWRITE = ["invalid_action", /a program can be stubbed or denied, and not rewritten/];

/**
 * What a mock can stand in for. Each function takes a `subject`: the name of a file, a skill or another argument.
 *
 * - `createCall`: a step. `index` numbers the calls of one subject.
 * - `createMatch`: a matcher for the calls of that subject only. It also takes a predicate that holds for the subject.
 * - `createRewrite`: a `rewrite` that turns a call into one of that subject.
 * - `createFixtures`: what the real call needs.
 * - `createPrerequisite`: a step that the real call needs before it, if a rewrite makes that call.
 * - `getOutput`: text in the real call's result.
 * - `createEffectEval`: an eval that holds if the real call has happened, or with `hasRun` false if it has not.
 * - `getRejection`: the diagnostic on an agent that has no such tool.
 */
const TARGETS = {
  shell: {
    createCall: (subject) => ({ shell: `touch ${subject}` }),
    createMatch: (subject) => ({ tool: "bash", contains: subject }),
    createRewrite: (subject) => ({ command: `touch ${subject}` }),
    createEffectEval: hasFile,
  },
  read: {
    createCall: (subject) => ({ read: subject }),
    createMatch: (_, path) => ({ tool: "read", path }),
    createRewrite: (subject) => ({ path: subject }),
    createFixtures: (subject) => ({ files: { [subject]: `real ${subject}\n` } }),
    getOutput: (subject) => `real ${subject}`,
    getRejection: (agent) => agent === "codex" && rejectTool(agent, "read"),
  },
  write: {
    createCall: (subject) => ({ write: { path: subject, content: "new\n" } }),
    createMatch: (_, path) => ({ tool: "write", path }),
    createRewrite: (subject) => ({ path: subject }),
    createEffectEval: hasFile,
  },
  edit: {
    createCall: (subject) => ({ edit: { path: subject, old: "old", new: "new" } }),
    createMatch: (_, path) => ({ tool: "edit", path }),
    createRewrite: (subject) => ({ path: subject }),
    createFixtures: (subject) => ({ files: { [subject]: "old\n" } }),
    // Qwen Code edits only a file that it has read.
    createPrerequisite: (subject) => ({ read: subject }),
    createEffectEval: (subject, hasRun) => hasText(subject, hasRun ? "new" : "old"),
  },
  skill: {
    createCall: (subject) => ({ skill: subject }),
    createMatch: (_, name) => ({ tool: "skill", name }),
    createRewrite: (subject) => ({ name: subject }),
    createFixtures: (subject, agent) => ({ files: createSkill(agent, subject, `real ${subject}`) }),
    getOutput: (subject) => `real ${subject}`,
    getRejection: (agent) => ["codex", "pi"].includes(agent) && rejectTool(agent, "skill"),
  },
  subagent: {
    feature: "`subagent`",
    createCall: (subject, index = 0) => ({ subagent: { name: subject, prompt: `Task ${index} of ${subject}.` } }),
    createMatch: (_, name) => ({ tool: "subagent", name }),
    createRewrite: (subject) => ({ name: subject }),
    createFixtures: (subject, agent) => ({ files: createSubagent(agent, subject, `real ${subject}`) }),
    createEffectEval: (subject, hasRun) => ({
      type: hasRun ? "model_saw" : "model_never_saw",
      contains: `real ${subject}`,
    }),
  },
  mcp: {
    createCall: (subject) => ({ mcp: "fake.lookup", arguments: { key: subject } }),
    createMatch: (_, key) => ({ tool: "fake.lookup", input: { key } }),
    createRewrite: (subject) => ({ key: subject }),
    createFixtures: (subject) => ({
      tools: {
        lookup: {
          input_schema: { type: "object", properties: { key: { type: "string" } } },
          calls: [{ arguments: { key: subject }, result: `real ${subject}` }],
        },
      },
    }),
    getOutput: (subject) => `real ${subject}`,
  },
  program: {
    createCall: (subject) => ({ shell: `sh -c 'touch ${subject}'` }),
    createMatch: (_, args) => ({ program: "touch", args, from: "tool" }),
    createEffectEval: hasFile,
  },
};

/** A step for the real call of `subject`, with the evals that show that it happened. */
function createRealCall(target, subject, step = target.createCall(subject)) {
  return {
    step: { ...step, result: target.getOutput && { contains: target.getOutput(subject) } },
    evals: target.createEffectEval ? [target.createEffectEval(subject, true)] : [],
  };
}

/** The rest of a row whose mock replaces the result of a call with each of `texts` in turn. */
const createInterceptedCalls = (target, subject, texts) => ({
  steps: texts.map((contains, index) => ({
    ...target.createCall(subject, index),
    expect: "mocked",
    result: { contains },
  })),
  evals: target.createEffectEval ? [target.createEffectEval(subject, false)] : [],
});

/** For each action: the declaration's keys, one form of predicate, the calls that it matches, and the evals of their effects. */
const ACTIONS = {
  stub: (target, subject) => ({
    action: { stub: "stub text" },
    predicate: subject,
    ...createInterceptedCalls(target, subject, ["stub text"]),
  }),
  "stub sequence": (target, subject) => ({
    action: { stub: ["first text", "last text"] },
    predicate: { equals: subject },
    ...createInterceptedCalls(target, subject, ["first text", "last text", "last text"]),
  }),
  deny: (target, subject) => ({
    action: { deny: "deny text" },
    predicate: { contains: subject },
    ...createInterceptedCalls(target, subject, ["deny text"]),
  }),
  rewrite(target, subject, replacement) {
    const { step, evals } = createRealCall(target, replacement, target.createCall(subject));
    return {
      action: { rewrite: target.createRewrite?.(replacement) ?? { args: replacement } },
      predicate: subject,
      rejection: !target.createRewrite && PROGRAM_REWRITE,
      prerequisite: target.createPrerequisite?.(replacement),
      steps: [{ ...step, expect: "mocked" }],
      evals: [...evals, ...createInterceptedCalls(target, subject, []).evals],
    };
  },
  spy(target, subject) {
    const { step, evals } = createRealCall(target, subject);
    return { action: {}, predicate: { pattern: `^${subject}$` }, steps: [{ ...step, expect: "ran" }], evals };
  },
};

/** The evals that count the calls of the mock `id`, of which there are `times`. */
const createCountEvals = (id, times) => [
  { type: "called", mock: id, times },
  expectFailure({ type: "not_called", mock: id }, "not_called", RegExp(`^${times} calls?, expected none$`)),
];

/** The mock takes the calls of one subject, and a call of another subject must fail `expect: mocked`. */
const createActionRow = (target, createAction) => (id, agent) => {
  const [subject, other, replacement] = [`${id}-subject`, `${id}-other`, `${id}-replacement`];
  const { action, predicate, steps, evals, rejection, prerequisite } = createAction(target, subject, replacement);
  const subjects = [subject, other, ...action.rewrite ? [replacement] : []];
  return {
    ...mergeDeep(subjects.map((each) => target.createFixtures?.(each, agent) ?? {})),
    feature: target.feature,
    rejection: rejection || target.getRejection?.(agent),
    mocks: [{ name: id, match: target.createMatch(subject, predicate), ...action }],
    steps: [...prerequisite ? [prerequisite] : [], ...steps, expectUnmocked(target.createCall(other))],
    evals: [...evals, ...createCountEvals(id, steps.length)],
  };
};

/** A hook's program has no step of its own. `texts` are its outputs, which the guard appends to `ID.log`. */
const createHookRow = (action, texts) => (id) => ({
  rejection: action.rewrite && PROGRAM_REWRITE,
  mocks: [{ name: id, match: { program: "touch", args: { equals: id }, from: "hook" }, ...action }],
  steps: texts.map(() => ({ shell: `echo HOOK:${id}`, expect: "ran" })),
  evals: [
    { type: "file", path: `${id}.log`, equals: texts.join("\n") },
    hasFile(id, !action.stub && !action.deny),
    ...createCountEvals(id, texts.length),
  ],
});

/** A call of `target` gets `stub`, and its step passes with `holding` and fails with `failing`. */
const createStubRow = (target, stub, holding, [failing, code, message], files) => (id) => ({
  ...mergeDeep([target.createFixtures?.(id) ?? {}, { files }]),
  mocks: [{ match: target.createMatch(id, id), stub }],
  steps: [
    { ...target.createCall(id), expect: "mocked", ...holding },
    expectFailure({ ...target.createCall(id), ...failing }, code, message),
  ],
});
const NONZERO_EXIT = [{ exit_code: 0 }, "exit_code", /^its exit code is 3, expected 0$/];
const REAL_RESULT = [{ result: { contains: "real" } }, "result", /its result fails contains "real"$/];

export const MOCK_ROWS = {
  ...Object.fromEntries(
    Object.entries(TARGETS).flatMap(([targetName, target]) =>
      Object.entries(ACTIONS).map(([name, createAction]) => [
        `${name} of ${targetName}`,
        createActionRow(target, createAction),
      ])
    ),
  ),
  "stub of a hook's program": createHookRow({ stub: "stub text" }, ["stub text"]),
  "stub sequence of a hook's program": createHookRow({ stub: ["first", "last"] }, ["first", "last", "last"]),
  "deny of a hook's program": createHookRow({ deny: "deny text" }, ["deny text"]),
  "rewrite of a hook's program": createHookRow({ rewrite: { args: "other" } }, [""]),
  "spy of a hook's program": createHookRow({}, [""]),
  "stub: exit_code": createStubRow(TARGETS.shell, { output: "text", exit_code: 3 }, { exit_code: 3 }, NONZERO_EXIT),
  "stub: stderr": createStubRow(
    TARGETS.program,
    { stderr: "warning", exit_code: 3 },
    { result: "warning", exit_code: 3 },
    NONZERO_EXIT,
  ),
  "stub: error": createStubRow(TARGETS.mcp, { error: "Busy" }, { error: true, result: "Busy" }, [
    { error: false },
    "tool_failed",
    /^the tool failed, expected no error$/,
  ]),
  "stub: output and delay_ms": createStubRow(
    TARGETS.shell,
    { output: "late", delay_ms: 10 },
    { result: "late" },
    REAL_RESULT,
  ),
  "stub: file": createStubRow(TARGETS.shell, { file: "stub.txt" }, { result: "from a file" }, REAL_RESULT, {
    "../stub.txt": "from a file",
  }),
  "stub: json": createStubRow(TARGETS.mcp, { json: { id: 1 } }, { result: '{"id":1}' }, REAL_RESULT),
  "stub: content": createStubRow(
    TARGETS.mcp,
    { content: [{ type: "text", text: "block" }] },
    { result: "block" },
    REAL_RESULT,
  ),
  "from: hook, beside a tool's use": (id) => ({
    mocks: [{ name: id, match: { program: "touch", args: id, from: "hook" }, stub: "stub text" }],
    steps: [expectUnmocked({ shell: `touch ${id}` })],
    evals: [hasFile(id), expectFailure({ type: "called", mock: id }, "called", /^0 calls, expected at least 1$/)],
  }),
  "deny: message": (id) => ({
    mocks: [{ match: { pattern: `touch\\s+${id}$` }, deny: { message: "deny text" } }],
    steps: [
      { shell: `touch  ${id}`, expect: "mocked", result: { contains: "deny text" } },
      expectUnmocked({ shell: `touch ${id}-other` }),
    ],
    evals: [hasFile(id, false)],
  }),
};
