import { asObject } from "../../../json/coerce.ts";
import { isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import type { Conversation } from "../../conversation/conversation.ts";
import {
  checkStrictSchema,
  checkTemperature,
  checkToolChoice,
  checkToolName,
  PendingCalls,
  throwValidationError,
} from "../vendor_rules.ts";
import { forEachObject, parseObject, parseString, throwInvalidField } from "../wire.ts";

/** Throws a `WireError` for a chat completions request that OpenAI would refuse. */
export function checkChat(body: JsonObject, conversation: Conversation): void {
  const pending = new PendingCalls();
  (body.messages as JsonObject[]).forEach((item, i) => {
    const { role, tool_calls: calls, tool_call_id: id } = item;
    if (role === "tool") {
      if (typeof id !== "string") throwInvalidField(`messages[${i}].tool_call_id`, id, "the id of a call");
      if (!pending.resolve(id)) {
        pending.throwUnmatchedResult(id, `messages[${i}]`, "of the assistant's message before it");
      }
      if (item.content == null) throwInvalidField(`messages[${i}].content`, item.content, "a string");
      return;
    }
    pending.assertEmpty("before the next message");
    if (role !== "assistant") return;
    if ((calls ?? item.content ?? item.function_call ?? item.refusal ?? item.audio) == null) {
      throwValidationError(`messages[${i}]`, "has neither content nor tool_calls");
    }
    forEachObject(calls, `messages[${i}].tool_calls`, (call) => {
      const { name, arguments: args } = parseObject(call.custom ?? call.function, "function");
      if (!call.custom) parseString(args, "function.arguments");
      pending.add(parseString(call.id, "id"), name, `messages[${i}]`);
    }, calls != null);
  });
  pending.assertEmpty("before the next message");

  forEachObject(body.tools, "tools", (tool) => {
    if (tool.type !== "function" && tool.type !== "custom") throwInvalidField("type", tool.type, "function or custom");
    const declaration = tool[tool.type];
    if (!isJsonObject(declaration)) {
      throwValidationError(tool.type, `is missing: on this API, a tool's name and parameters go under it`);
    }
    checkToolName(declaration.name, `${tool.type}.name`);
    if (declaration.strict) checkStrictSchema(declaration.parameters, "function.parameters", declaration.name, true);
  });
  const choice = body.tool_choice;
  if (choice != null && body.tools == null) throwValidationError("tool_choice", "is allowed only beside tools");
  if (isJsonObject(choice) && choice.type !== "allowed_tools") {
    checkToolChoice(
      parseObject(choice.custom ?? choice.function, "tool_choice.function").name,
      "tool_choice",
      conversation,
    );
  }
  checkTemperature(body.temperature, "temperature", 2);
  const { name } = asObject(asObject(body.response_format).json_schema);
  checkStrictSchema(conversation.schema, "response_format.json_schema.schema", name, true);
}
