import type { JsonObject } from "../../json/json_object.ts";
import { parseQuestions, type QuestionTool } from "../question_tool.ts";
import type { User } from "../session/user.ts";

/** Claude Code's tool for questions. */
export const QUESTION_TOOL: QuestionTool = {
  name: "AskUserQuestion",
  minOptions: 2,
  maxOptions: 4,
  extraFields: { multiSelect: false },
  containsAnswer: (result, answer) => result.includes(`"="${answer}"`),
};

/** Passes a `can_use_tool` request to `user`. Returns the input to allow, which holds any answer, or else `undefined`. */
export function promptUser({ tool_name, tool_use_id, input }: JsonObject, user: User): unknown {
  if (tool_name !== QUESTION_TOOL.name) return user.requestPermission(String(tool_use_id)) ? input : undefined;
  const questions = parseQuestions((input as JsonObject).questions);
  const { allowed, answer } = user.answerQuestions(String(tool_use_id), questions);
  if (answer === undefined) return allowed ? input : undefined;
  return { ...input as JsonObject, answers: { [questions[0].text]: answer } };
}
