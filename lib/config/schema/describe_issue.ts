import type * as z from "zod/mini";
import { isJsonObject } from "../../json/json_object.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  object: "a map",
  record: "a map",
  array: "a list",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

/** Maps keys that other tools use to their equivalents here. */
const SYNONYMS: Record<string, string[]> = {
  text: ["content"],
  args: ["arguments"],
  regex: ["pattern"],
  pattern: ["regex", "event_regex"],
  contains: ["event_contains"],
  prompt: ["input"],
  responses: ["replies"],
};

/** Describes a key that is not in `validKeys`, with a suggestion. */
export function describeUnknownKey(key: string, validKeys: readonly string[]): string {
  const synonym = Object.hasOwn(SYNONYMS, key) ? SYNONYMS[key].find((name) => validKeys.includes(name)) : undefined;
  return `unknown key ${quote(key)}: ${formatSuggestion(synonym ?? key, validKeys)}`;
}

/** Describes one of zod's issues, other than `unrecognized_keys`. */
export function describeIssue(issue: z.core.$ZodRawIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return describeTypeMismatch([issue.expected], issue.input);
    case "invalid_value":
      return describeInvalidChoice(issue.input, issue.values);
    case "invalid_union": {
      const { discriminator, options } = issue as { discriminator?: string; options?: unknown[] };
      if (discriminator && isJsonObject(issue.input)) {
        return describeInvalidChoice(issue.input[discriminator], options ?? []);
      }
      return describeTypeMismatch(
        issue.errors.flat().flatMap((each) => each.code === "invalid_type" ? [each.expected] : []),
        issue.input,
      );
    }
    case "too_small":
      return typeof issue.input === "number" ? `is ${issue.input}: the least is ${issue.minimum}` : "must not be empty";
    case "too_big":
      return `is ${issue.input}: the most is ${issue.maximum}`;
    default:
      return "is not valid";
  }
}

/** Describes a `value` that has none of the `expected` types. */
function describeTypeMismatch(expected: string[], value: unknown): string {
  const expectedText = [...new Set(expected.map((kind) => TYPE_NAMES[kind] ?? kind))].join(" or ");
  if (value === undefined) return `is missing: expected ${expectedText}`;
  const quotable = expected.includes("string") && (typeof value === "number" || typeof value === "boolean");
  return `is ${formatValue(value)}: expected ${expectedText}${quotable ? ", so put it in quotes" : ""}`;
}

function describeInvalidChoice(value: unknown, choices: readonly unknown[]): string {
  const actual = value === undefined ? "missing" : formatValue(value);
  return `is ${actual}: ${formatSuggestion(typeof value === "string" ? value : "", choices.map(String))}`;
}

function formatValue(value: unknown): string {
  if (typeof value === "string") return quote(value, 40);
  if (value instanceof RegExp) return "a RegExp";
  return Array.isArray(value) ? "a list" : isJsonObject(value) ? "a map" : String(value);
}
