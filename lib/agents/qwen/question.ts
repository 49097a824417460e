import type * as Acp from "@agentclientprotocol/sdk";
import { parseQuestions, QUESTION_HEADER, type QuestionTool } from "../question_tool.ts";
import type { User } from "../session/user.ts";

/** Without this capability, a question arrives as text and cannot be answered. */
export const QUESTION_CAPABILITIES: Acp.ClientCapabilities = { _meta: { "qwen.structuredQuestions": true } };

/** Qwen Code's tool for questions. */
export const QUESTION_TOOL: QuestionTool = {
  name: "ask_user_question",
  minOptions: 2,
  maxOptions: 4,
  extraFields: { multiSelect: false },
  containsAnswer: (result, answer) => `${result}\n`.includes(`**${QUESTION_HEADER}**: ${answer}\n`),
};

/** Answers a permission request that is a question. `answers` is keyed by the question's index. */
export function answerQuestion(
  { toolCallId, _meta }: Acp.ToolCallUpdate,
  user: User,
): { allowed: boolean; answers?: Record<number, string> } | undefined {
  if (_meta?.qwenInteractionKind !== "user_question") return undefined;
  const { allowed, answer } = user.answerQuestions(toolCallId, parseQuestions(_meta.qwenQuestions));
  return { allowed, answers: answer === undefined ? undefined : { 0: answer } };
}
