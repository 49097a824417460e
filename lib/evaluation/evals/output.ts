import { describePredicate, matchesOutput, type PredicateForms } from "../../matching/predicate.ts";
import { quote } from "../../util/text.ts";
import { createResult, type EvalEvaluator } from "../evaluator.ts";

/** `output`: a predicate on the agent's stdout. */
export const outputEvaluator: EvalEvaluator<PredicateForms> = {
  getLabel: (config) => `output ${describePredicate(config)}`,
  evaluate: (
    config,
    { report: { stdout } },
  ) => [createResult("output", matchesOutput(config, stdout), `stdout is ${quote(stdout, 200)}`)],
};
