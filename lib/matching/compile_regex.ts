import { RE2JS } from "re2js";
import { LIMITS } from "../util/limits.ts";
import { getErrorMessage } from "../util/text.ts";
import { translateRegex } from "./translate_regex.ts";

/** A compiled pattern. `test` is unanchored and takes linear time. */
export interface Regex {
  test(text: string): boolean;
  programSize(): number;
}

const MAX_CACHED = 20_000;
const cache = new Map<string, Regex>();

/** Compiles a pattern in Rust's dialect, or throws a `SyntaxError` that names the cause. */
export function compileRegex(pattern: string): Regex {
  let regex = cache.get(pattern);
  if (regex) return regex;
  if (pattern.length > LIMITS.patternLength) {
    throw new SyntaxError(`it is longer than the limit of ${LIMITS.patternLength} characters`);
  }
  try {
    regex = RE2JS.compile(translateRegex(pattern).join(""));
  } catch (error) {
    // RE2's message quotes the translated pattern, which is not the user's text.
    throw new SyntaxError(getErrorMessage(error).replace(/^error parsing regexp: /, "").replace(/: `.{24,}`$/s, ""));
  }
  if (regex.programSize() > LIMITS.patternProgram) {
    throw new SyntaxError(`it compiles to more than the limit of ${LIMITS.patternProgram} instructions`);
  }
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(pattern, regex);
  return regex;
}
