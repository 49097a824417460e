import { asObject } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import { quote } from "../../../util/text.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import {
  checkStrictSchema,
  checkTemperature,
  checkToolChoice,
  checkToolName,
  checkUniqueToolNames,
  PendingCalls,
  throwValidationError,
} from "../vendor_rules.ts";
import { forEachObject, parseObject, parseOptionalInteger, parseString } from "../wire.ts";
import { SIGNATURE_PREFIX, signThinking } from "./write_message.ts";

const MAX_CACHE_BREAKPOINTS = 4;
const MIN_THINKING_TOKENS = 1024;

/** Throws a `WireError` for a request that Anthropic would refuse. */
export function checkMessages(body: JsonObject, conversation: Conversation): void {
  const messages = body.messages as JsonObject[];
  if (messages[0]?.role === "system") {
    throwValidationError("messages[0].role", 'is "system": the prompt goes in the request\'s own system');
  }
  checkTranscript(messages);
  forEachObject(body.tools, "tools", checkTool);
  if (conversation.tools.length > 1) checkUniqueToolNames(conversation);
  forEachObject(Array.isArray(body.system) ? body.system : null, "system", checkText);
  if (body.tool_choice != null) {
    checkToolChoice(parseObject(body.tool_choice, "tool_choice").name, "tool_choice", conversation);
  }
  checkTemperature(body.temperature, "temperature", 1);
  checkStrictSchema(conversation.schema, "output_config.format.schema", undefined, false);
  const { type, budget_tokens } = asObject(body.thinking);
  if (type === "enabled") parseOptionalInteger(budget_tokens ?? 0, "thinking.budget_tokens", MIN_THINKING_TOKENS);
  let breakpointCount = countCacheBreakpoints(body.tools) + countCacheBreakpoints(body.system);
  for (const { content } of messages) breakpointCount += countCacheBreakpoints(content);
  if (breakpointCount > MAX_CACHE_BREAKPOINTS) {
    throwValidationError("cache_control", `is on ${breakpointCount} blocks, and the most is ${MAX_CACHE_BREAKPOINTS}`);
  }
}

function countCacheBreakpoints(blocks: unknown): number {
  return Array.isArray(blocks) ? filterObjects(blocks).filter(({ cache_control }) => cache_control).length : 0;
}

/** Checks content blocks and call-result pairing. Consecutive messages with the same role count as one. */
function checkTranscript(messages: JsonObject[]): void {
  const pending = new PendingCalls();
  const ids = new Set<unknown>();
  messages.forEach(({ role, content }, i) => {
    const isPrefill = role === "assistant" && i === messages.length - 1;
    if ((content as string).length === 0 && !isPrefill) throwValidationError(`messages[${i}].content`, "is empty");
    if (role === "assistant" && messages[i - 1]?.role !== role) pending.assertEmpty("in the next message");
    if (typeof content === "string") return role === "user" && pending.assertEmpty("at the start of the next message");
    forEachObject(content, `messages[${i}].content`, (block) => {
      checkText(block);
      if (block.type === "thinking") checkThinking(block);
      if (block.type === "tool_use" || block.type === "tool_result") {
        const expectedRole = block.type === "tool_use" ? "assistant" : "user";
        if (role !== expectedRole) {
          throwValidationError("type", `is ${block.type}, which only the ${expectedRole}'s message can hold`);
        }
      }
      if (block.type !== "tool_use") return;
      parseObject(block.input, "input");
      if (ids.size === ids.add(parseString(block.id, "id")).size) {
        throwValidationError("id", `is ${quote(block.id as string)}, as an earlier call's is`);
      }
    });
    (content as JsonObject[]).forEach(({ type, id, name, tool_use_id }, j) => {
      if (type === "tool_use") pending.add(id, name, `messages[${i}]`);
      else if (type !== "tool_result") role === "user" && pending.assertEmpty("at the start of the next message");
      else if (!pending.resolve(tool_use_id)) {
        pending.throwUnmatchedResult(tool_use_id, `messages[${i}].content[${j}]`, "of the message before");
      }
    });
  });
  pending.assertEmpty("in the next message");
}

function checkText({ type, text }: JsonObject): void {
  if (type === "text" && text === "") throwValidationError("text", "is empty, which a text block may not be");
}

/** Requires a signature, and verifies it if this server issued it. */
function checkThinking({ thinking, signature }: JsonObject): void {
  if (typeof signature !== "string" || signature === "") {
    throwValidationError("signature", "is missing: thinking must come back unchanged");
  }
  if (signature.startsWith(SIGNATURE_PREFIX) && signature !== signThinking(parseString(thinking, "thinking"))) {
    throwValidationError("signature", "does not fit the block's thinking, which must come back unchanged");
  }
}

function checkTool({ type, name, input_schema, strict }: JsonObject): void {
  if (type === "function") {
    throwValidationError("type", 'is "function", as OpenAI has it: a tool here has name and input_schema');
  }
  if (type != null && type !== "custom") return;
  checkToolName(name, "name");
  if (!isJsonObject(input_schema)) {
    throwValidationError("input_schema", `is missing from the tool ${quote(name as string)}`);
  }
  if (strict) checkStrictSchema(input_schema, "input_schema", name, false);
}
