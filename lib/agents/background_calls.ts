import { isJsonObject } from "../json/json_object.ts";
import type { ToolProfile } from "./tool_profile.ts";

/** Whether the model's `input` for the shell tool allows the command to outlast the call. */
export function isBackgroundCall(input: unknown, { backgroundArguments = [] }: ToolProfile): boolean {
  return isJsonObject(input) && backgroundArguments.some((name) => input[name]);
}
