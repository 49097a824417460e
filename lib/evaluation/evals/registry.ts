import type { Eval } from "../../case/case.ts";
import type { EvalEvaluator } from "../evaluator.ts";
import { callsEvaluator } from "./calls.ts";
import { fileEvaluator } from "./file.ts";
import { hookRanEvaluator } from "./hook_ran.ts";
import { judgedEvaluator } from "./judged.ts";
import { modelSawEvaluator } from "./model_saw.ts";
import { outputEvaluator } from "./output.ts";

const EVALUATORS: { [Type in Eval["type"]]: EvalEvaluator<Eval & { type: Type }> } = {
  called: callsEvaluator,
  not_called: callsEvaluator,
  called_in_order: callsEvaluator,
  model_saw: modelSawEvaluator,
  model_never_saw: modelSawEvaluator,
  output: outputEvaluator,
  file: fileEvaluator,
  hook_ran: hookRanEvaluator,
  boolean: judgedEvaluator,
  numeric: judgedEvaluator,
};

/** The evaluator for the type of `config`. */
export function getEvaluator(config: Eval): EvalEvaluator<Eval> {
  return EVALUATORS[config.type];
}

/** The name of an eval in reports. */
export function getEvalLabel(config: Eval): string {
  return config.name ?? getEvaluator(config).getLabel(config).trim();
}
