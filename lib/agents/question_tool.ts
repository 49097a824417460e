import type { Question } from "../core/portable_call.ts";
import { filterObjects, type JsonObject } from "../json/json_object.ts";

/** The tool with which the model asks the user a question. Its argument `questions` is a list. */
export interface QuestionTool {
  name: string;
  /** The tool rejects a question with fewer options. */
  minOptions: number;
  maxOptions?: number;
  /** The fields of a question that only this tool has. */
  extraFields: JsonObject;
  /** Whether `result`, as the model received it, gives `answer` as the user's choice. */
  containsAnswer(result: string, answer: string): boolean;
}

/** The short label that each tool requires above a question. */
export const QUESTION_HEADER = "Question";

/** The arguments with which `tool` asks one question. */
export function createQuestionArguments({ extraFields }: QuestionTool, { text, options }: Question): JsonObject {
  const choices = options.map((label) => ({ label, description: label }));
  return { questions: [{ question: text, header: QUESTION_HEADER, options: choices, ...extraFields }] };
}

/** Parses the `questions` that an agent shows to the user. */
export function parseQuestions(questions: unknown): Question[] {
  return filterObjects(questions).map(({ question, options }) => ({
    text: String(question),
    options: filterObjects(options).map(({ label }) => String(label)),
  }));
}
