import { asObject, asString, tryParseObject } from "../../json/coerce.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Reply } from "../conversation/reply.ts";

/** Describes how `reply` violates the request's tool choice, parallel-call setting or JSON mode, if it does. */
export function findConstraintViolation(reply: Reply, { body = {} }: Conversation): string | undefined {
  const cause = findConflict(reply, body);
  return cause && `the reply ${cause}: if that is meant, give it strict: false`;
}

function findConflict({ calls, content = "", finish, native }: Reply, body: JsonObject): string | undefined {
  const { tool_choice: choice, toolConfig, parallel_tool_calls, response_format, text } = body;
  if (native || finish && finish !== "stop") return undefined;
  if ((choice ?? toolConfig ?? parallel_tool_calls ?? response_format ?? text) === undefined) return undefined;
  const { type, name, function: namedFunction, disable_parallel_tool_use } = asObject(choice);
  const mode = String(type ?? choice ?? asObject(asObject(toolConfig).functionCallingConfig).mode).toLowerCase();
  const forcedName = asString(name ?? asObject(namedFunction).name);
  const isJson = asObject(response_format ?? asObject(text).format).type === "json_object";
  if (mode === "none" && calls.length > 0) return "has a call, but the request allows none";
  if ((mode === "required" || mode === "any") && calls.length === 0) return "has no call, but the request demands one";
  if (forcedName && !calls.some((call) => call.name === forcedName)) {
    return `does not call ${quote(forcedName)}, which the request demands`;
  }
  if ((parallel_tool_calls === false || disable_parallel_tool_use) && calls.length > 1) {
    return "has parallel calls, which the request turns off";
  }
  if (isJson && calls.length === 0 && !tryParseObject(content)) return "is not JSON, which the request demands";
}
