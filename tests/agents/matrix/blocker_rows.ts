// The rows for a step's `by`, and for the `command` of `hook_ran`. table.ts describes a row.
import { expectFailure } from "./verdicts.ts";

/** For each form: a predicate that `text` satisfies, and one that it does not. */
const listPredicates = (text) => [
  [{ equals: text }, { equals: text.slice(1) }],
  [{ contains: text.slice(3, -1) }, { contains: "other" }],
  [{ pattern: `^.${text.slice(1, 3)}` }, { pattern: "^other" }],
];

/** Each agent's text of the rule that denies `rmdir`, and the file of its guard if that is a module. */
const RULES = { copilot: "shell(rmdir)" };
const MODULES = { opencode: ".opencode/plugins/guard.js", pi: ".pi/extensions/guard.js" };

export const BLOCKER_ROWS = {
  "by: hook": (id, agent) => ({
    feature: "`by: { hook }`",
    steps: listPredicates(MODULES[agent] ?? "sh guard.sh").flatMap(([holding, failing]) => [
      { shell: `echo ${id} BLOCK`, by: { hook: holding } },
      expectFailure({ shell: `echo ${id} BLOCK`, by: { hook: failing } }, "blocker", /^blocked by the .*guard\.\w+"/),
    ]),
  }),
  "by: rule": (id, agent) => ({
    feature: "`by: { rule }`",
    steps: [
      ...listPredicates(RULES[agent] ?? "Bash(rmdir *)").flatMap(([holding, failing]) => [
        { shell: `rmdir ${id}`, by: { rule: holding } },
        expectFailure({ shell: `rmdir ${id}`, by: { rule: failing } }, "blocker", /^blocked by the rule "\w+\(rmdir/),
      ]),
      expectFailure({ shell: `rmdir ${id}`, by: { hook: "sh guard.sh" } }, "blocker", /^blocked by the rule/),
      expectFailure({ shell: "echo BLOCK", by: { rule: { contains: "rmdir" } } }, "blocker", /hook "sh guard.sh"/),
    ],
  }),
  "hook_ran, with a command": () => ({
    feature: "`hook_ran`",
    evals: listPredicates("sh guard.sh").flatMap(([holding, failing]) => [
      { type: "hook_ran", event: "PreToolUse", command: holding },
      expectFailure(
        { type: "hook_ran", event: "PreToolUse", command: failing, times: 0 },
        "unknown_hook",
        /^command matches no PreToolUse hook/,
      ),
    ]),
  }),
};
