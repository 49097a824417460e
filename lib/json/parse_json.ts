import { LIMITS } from "../util/limits.ts";
import { setExactNumber } from "./exact_numbers.ts";
import type { JsonObject } from "./json_object.ts";
import { assertDepth, assertWidth } from "./json_limits.ts";

const MAYBE_INEXACT = /[:,[]\s*(?:-0|-?\d+[.eE]|-?\d{16})/;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/** `JSON.parse` that keeps numbers exact for `toJson`. Throws a `RangeError` past a limit. */
export function parseJson(text: string, maxDepth: number = LIMITS.depth): unknown {
  assertWidth(text);
  const value = JSON.parse(text);
  assertDepth(value, maxDepth);
  if (MAYBE_INEXACT.test(text)) recordExactNumbers(value, JSON.parse(quoteNumbers(text)));
  return value;
}

function quoteNumbers(text: string): string {
  let inString = false;
  return text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' ? token : `"${token}"`;
  });
}

/**
 * Records the exact numbers of `value` from `quoted`, the same document with each number as a string. A reviver's
 * `context.source` gives the same text, but takes up to twice as long on input with many numbers.
 */
function recordExactNumbers(value: unknown, quoted: unknown): void {
  if (typeof value !== "object" || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    const source = (quoted as JsonObject)[key];
    if (typeof item === "number") setExactNumber(value, key, source as string);
    else recordExactNumbers(item, source);
  }
}

/** Like `parseJson`, but returns `undefined` if `text` is not JSON. Throws a `RangeError` past a limit. */
export function tryParseJson(text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
}
