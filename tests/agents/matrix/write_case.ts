import { folder } from "../../support/folder.ts";
import { mergeDeep } from "./merge_deep.ts";
import { SETUPS, SHARED_FILES } from "./setups.ts";

/** Concatenates the rows' steps, and adds a `user` step before each row that needs an open turn and has none. */
function joinSteps(rows) {
  const joined = [];
  for (const { steps = [] } of rows) {
    const last = joined.at(-1);
    const hasTurnEnded = !last || last.say || last.compact || last.user && last.expect;
    if (hasTurnEnded && steps.length > 0 && !steps[0].user) joined.push({ user: "Continue." });
    joined.push(...steps);
  }
  return joined.length > 0 ? joined : [{ user: "Continue." }];
}

/** Writes `rows` as `case.json` in a temporary directory, beside the workspace of `agent`. */
export function writeCase(agent, rows) {
  const { files: setupFiles, args = [] } = SETUPS[agent];
  const { files, tools, mocks, evals, plugins, env } = mergeDeep([
    { files: { ...SHARED_FILES, ...setupFiles } },
    ...rows,
  ]);
  const testCase = {
    workspace: "repo",
    args: { [agent]: args },
    mcp: tools && { fake: { tools } },
    steps: joinSteps(rows),
    ...{ mocks, evals, plugins, env },
  };
  const directory = folder({
    // With indentation, each step and eval has a line of its own, which identifies its result.
    "case.json": JSON.stringify(testCase, null, 1),
    ...Object.fromEntries(Object.entries(files).map(([path, content]) => [`repo/${path}`, content])),
  });
  return Object.assign(directory, { testCase });
}
