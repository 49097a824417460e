import type { JudgedEval } from "../../case/case.ts";
import { quote } from "../../util/text.ts";
import type { CheckResult, EvalEvaluator } from "../evaluator.ts";

/** The result of every judged eval. */
export const JUDGED_RESULT: CheckResult = {
  label: "",
  status: "skipped",
  summary: "needs a judging model",
  details: [],
  code: "judge_required",
};

/** `boolean` and `numeric`, which are skipped. */
export const judgedEvaluator: EvalEvaluator<JudgedEval> = {
  getLabel: ({ type, criterion }) => `${type} ${quote(criterion)}`,
  evaluate: () => [JUDGED_RESULT],
};
