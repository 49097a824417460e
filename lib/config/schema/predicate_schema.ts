import * as z from "zod/mini";
import { PLACEHOLDER_PATTERN } from "../placeholders.ts";
import { type FieldPredicate, PREDICATE_FORMS } from "../../matching/predicate.ts";
import { compileRegex } from "../../matching/compile_regex.ts";
import { getErrorMessage, quote } from "../../util/text.ts";
import { bindSchema } from "./bind_schema.ts";
import { createObjectCheck, createTextCheck, getPresentKeys, type Schema } from "./schema_parts.ts";

const notEmpty = createTextCheck((value, report) => {
  if (value === "") report("is empty, so it would match everything");
}, "empty_predicate");

const noBackspace = createTextCheck((value, report) => {
  if (value.includes("\b")) {
    report(
      `holds a backspace, which is what "\\b" means in double quotes: for a word boundary, write the pattern in 'single quotes'`,
    );
  }
}, "backspace_in_predicate");

const validRegex = createTextCheck((value, report) => {
  try {
    compileRegex(value.replace(PLACEHOLDER_PATTERN, "x"));
  } catch (error) {
    report(`invalid regex ${quote(value)}: ${getErrorMessage(error)}`);
  }
}, "invalid_regex");

/** Adds the checks for a `contains` value to `base`. */
export function createSubstringSchema(base: z.ZodMiniString<string>): z.ZodMiniString<string> {
  return base.check(notEmpty, noBackspace);
}

/** Adds the checks for a `pattern` value to `base`. */
export function createPatternSchema(base: z.ZodMiniString<string>): z.ZodMiniString<string> {
  return createSubstringSchema(base).check(validRegex);
}

/** The keys of a predicate's map form. */
export function createPredicateShape(
  base: z.ZodMiniString<string>,
): Record<typeof PREDICATE_FORMS[number], z.ZodMiniOptional<Schema<string | null>>> {
  return {
    equals: z.nullish(base),
    contains: z.nullish(createSubstringSchema(base)),
    pattern: z.nullish(createPatternSchema(base)),
  };
}

/** Rejects a predicate that has none of `forms`. */
export function requireAnyForm(forms: readonly string[] = PREDICATE_FORMS): z.core.$ZodCheck<unknown> {
  return createObjectCheck((value, report) => {
    if (getPresentKeys(value, forms).length === 0) report(`tests nothing: give at least one of ${forms.join(", ")}`);
  }, "empty_predicate");
}

/** A `FieldPredicate`. Values must be strings: the source text `True` or `0x10` never equals a JSON value's text. */
export const predicateSchema: Schema<FieldPredicate> = bindSchema<FieldPredicate>()(z.union([
  z.string(),
  z.strictObject(createPredicateShape(z.string())).check(requireAnyForm()),
]));

/** Predicates by field name. */
export const fieldsSchema: Schema<Record<string, FieldPredicate>> = z.record(z.string(), predicateSchema);
