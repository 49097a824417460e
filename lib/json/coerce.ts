// Lenient accessors for untrusted JSON. None of them throws.
import { isJsonObject, type JsonObject } from "./json_object.ts";
import { parseJson } from "./parse_json.ts";

/** Returns `value` if it is an object, and otherwise an empty object. */
export function asObject(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** Returns `value` if it is a string. */
export function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

/** Parses `text` as a JSON object. Returns `undefined` for invalid JSON and for any other value. */
export function tryParseObject(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
