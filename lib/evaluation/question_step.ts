import type { CompiledStep } from "../case/compile_steps.ts";
import type { RunRecord } from "../trace/run_record.ts";
import { quote } from "../util/text.ts";
import { evaluateCallStep } from "./call_step.ts";
import { type CheckResult, createResult } from "./evaluator.ts";

/** Evaluates a `question` step whose call the model has made. */
export function evaluateQuestionStep(compiled: CompiledStep, run: RunRecord): CheckResult {
  const { entry, step, selectedOption } = compiled;
  const { call, prompt, outcome, result: { output } } = run.calls.findLast(({ exchange }) =>
    exchange?.entry === entry
  )!;
  const details = output === undefined ? [] : [`the model got ${quote(output, 300)}`];
  // The user's dismissal must not satisfy `expect: blocked`.
  if (prompt && prompt.answer === undefined) {
    const message = selectedOption === undefined
      ? `the user was asked, expected ${step.expect}`
      : `the user was not shown one question with the option ${quote(selectedOption)}: a hook may have changed it`;
    return createResult("answer", false, message, details);
  }
  const callResult = evaluateCallStep(compiled, run);
  if (callResult.status !== "passed" || (step.expect ?? "ran") !== "ran") return callResult;
  if (!prompt) return createResult("asked", false, `${outcome}, but the user was not asked`, details);
  const tool = run.agent.tools.questionTools!.find(({ name }) => name === call.native.tool)!;
  return output !== undefined && tool.containsAnswer(output, prompt.answer!)
    ? createResult("answer", true, `answered ${quote(prompt.answer!)}`)
    : createResult("answer", false, `the answer ${quote(prompt.answer!)} did not reach the model`, details);
}
