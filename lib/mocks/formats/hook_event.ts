import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { getCommand } from "../../core/shell_tools.ts";

/** The call that a hook event is about. */
export interface EventCall {
  tool: string | null;
  input: JsonObject | null;
}

/** Extracts an event's call from the fields that oneharness reads. */
export function getRulesetCall(event: unknown): EventCall {
  if (!isJsonObject(event)) return { tool: null, input: null };
  const tool = [event.tool_name, event.toolName, event.tool].find((name) => typeof name === "string" && name !== "");
  return { tool: tool as string ?? null, input: [event.tool_input, event.toolArgs].find(isJsonObject) ?? null };
}

/** Whether an event is Cursor's `beforeShellExecution`, which names no tool and whose command cannot be changed. */
export function isBareCommand(event: unknown): boolean {
  return getCommand(event) !== undefined && getRulesetCall(event).tool === null;
}

/** Whether an event's input is a custom tool's text, which `getEventCall` returns as the field `input`. */
export function hasTextInput(event: unknown): boolean {
  const text = isJsonObject(event) && (event.tool_input ?? event.toolArgs);
  return typeof text === "string" && !isJsonObject(tryParseJson(text));
}

/** `getRulesetCall`, extended to arguments sent as JSON text, a bare command, and an OpenCode plugin's event. */
export function getEventCall(event: unknown): EventCall {
  const call = getRulesetCall(event);
  if (call.input || !isJsonObject(event)) return call;
  if (isBareCommand(event)) return { tool: "Shell", input: { command: event.command } };
  if (isJsonObject(event.input) && isJsonObject(event.output)) {
    return getRulesetCall({ tool: event.input.tool, tool_input: event.output.args });
  }
  const text = event.tool_input ?? event.toolArgs;
  if (typeof text !== "string") return call;
  const parsed = tryParseJson(text);
  return { tool: call.tool, input: isJsonObject(parsed) ? parsed : { input: text } };
}
