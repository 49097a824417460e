// The SDK serializes messages with JSON.stringify, which would round a 20-digit id. Such integers pass through it as
// strings that start with `MARKER`.
import { getExactNumber } from "../json/exact_numbers.ts";
import { parseJson } from "../json/parse_json.ts";

const MARKER = `number${Math.random().toString(36).slice(2)}_`;
const MARKED_NUMBER = new RegExp(`["']?${MARKER}([-+.\\de]+)["']?`, "gi");

/** Copies `data`, replacing each integer that JavaScript would alter with a marked string. */
export function encodeBigIntegers<T>(data: T): T {
  if (typeof data !== "object" || data === null) return data;
  const entries = Object.entries(data).map(([key, item]) => {
    const exact = typeof item === "number" && getExactNumber(data, key);
    return [key, exact && /^-?\d{16,}$/.test(exact) ? MARKER + exact : encodeBigIntegers(item)];
  });
  return (Array.isArray(data) ? entries.map(([, item]) => item) : Object.fromEntries(entries)) as T;
}

/** Replaces each marked string in JSON or YAML `text` with its integer. */
export function decodeBigIntegersInText(text: string): string {
  return text.includes(MARKER) ? text.replace(MARKED_NUMBER, "$1") : text;
}

/** The inverse of `encodeBigIntegers`. */
export function decodeBigIntegers<T>(data: T): T {
  const text = JSON.stringify(data);
  return text.includes(MARKER) ? parseJson(decodeBigIntegersInText(text)) as T : data;
}
