import type { RunEval } from "../../case/case.ts";
import { describePredicate, matchesOutput } from "../../matching/predicate.ts";
import { readText, tryStat } from "../../platform/files.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { LIMITS } from "../../util/limits.ts";
import { formatCount, getErrorMessage, quote, truncate } from "../../util/text.ts";
import { type CheckResult, createResult, type EvalEvaluator } from "../evaluator.ts";
import { expandGlob, type GlobMatch } from "./expand_glob.ts";
import { checkFailedSteps } from "./failed_commands.ts";
import { findNearFile } from "./near_paths.ts";

type FileEval = RunEval & { type: "file" };

/** `file`: the existence or the text of the agent's files that match a path or a glob. */
export const fileEvaluator: EvalEvaluator<FileEval> = {
  getLabel: (config) =>
    `file ${config.path}${config.exists === false ? " is absent" : ""} ${describePredicate(config)}`,
  evaluate(config, run) {
    try {
      const matches = expandGlob(config.path, run.locateFile);
      const failure = config.exists === false && matches.length === 0 &&
        (checkNearFile(config.path, run) ?? checkFailedSteps(run));
      if (failure) return [failure];
      const checksText = matches.length > 0 && describePredicate(config);
      return [checksText ? checkTexts(config, matches) : checkExistence(config, matches)];
    } catch (error) {
      const hint = config.path.startsWith("/")
        ? `. For a file in the workspace, write ${quote(config.path.slice(1))}`
        : "";
      return [createResult("file_unobservable", false, getErrorMessage(error) + hint)];
    }
  },
};

function checkNearFile(path: string, run: RunRecord): CheckResult | undefined {
  const nearPath = findNearFile(path, run);
  if (nearPath === undefined) return undefined;
  return createResult(
    "ambiguous_matcher",
    false,
    `it does not exist, but ${quote(nearPath)} does: correct the path, which starts at the workspace, or write ${
      quote(`./${path}`)
    } if it is exact`,
  );
}

function checkExistence({ path, exists = true }: FileEval, matches: readonly GlobMatch[]): CheckResult {
  const paths = matches.map((match) => match.path).join(", ");
  const summary = !paths ? "it does not exist" : paths === path ? "it exists" : `it matches ${truncate(paths, 200)}`;
  return createResult("file", matches.length > 0 === exists, summary);
}

/** Each regular file among `matches` must satisfy the predicate, and there must be one. */
function checkTexts(config: FileEval, matches: readonly GlobMatch[]): CheckResult {
  const files = matches.filter(({ hostPath }) => tryStat(hostPath)?.isFile);
  if (files.length === 0) return createResult("file", false, "it is not a regular file");
  for (const { path, hostPath } of files) {
    const text = readText(hostPath, LIMITS.bodyBytes);
    const passed = matchesOutput(config, text);
    if (passed && files.length > 1) continue;
    return createResult("file", passed, `${path === config.path ? "it" : path} holds ${quote(text, 200)}`);
  }
  return createResult("file", true, `${formatCount(files.length, "file")} match, and each satisfies it`);
}
