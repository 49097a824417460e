import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import { quote } from "../../../util/text.ts";
import type { Api } from "../api.ts";
import {
  checkStrictSchema,
  checkTemperature,
  checkToolChoice,
  checkToolName,
  PendingCalls,
  throwValidationError,
} from "../vendor_rules.ts";
import { forEachObject, parseString, throwInvalidField } from "../wire.ts";
import { parseBaseId } from "./responses.ts";

const CALL_TYPES = ["function_call", "custom_tool_call"];
const OUTPUT_TYPES = CALL_TYPES.map((type) => `${type}_output`);

/** Throws a `WireError` for a Responses request that OpenAI would refuse. */
export const checkResponses: Api["check"] = (body, conversation, getCallIds) => {
  const items = filterObjects(body.input);
  const pending = new PendingCalls();
  // Stored history that this server has not seen may contain any call.
  let hasUnknownHistory = false;
  const referencedIds = new Set<unknown>();
  const addReferencedCalls = (id: unknown, path: string): void => {
    const ids = getCallIds(parseBaseId(id) ?? "");
    hasUnknownHistory ||= !ids;
    if (referencedIds.size === referencedIds.add(parseBaseId(id)).size) return;
    for (const callId of ids ?? []) {
      if (!items.some((item) => item.call_id === callId && CALL_TYPES.includes(item.type as string))) {
        pending.add(callId, "", path);
      }
    }
  };
  if (conversation.previous !== undefined) addReferencedCalls(conversation.previous, "previous_response_id");
  else hasUnknownHistory = conversation.storedConversationId !== undefined;

  items.forEach((item, i) => {
    const { type = item.role ? "message" : "item_reference", id, call_id } = item;
    const path = `input[${i}]`;
    if (type === "item_reference" && !/^(msg|rs)_/.test(asString(id) ?? "")) addReferencedCalls(id, path);
    else if (type === "reasoning") checkReasoning(item, items[i + 1], path, body.store);
    else if (type === "message" && item.tool_calls) {
      throwValidationError(`${path}.tool_calls`, "is as chat completions have it: here a call is an item");
    } else if (CALL_TYPES.includes(type as string)) {
      if (type === "function_call") parseString(item.arguments, `${path}.arguments`);
      pending.add(parseString(call_id, `${path}.call_id`), item.name, path);
    } else if (OUTPUT_TYPES.includes(type as string)) {
      if (item.output == null) throwInvalidField(`${path}.output`, item.output, "a string");
      const isKnown = pending.resolve(call_id) || hasUnknownHistory ||
        items.some((other, j) => j < i && other.call_id === call_id);
      if (!isKnown) pending.throwUnmatchedResult(call_id, path, "of the conversation");
    }
  });
  pending.assertEmpty("in the input");

  forEachObject(body.tools, "tools", checkTool);
  const choice = asObject(body.tool_choice);
  if (choice.type === "function" || choice.type === "custom") {
    checkToolChoice(parseString(choice.name, "tool_choice.name"), "tool_choice", conversation);
  }
  if (body.tool_choice === "required" && conversation.tools.length === 0 && !body.prompt) {
    throwValidationError("tool_choice", "is required, and no tool is on offer");
  }
  checkTemperature(body.temperature, "temperature", 2);
  checkStrictSchema(conversation.schema, "text.format.schema", asObject(asObject(body.text).format).name, true);
};

/** OpenAI requires a stored reasoning item to be followed by the item that it was generated with. */
function checkReasoning({ id }: JsonObject, next: JsonObject | undefined, path: string, store: unknown): void {
  if (typeof id !== "string" || store === false) return;
  const hasSuccessor = next &&
    (next.role ? next.role === "assistant" && next.id : !OUTPUT_TYPES.includes(next.type as string));
  if (!hasSuccessor) throwValidationError(path, `is the reasoning ${quote(id)}, without the item that followed it`);
}

function checkTool(tool: JsonObject): void {
  if (typeof tool.type !== "string") throwInvalidField("type", tool.type, "a tool's type, such as function");
  if (tool.type === "namespace") forEachObject(tool.tools, "tools", checkTool);
  if (tool.type !== "function" && tool.type !== "custom") return;
  if (tool.function && !tool.name) {
    throwValidationError("name", "is missing: on this API, a tool has no function to hold it");
  }
  checkToolName(tool.name, "name");
  if (tool.strict) checkStrictSchema(tool.parameters, "parameters", tool.name, true);
}
