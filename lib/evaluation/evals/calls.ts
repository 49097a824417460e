import { describePredicate } from "../../matching/predicate.ts";
import { getMatcher, type MockCall, type NamedMocks } from "../../mocks/engine/declarations.ts";
import { type CallEval, isNegation, scoreCallEvals } from "../../mocks/evals/score_eval.ts";
import { listCountedCalls } from "../../trace/reported_calls.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { type CheckResult, createResult, type EvalEvaluator } from "../evaluator.ts";
import { checkFailedSteps } from "./failed_commands.ts";

/** `called`, `not_called` and `called_in_order`. */
export const callsEvaluator: EvalEvaluator<CallEval> = {
  getLabel(config) {
    if (config.type === "called_in_order") return `${config.type} ${config.mocks.join(", ")}`;
    const conditions = Object.entries(config.where ?? {}).map(([key, predicate]) =>
      `${key} ${describePredicate(predicate)}`
    );
    return `${config.type} ${config.mock}${conditions.length > 0 ? ` where ${conditions.join(" and ")}` : ""}`;
  },
  evaluate(config, run) {
    const { case: { mocks }, calls, shimLog } = run;
    const countedCalls = listCountedCalls(calls);
    const [result] = evaluateCallEvals([config], mocks, countedCalls);
    const names = config.type === "called_in_order" ? config.mocks : [config.mock];
    const programs = [...new Set(names.flatMap((name) => getMatcher(mocks, name).program ?? []))];
    if (programs.length === 0) return [result];
    if (result.status === "failed" && !isNegation(config)) {
      result.details.push(...listHookHints(names, countedCalls, run));
    }
    const caveat = `without the Linux sandbox, only a use of ${programs.join(" or ")} through PATH is observed`;
    const failure = result.status === "passed" && isNegation(config) ? checkFailedSteps(run) : undefined;
    return [{
      ...checkUncapturedStdin(config, mocks, countedCalls) ?? failure ?? result,
      ...shimLog.hasPartialCoverage && { caveat },
    }];
  },
};

/** A hint for each of the mocks `names` whose program no tool started, if a hook ran and so may have started it. */
function listHookHints(names: readonly string[], calls: readonly MockCall[], run: RunRecord): string[] {
  if (run.trace.list("hook_run").length === 0) return [];
  return names.flatMap((name) => {
    const { program, from } = getMatcher(run.case.mocks, name);
    if (program === undefined || from || calls.some((call) => call.program === program && !call.from)) return [];
    return `if a hook starts ${program}, add from: hook to the match of \`${name}\`: without it, only a tool's use counts`;
  });
}

/** Fails an eval with `where: { stdin }` whose count would be higher if a stdin that was not captured had matched. */
function checkUncapturedStdin(config: CallEval, mocks: NamedMocks, calls: MockCall[]): CheckResult | undefined {
  if (config.type === "called_in_order" || config.where?.stdin === undefined) return undefined;
  const { stdin: _, ...where } = config.where;
  const uncaptured = calls.filter(({ program, input }) => program !== undefined && !("stdin" in (input as object)));
  const [{ passed }] = scoreCallEvals(mocks, [{ type: "not_called", mock: config.mock, where }], uncaptured);
  const needsOneMatch = config.type === "called" && config.times == null;
  if (passed || needsOneMatch && scoreCallEvals(mocks, [config], calls)[0].passed) return undefined;
  return createResult(config.type, false, `the stdin of a use of \`${config.mock}\` was not captured`, [
    "only a stub or a deny captures stdin: up to 1 MiB, if it reaches EOF and no enclosing shell reads it",
  ]);
}

/** Returns a result for each of `configs`, after one pass over `calls`. */
export function evaluateCallEvals(
  configs: readonly CallEval[],
  mocks: NamedMocks,
  calls: Iterable<MockCall>,
): CheckResult[] {
  return scoreCallEvals(mocks, configs, calls)
    .map(({ passed, summary, details }, index) => createResult(configs[index].type, passed, summary, details));
}
