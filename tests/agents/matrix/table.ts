// The matrix. A row is a function of a unique `id` and an agent's name, and returns part of a case:
//
// - `steps`, `mocks`, `evals`, `plugins`, `env`: as in a case. Each step and eval must pass, unless it is wrapped in
//   `expectFailure` or `expectSkip`.
// - `files`: the workspace's files. `tools`: the tools of the MCP server `fake`.
// - `feature`: a row of the table in docs/agents.md. An agent with "no" there must reject the case by name.
// - `rejection`: the code and message with which this agent must reject the case, for any other reason.
// - `isRejectedByRun`: this agent lacks what the row uses, which only the run can tell, so no step can pass.
// - `problems`: the code and message of each audit that must fail.
// - `start`: rows with the same value share one start of the agent. The one with `endsRun` comes last.
//
// Rows share a workspace and a conversation, so each puts `id` in its files, mocks and texts.
import { ROOT } from "../../support/cli.ts";
import { BLOCKER_ROWS } from "./blocker_rows.ts";
import { EVAL_ROWS } from "./eval_rows.ts";
import { MOCK_ROWS } from "./mock_rows.ts";
import { STEP_ROWS } from "./step_rows.ts";

const [HEADINGS, , ...FEATURE_CELLS] = Deno.readTextFileSync(`${ROOT}docs/agents.md`).match(/^\| Feature[^]*?\n\n/m)[0]
  .trim().split("\n").map((line) => line.split("|").slice(1, -1).map((cell) => cell.trim()));

/** The table in docs/agents.md: for each feature, "yes" or "no" by the agent's name. */
export const DOCUMENTED_FEATURES = new Map(FEATURE_CELLS.map(([feature, ...cells]) => [
  feature,
  Object.fromEntries(cells.map((cell, index) => [HEADINGS[index + 1].replaceAll("`", ""), cell])),
]));

const TABLES = { evals: EVAL_ROWS, blockers: BLOCKER_ROWS, steps: STEP_ROWS, mocks: MOCK_ROWS };

/** Every row for `agent`, with its `name`. A row that the agent must reject has a `rejection`. */
export function listRows(agent) {
  const entries = Object.entries(TABLES).flatMap(([table, rows]) => Object.entries(rows).map((row) => [table, ...row]));
  return entries.map(([table, name, createRow], index) => {
    // With a fixed width, no id contains another.
    const row = createRow(`row${String(index).padStart(3, "0")}`, agent);
    const isUnsupported = row.feature && DOCUMENTED_FEATURES.get(row.feature)[agent] === "no";
    return {
      name,
      start: table === "mocks" ? "mocks" : "steps",
      ...row,
      ...isUnsupported && { rejection: ["unsupported_feature", RegExp(`${row.feature} cannot be used on ${agent}: `)] },
    };
  }).toSorted((a, b) => Number(a.endsRun ?? false) - Number(b.endsRun ?? false));
}
