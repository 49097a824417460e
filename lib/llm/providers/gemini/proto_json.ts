// Protobuf's JSON mapping also accepts snake_case names, and a single object for a repeated field.
import { isJsonObject, type JsonObject } from "../../../json/json_object.ts";

/** Wraps a single object in an array. */
export function toRepeatedField(value: unknown): unknown {
  return isJsonObject(value) ? [value] : value;
}

/** Reads the field `name` by its camelCase or its snake_case name. */
export function getProtoField(object: JsonObject, name: string): unknown {
  return object[name] ??
    object[snakeCaseNames[name] ??= name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)];
}

const snakeCaseNames: Record<string, string> = {};

/** Whether `model` requires the `thoughtSignature` of its calls to be sent back. */
export function requiresThoughtSignature(model: string): boolean {
  return /gemini-([3-9]|\d\d)/.test(model);
}
