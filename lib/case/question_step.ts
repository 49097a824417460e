// The validation of `question` and `answer`.
import type { AgentAdapter } from "../agents/agent.ts";
import { createObjectCheck, getPresentKeys } from "../config/schema/schema_parts.ts";
import type { ValidationIssue } from "../config/schema/validate.ts";
import { isJsonObject } from "../json/json_object.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { formatCount, quote } from "../util/text.ts";
import type { CompiledSteps } from "./compile_steps.ts";

/** The answers to a permission prompt. */
export const PERMISSION_ANSWERS = ["allow", "deny"] as const;

/** Checks a step's `answer` against its question's options, or else against `PERMISSION_ANSWERS`. */
export const answerCheck = createObjectCheck((step, report) => {
  const { question, answer, expect, by } = step;
  const choices = question == null ? PERMISSION_ANSWERS : isJsonObject(question) && question.options;
  if (typeof answer === "string" && Array.isArray(choices) && !choices.includes(answer)) {
    report(`is ${quote(answer)}: ${formatSuggestion(answer, choices.map(String))}`, "answer");
  }
  if (question == null) return;
  if (answer === undefined && !by && (expect ?? "ran") === "ran") {
    report("is missing: give the option that the user selects", "answer");
  }
  for (const key of getPresentKeys(step, ["asked", "arguments"])) report("cannot stand beside question", key);
});

/** Finds the `question` steps whose number of options the tool of `agent` rejects. */
export function validateOptionCounts({ name, tools }: AgentAdapter, compiled?: CompiledSteps): ValidationIssue[] {
  const [tool] = tools.questionTools ?? [];
  return (compiled?.steps ?? []).flatMap(({ step: { question, expect }, path }) => {
    if (!tool || !question || expect === "rejected") return [];
    const { minOptions, maxOptions = Infinity } = tool;
    const optionCount = question.options.length;
    if (optionCount >= minOptions && optionCount <= maxOptions) return [];
    const limit = optionCount < minOptions ? `at least ${minOptions}` : `at most ${maxOptions}`;
    return {
      code: "option_count",
      path: [...path, "question", "options"],
      message: `has ${formatCount(optionCount, "option")}, and ${tool.name} of ${name} takes ${limit}`,
    };
  });
}
