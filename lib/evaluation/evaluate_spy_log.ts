import { type Eval, isCallEval, isJudged } from "../case/case.ts";
import type { MockCall, NamedMocks } from "../mocks/engine/declarations.ts";
import { evaluateCallEvals } from "./evals/calls.ts";
import { JUDGED_RESULT } from "./evals/judged.ts";
import { getEvalLabel } from "./evals/registry.ts";
import type { CheckResult } from "./evaluator.ts";

const RUN_REQUIRED_RESULT: CheckResult = { ...JUDGED_RESULT, code: "run_required", summary: "needs understudy run" };

/** Evaluates `evals` in one pass over the `calls` of a spy log. Those that need a run are skipped. */
export function evaluateSpyLog(evals: readonly Eval[], mocks: NamedMocks, calls: Iterable<MockCall>): CheckResult[] {
  const results = evaluateCallEvals(evals.filter(isCallEval), mocks, calls);
  return evals.map((config) => ({
    ...isCallEval(config) ? results.shift()! : isJudged(config) ? JUDGED_RESULT : RUN_REQUIRED_RESULT,
    label: getEvalLabel(config),
  }));
}
