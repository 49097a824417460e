import * as z from "zod/mini";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { assertDepth } from "../../json/json_limits.ts";
import { getErrorMessage } from "../../util/text.ts";
import type { Path } from "../yaml/source.ts";

/** A schema without transforms: `validate` returns its input unchanged. */
export type Schema<T = unknown> = z.ZodMiniType<T>;

/** Reports an issue with the checked value, or with the value at `path` inside it. */
export type ReportIssue = (message: string, ...path: Path) => void;

/** The code of a hint, never reported: `validateSource` replaces this number or boolean with its source text. */
export const UNQUOTED_SCALAR = "unquoted_scalar";

const hintUnquotedScalar = createCheck(
  (value) => typeof value === "number" || typeof value === "boolean",
  (_, report) => report("is not quoted"),
  UNQUOTED_SCALAR,
);

/** The message for a key without a value. */
export const NO_VALUE = "has no value: give it one (quote text that starts with #), or remove it";

/** A string. In a file, an unquoted number or boolean is read as its source text. */
export const textSchema: z.ZodMiniString<string> = z.string().check(hintUnquotedScalar);

/** A non-empty `textSchema`. */
export const nonEmptyTextSchema: z.ZodMiniString<string> = textSchema.check(z.minLength(1));

/** An integer from `min` to `max`. */
export function createIntegerSchema(min: number, max = 2 ** 31 - 1): Schema<number> {
  return z.int().check(z.gte(min), z.lte(max));
}

/** Creates a check whose issues have `code`. It runs whenever `applies` is true, even after other issues. */
export function createCheck<T>(
  applies: (value: unknown) => value is T,
  check: (value: T, report: ReportIssue) => void,
  code = "invalid_value",
): z.core.$ZodCheck<unknown> {
  const zodCheck = z.check<unknown>((payload) =>
    check(payload.value as T, (message, ...path) => {
      const { value: input, issues } = payload;
      issues.push({ code: "custom", params: { code }, message, path: [...path], input, continue: true });
    })
  );
  zodCheck._zod.def.when = (payload) => applies(payload.value);
  return zodCheck;
}

/** `createCheck` for a string. */
export function createTextCheck(
  check: (value: string, report: ReportIssue) => void,
  code?: string,
): z.core.$ZodCheck<unknown> {
  return createCheck((value) => typeof value === "string", check, code);
}

/** `createCheck` for an object, whose fields may still have invalid types. */
export function createObjectCheck(
  check: (value: JsonObject, report: ReportIssue) => void,
  code?: string,
): z.core.$ZodCheck<unknown> {
  return createCheck(isJsonObject, check, code);
}

/** The `keys` whose value in `map` is not null or undefined. */
export function getPresentKeys(map: JsonObject, keys: readonly string[]): string[] {
  return keys.filter((key) => map[key] != null);
}

/** Rejects a map that does not have exactly one of `keys`. */
export function requireOneOf(...keys: string[]): z.core.$ZodCheck<unknown> {
  return createObjectCheck((map, report) => {
    const presentKeys = getPresentKeys(map, keys);
    if (presentKeys.length !== 1) {
      report(`has ${presentKeys.join(" and ") || "no kind"}: give exactly one of ${keys.join(", ")}`);
    }
  }, "one_key_required");
}

/** Rejects a map that has `key` and any of `others`. The value `false` counts as absent. */
export function forbidTogether(key: string, others: string[]): z.core.$ZodCheck<unknown> {
  return createObjectCheck((map, report) => {
    if (map[key] == null || map[key] === false) return;
    for (const other of getPresentKeys(map, others)) {
      if (map[other] !== false) report(`cannot stand beside ${key}`, other);
    }
  }, "conflicting_keys");
}

const withinDepth = createCheck((_): _ is unknown => true, (value, report) => {
  try {
    assertDepth(value);
  } catch (error) {
    report(getErrorMessage(error));
  }
}, "limit_exceeded");

/** A map of any JSON. */
export const jsonObjectSchema: Schema<JsonObject> = z.record(z.string(), z.unknown()).check(withinDepth);

/** Any JSON. */
export const jsonSchema: Schema = z.unknown().check(withinDepth);

/** Any JSON. In a file, an unquoted number or boolean is read as its source text. */
export const textOrJsonSchema: Schema = z.unknown().check(withinDepth, hintUnquotedScalar);

/** Bytes, as base64. */
export const base64Schema: z.ZodMiniString<string> = z.string().check(createTextCheck((value, report) => {
  if (value.length % 4 !== 0 || /[^A-Za-z\d+/]/.test(value.replace(/==?$/, ""))) report("is not base64 on one line");
}, "invalid_base64"));
