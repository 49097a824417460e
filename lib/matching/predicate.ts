import { compileRegex } from "./compile_regex.ts";
import { quote } from "../util/text.ts";

/** Conditions on a string. Every given condition must match. */
export interface PredicateForms {
  /** The whole text. */
  equals?: string;
  /** A part of the text. */
  contains?: string;
  /** An unanchored regex in Rust's dialect. */
  pattern?: string;
}

/**
 * A test on one text: a bare string for equality, or a map of forms.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type FieldPredicate, whereMatches } from "@understudy/understudy";
 *
 * const command: FieldPredicate = { contains: "push", pattern: "^git" };
 * assert.ok(whereMatches({ command }, { command: "git push" }));
 * ```
 */
export type FieldPredicate = string | PredicateForms;

/** The forms, in the order in which they are tried. */
export const PREDICATE_FORMS = ["equals", "contains", "pattern"] as const;

/** The map form of `predicate`. */
export function toForms(predicate: FieldPredicate): PredicateForms {
  return typeof predicate === "string" ? { equals: predicate } : predicate;
}

/** The first form of `predicate` that `text` fails, if any. */
function findFailedForm(predicate: FieldPredicate, text: string): keyof PredicateForms | undefined {
  if (typeof predicate === "string") return text === predicate ? undefined : "equals";
  if (predicate.equals != null && text !== predicate.equals) return "equals";
  if (predicate.contains != null && !text.includes(predicate.contains)) return "contains";
  if (predicate.pattern != null && !compileRegex(predicate.pattern).test(text)) return "pattern";
}

/** Whether `text` satisfies a predicate. */
export function matchesPredicate(predicate: FieldPredicate, text: string): boolean {
  return findFailedForm(predicate, text) === undefined;
}

/** `matchesPredicate` for a program's output, tested with and without its trailing newline. */
export function matchesOutput(predicate: FieldPredicate, text: string): boolean {
  return matchesPredicate(predicate, text) ||
    text.endsWith("\n") && matchesPredicate(predicate, text.replace(/\r?\n$/, ""));
}

/** Formats a predicate for a report: `contains "push" and pattern "^git"`. */
export function describePredicate(predicate: FieldPredicate): string {
  const forms = toForms(predicate);
  return PREDICATE_FORMS.flatMap((form) => forms[form] == null ? [] : [`${form} ${quote(forms[form])}`]).join(" and ");
}
