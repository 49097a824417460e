import { LIMITS } from "../util/limits.ts";
import { getExactNumber } from "./exact_numbers.ts";
import type { JsonObject } from "./json_object.ts";

/** Compact JSON with exact numbers, and keys in insertion order. */
export function toJson(value: unknown): string {
  return serialize(value, false, 0) ?? "null";
}

/** Compact JSON with exact numbers and sorted keys: the form that matchers search. */
export function toSortedJson(value: unknown): string {
  return serialize(value, true, 0) ?? "null";
}

/** The text that predicates test for `container[key]`: a string unchanged, anything else as sorted JSON. */
export function getFieldText(container: JsonObject, key: string): string {
  const value = container[key];
  return typeof value === "string" ? value : getExactNumber(container, key) ?? toSortedJson(value);
}

function serialize(value: unknown, sorted: boolean, depth: number): string | undefined {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const container = value as JsonObject;
  if (typeof container.toJSON === "function") return JSON.stringify(value);
  if (depth > 2 * LIMITS.depth) throw new RangeError("Cannot write JSON: the value is circular or nests too deeply");
  const serializeMember = (key: string): string | undefined =>
    (typeof container[key] === "number" && getExactNumber(container, key)) ||
    serialize(container[key], sorted, depth + 1);
  if (Array.isArray(value)) return `[${Array.from(value, (_, i) => serializeMember(String(i)) ?? "null").join(",")}]`;
  const keys = Object.keys(value);
  let text = "";
  for (const key of sorted ? keys.sort(compareCodePoints) : keys) {
    const item = serializeMember(key);
    if (item !== undefined) text += `${text && ","}${JSON.stringify(key)}:${item}`;
  }
  return `{${text}}`;
}

/** Compares strings by code point, as Rust does. JavaScript's UTF-16 order puts emoji before U+E000 to U+FFFF. */
function compareCodePoints(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  return (a.codePointAt(i) ?? -1) - (b.codePointAt(i) ?? -1);
}
