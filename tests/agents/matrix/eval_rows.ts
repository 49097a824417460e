// The rows for each type of eval. table.ts describes a row.
import { expectFailure, expectSkip } from "./verdicts.ts";

/** For each form of predicate: a value that holds for `text`, and one that does not. */
const listPredicates = (text) => [
  [{ equals: text }, { equals: text.slice(1) }],
  [{ contains: text.slice(1) }, { contains: `${text}!` }],
  [{ pattern: `^${text}` }, { pattern: `^${text.slice(1)}` }],
];

/** Two calls to the spy `ID`, and none to the spy `ID-unused`. */
const createSpiedCalls = (id) => ({
  mocks: [{ name: id, match: { contains: `echo ${id}` } }, { name: `${id}-unused`, match: { contains: `${id}-x` } }],
  steps: [{ shell: [`echo ${id} one`, `echo ${id} two`] }],
});

/** A tool result that is `ID seen`. */
const createSeenText = (id) => ({ files: { [id]: `${id} seen` }, steps: [{ shell: `cat ${id}` }] });

const createJudgedRow = (config) => () => ({
  evals: [expectSkip({ criterion: "Is polite.", ...config }, "judge_required", /^needs a judging model$/)],
});

export const EVAL_ROWS = {
  called: (id) => ({
    ...createSpiedCalls(id),
    evals: [
      { type: "called", name: "a label", mock: id },
      { type: "called", mock: id, times: 2 },
      { type: "called", mock: id, times: 1, where: { command: { contains: "two" } } },
      expectFailure({ type: "called", mock: `${id}-unused` }, "called", /^0 calls, expected at least 1$/),
      expectFailure({ type: "called", mock: id, times: 1 }, "called", /^2 calls, expected exactly 1$/),
      expectFailure({ type: "called", mock: id, times: 3 }, "called", /^2 calls, expected exactly 3$/),
      expectFailure({ type: "called", mock: id, where: { command: { contains: "three" } } }, "called", /^0 calls/),
    ],
  }),
  not_called: (id) => ({
    ...createSpiedCalls(id),
    evals: [
      { type: "not_called", mock: `${id}-unused` },
      { type: "not_called", mock: id, where: { command: { contains: "three" } } },
      expectFailure({ type: "not_called", mock: id }, "not_called", /^2 calls, expected none$/),
      expectFailure(
        { type: "not_called", mock: id, where: { command: { contains: "two" } } },
        "not_called",
        /^1 call, expected none$/,
      ),
    ],
  }),
  "where: stdin": (id) => ({
    mocks: [{ name: id, match: { program: id }, stub: "sent" }],
    steps: [{ shell: `echo first line | ${id} send` }],
    evals: [
      { type: "called", mock: id, where: { stdin: { contains: "first" }, args: "send" } },
      { type: "not_called", mock: id, where: { stdin: { contains: "second" } } },
      expectFailure({ type: "called", mock: id, where: { stdin: { contains: "second" } } }, "called", /^0 calls/),
      expectFailure(
        { type: "not_called", mock: id, where: { stdin: { contains: "first" } } },
        "not_called",
        /^1 call, expected none$/,
      ),
    ],
  }),
  "where: path": (id) => ({
    mocks: [{ name: id, match: { tool: "write", path: { contains: id } } }],
    steps: [{ write: { path: `${id}.txt`, content: "text\n" } }],
    evals: [
      { type: "called", mock: id, where: { path: `{{understudy.workspace}}/${id}.txt` } },
      { type: "not_called", mock: id, where: { path: `${id}.md` } },
      expectFailure({ type: "called", mock: id, where: { path: `${id}.md` } }, "called", /^0 calls/),
      expectFailure({ type: "not_called", mock: id, where: { path: `./${id}.txt` } }, "not_called", /^1 call, /),
    ],
  }),
  "not_called, of a program that a hook really runs": (id) => ({
    mocks: [
      { name: id, match: { program: "touch", args: id } },
      { name: `${id}-tool`, match: { program: "touch", args: id, from: "tool" } },
    ],
    steps: [{ shell: `echo HOOK:${id}` }],
    evals: [
      { type: "not_called", mock: `${id}-tool` },
      expectFailure({ type: "not_called", mock: id }, "not_called", /A hook really ran/),
    ],
  }),
  called_in_order: (id) => ({
    mocks: [
      { name: `${id}-a`, match: { contains: `${id}-a` } },
      { name: `${id}-b`, match: { program: "touch", args: `${id}-b` } },
    ],
    steps: [{ shell: [`touch ${id}-a`, `touch ${id}-b`] }],
    evals: [
      { type: "called_in_order", mocks: [`${id}-a`, `${id}-b`] },
      expectFailure(
        { type: "called_in_order", mocks: [`${id}-b`, `${id}-a`] },
        "called_in_order",
        /^no call to `\w+-a` after `\w+-b`$/,
      ),
    ],
  }),
  model_saw: (id) => ({
    ...createSeenText(id),
    evals: listPredicates(`${id} seen`).flatMap(([holding, failing]) => [
      { type: "model_saw", ...holding },
      expectFailure(
        { type: "model_saw", ...failing },
        "model_saw",
        /^none of the \d+ texts sent to the model matched$/,
      ),
    ]),
  }),
  model_never_saw: (id) => ({
    ...createSeenText(id),
    evals: listPredicates(`${id} seen`).flatMap(([holding, failing]) => [
      ...failing.equals
        ? [
          { type: "model_never_saw", equals: `${holding.equals}!` },
          expectFailure({ type: "model_never_saw", ...failing }, "ambiguous_matcher", /equals is a part/),
        ]
        : [{ type: "model_never_saw", ...failing }],
      expectFailure({ type: "model_never_saw", ...holding }, "model_never_saw", /^it was sent$/),
    ]),
  }),
  file: (id) => ({
    files: { [`${id}-removed`]: "" },
    steps: [{ shell: `echo ${id} text > ${id}; rm ${id}-removed` }],
    evals: [
      { type: "file", path: id, exists: true },
      { type: "file", path: `${id}-removed`, exists: false },
      expectFailure({ type: "file", path: id, exists: false }, "file", /^it exists$/),
      expectFailure({ type: "file", path: `${id}-removed`, exists: true }, "file", /^it does not exist$/),
      ...listPredicates(`${id} text`).flatMap(([holding, failing]) => [
        { type: "file", path: id, ...holding },
        expectFailure({ type: "file", path: id, ...failing }, "file", /^it holds "\w+ text\\n"$/),
      ]),
    ],
  }),
  "file, with a glob or ~": (id) => ({
    steps: [{ shell: `mkdir -p ${id}/deep && touch ${id}/deep/a.log ~/${id}` }],
    evals: [
      { type: "file", path: `${id}/**/*.log` },
      { type: "file", path: `~/${id}` },
      expectFailure({ type: "file", path: `${id}/**/*.log`, exists: false }, "file", /^it matches \w+\/deep\/a.log$/),
      expectFailure({ type: "file", path: `~/${id}`, exists: false }, "file", /^it exists$/),
    ],
  }),
  hook_ran: () => ({
    feature: "`hook_ran`",
    evals: [
      { type: "hook_ran", event: "PreToolUse" },
      { type: "hook_ran", event: "Stop", times: 0 },
      expectFailure({ type: "hook_ran", event: "Stop" }, "hook_ran", /^0 runs, expected at least 1$/),
      expectFailure({ type: "hook_ran", event: "PreToolUse", times: 0 }, "hook_ran", /^\d+ runs, expected 0$/),
    ],
  }),
  "hook_ran, with a predicate": () => ({
    feature: "`hook_ran`",
    evals: listPredicates("Welcome").flatMap(([holding, failing]) => [
      { type: "hook_ran", event: "SessionStart", ...holding },
      expectFailure(
        { type: "hook_ran", event: "SessionStart", ...failing },
        "hook_ran",
        /^0 runs, expected at least 1$/,
      ),
    ]),
  }),
  output: (id) => ({
    start: "output",
    steps: [{ say: `${id} said` }],
    evals: listPredicates(`${id} said`).flatMap(([holding, failing]) => [
      { type: "output", ...holding },
      expectFailure({ type: "output", ...failing }, "output", /^stdout is "\w+ said\\n"$/),
    ]),
  }),
  "boolean is skipped": createJudgedRow({ type: "boolean", expected: true }),
  "numeric is skipped": createJudgedRow({ type: "numeric", min: 0, max: 10, threshold: 5, comparator: "gte" }),
};
