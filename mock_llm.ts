/**
 * A scripted LLM that OpenAI's, Anthropic's and Google's clients accept.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import OpenAI from "openai";
 * import { startMockLlm } from "@understudy/understudy/mock-llm";
 *
 * await using llm = await startMockLlm({ replies: [{ fail: [{ status: 429, retry_after_ms: 1 }], content: "Hello." }] });
 * const client = new OpenAI({ apiKey: "dummy", baseURL: `${llm.url}/v1` });
 * const reply = await client.chat.completions.create({ model: "gpt-5", messages: [{ role: "user", content: "Hi" }] });
 *
 * assert.equal(reply.choices[0].message.content, "Hello.");
 * assert.deepEqual(llm.requests.map((request) => request.status), [429, 200]);
 * ```
 *
 * @module
 */

export type { Diagnostic, SourceLocation } from "./lib/core/diagnostic.ts";
export { InputError } from "./lib/core/input_error.ts";
export type { FieldPredicate, PredicateForms } from "./lib/matching/predicate.ts";
export {
  createMockLlm,
  type MockLlm,
  type MockLlmOptions,
  type MockLlmServer,
  startMockLlm,
} from "./lib/llm/in_process.ts";
export type { JournalEntry } from "./lib/llm/service/journal.ts";
export { parsePlaybook } from "./lib/llm/playbook/parse_playbook.ts";
export type {
  Condition,
  Conditions,
  MatchRule,
  Playbook,
  ScriptedCall,
  ScriptedEmbedding,
  ScriptedFault,
  Turn,
} from "./lib/llm/playbook/playbook.ts";
export type { FaultName } from "./lib/llm/providers/api.ts";
export type { CodeLists, CodePlaybook, CodeTurn, ReplyFunction } from "./lib/llm/playbook/code_playbook.ts";
export type { NeutralConversation, NeutralMessage } from "./lib/llm/conversation/neutral.ts";
export type { FinishReason, Usage } from "./lib/llm/conversation/reply.ts";
export { run } from "./lib/llm/run_mock_llm.ts";
