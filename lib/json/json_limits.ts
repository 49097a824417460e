import { LIMITS } from "../util/limits.ts";
import type { JsonObject } from "./json_object.ts";

/** Throws a `RangeError` if a value nests too deeply to be walked by recursion. */
export function assertDepth(value: unknown, maxDepth: number = LIMITS.depth): void {
  if (typeof value !== "object" || value === null) return;
  if (maxDepth === 0) throw new RangeError(`it nests deeper than the limit of ${LIMITS.depth} levels`);
  if (Array.isArray(value)) { for (const item of value) assertDepth(item, maxDepth - 1); }
  else for (const key in value) assertDepth((value as JsonObject)[key], maxDepth - 1);
}

/** Throws a `RangeError` if `text` has more than `LIMITS.values` values. Parsing can multiply its size by 20. */
export function assertWidth(text: string): void {
  if (text.length <= 2 * LIMITS.values || countValues(text) <= LIMITS.values) return;
  throw new RangeError(`it holds more than the limit of ${LIMITS.values} values`);
}

/** Counts the commas and opening brackets outside strings, up to just past the limit. */
function countValues(text: string): number {
  let count = 0;
  for (let i = 0; i < text.length && count <= LIMITS.values; i++) {
    const code = text.charCodeAt(i);
    if (code === 0x22) i = findStringEnd(text, i);
    else if (code === 0x2c || code === 0x5b || code === 0x7b) count++;
  }
  return count;
}

function findStringEnd(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === 0x5c) before--;
    if ((end - before) % 2 === 1) return end;
  }
  return text.length;
}
