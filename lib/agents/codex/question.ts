import { filterObjects, type JsonObject } from "../../json/json_object.ts";
import { parseQuestions, type QuestionTool } from "../question_tool.ts";
import type { User } from "../session/user.ts";

/** Without these settings, Codex accepts a question only in Plan mode. */
export const QUESTION_CONFIG = {
  "features.default_mode_request_user_input": true,
  suppress_unstable_features_warning: true,
};

/** Codex's tool for questions. */
export const QUESTION_TOOL: QuestionTool = {
  name: "request_user_input",
  minOptions: 1,
  extraFields: { id: "question" },
  containsAnswer: (result, answer) => result.includes(JSON.stringify({ answers: [answer] })),
};

/** The response to `item/tool/requestUserInput`. One without answers dismisses the questions. */
export function answerUserInput({ itemId, questions }: JsonObject, user: User): JsonObject {
  const { answer } = user.answerQuestions(String(itemId), parseQuestions(questions));
  return { answers: answer === undefined ? {} : { [String(filterObjects(questions)[0].id)]: { answers: [answer] } } };
}
