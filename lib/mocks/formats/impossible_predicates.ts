// Finds predicates that no argument list, path or name satisfies. They let the real call run, and make `not_called` pass.
import { PLACEHOLDER_PATTERN } from "../../config/placeholders.ts";
import { findNeutralField, getToolKinds } from "../../core/operations.ts";
import { listLiteralRuns } from "../../matching/literal_runs.ts";
import { type FieldPredicate, matchesPredicate, type PredicateForms, toForms } from "../../matching/predicate.ts";
import { quote } from "../../util/text.ts";
import type { MockMatch } from "../engine/declarations.ts";

/** Why a predicate can never match, and its path. */
export type PredicateIssue = [message: string, ...path: string[]];

/** Checks the predicates of a valid `match`. */
export function checkMatchPredicates(match: MockMatch): PredicateIssue[] {
  const { args, path, name, contains, pattern, input = {} } = match;
  return [
    ...Object.entries({ args, path, name }).map(([key, predicate]) => [checkField(match, key, predicate), key]),
    ...Object.entries({ contains, pattern }).map(([key, text]) => [checkFinalNewline({ [key]: text }), key]),
    ...Object.entries(input).map((
      [key, predicate],
    ) => [checkField(match, getField(match, key), predicate), "input", key]),
  ].flatMap(([reason, ...keys]) => reason ? [[`can never match: ${reason}`, ...keys] as PredicateIssue] : []);
}

/** Checks a valid `where` of an eval on the declaration with `match`. */
export function checkWherePredicates(match: MockMatch, where: MockMatch["input"] = {}): PredicateIssue[] {
  return Object.entries(where).flatMap(([key, predicate]) => {
    const { equals } = toForms(predicate);
    const required = match.program !== undefined && key === "args"
      ? match.args
      : key === "command" && match.input?.command;
    const isExcluded = equals != null && required && !hasPlaceholder([equals, required]) &&
      !matchesPredicate(required, equals);
    const reason = checkField(match, getField(match, key), predicate) ??
      (isExcluded && `it is compared whole, and the mock does not match ${quote(equals)}: for a part, use contains`);
    return reason ? [[`can never match: ${reason}`, key] as PredicateIssue] : [];
  });
}

/** The agent-neutral name of the field `key`, if it has one. An MCP tool's `path` or `args` may be anything. */
function getField({ program, tool }: MockMatch, key: string): string | undefined {
  if (program !== undefined || key === "command" && (tool ?? "bash").toLowerCase() === "bash") return key;
  return findNeutralField(tool == null && key !== "path" ? ["read"] : getToolKinds(tool ?? ""), key);
}

function hasPlaceholder(value: unknown): boolean {
  return JSON.stringify(value).search(PLACEHOLDER_PATTERN) >= 0;
}

function checkField({ program }: MockMatch, field?: string, predicate?: FieldPredicate): string | undefined {
  if (predicate == null) return undefined;
  const forms = toForms(predicate);
  const { equals, contains } = forms;
  if (equals != null && field !== "path" && !hasPlaceholder(forms) && !matchesPredicate(forms, equals)) {
    return `${quote(equals)} does not satisfy the other conditions, and all must hold`;
  }
  if (!["args", "path", "name", "command"].includes(field!)) return undefined;
  const literals = [equals, contains].filter((text) => text != null);
  if (field === "args" && startsWithProgram(forms, program!)) {
    return `it begins with the program's name, and args holds only what follows ${quote(program!)}: remove the name`;
  }
  if (
    field === "args" && /[ :]\*$/.test(equals ?? "") ||
    (field === "path" || field === "name") && literals.some((text) => text.includes("*"))
  ) {
    return "* is not a wildcard here: use contains or pattern";
  }
  if (field === "path" && equals?.endsWith("/")) {
    return "it is compared whole with a file's path: for a directory, use contains";
  }
  if (field === "path" && literals.some((text) => /^\$\{?(HOME|PWD|\w+_DIR)\b/.test(text))) {
    return "variables are not expanded: use a relative path, or start it with ~/";
  }
  return checkFinalNewline(forms);
}

/** `npm install npm` has the name among its arguments, so only a leading name that more words follow is an error. */
function startsWithProgram({ equals, contains, pattern }: PredicateForms, program: string): boolean {
  const isProgram = (word: string): boolean => word.replace(/^(\.|.*\/bin)\//, "") === program;
  const startsCommand = (text: string): boolean => text.includes(" ") && isProgram(text.split(" ")[0]);
  if (equals != null && isProgram(equals.split(" ")[0]) || startsCommand(contains ?? "")) return true;
  const source = pattern?.replace(PLACEHOLDER_PATTERN, "x").replace(/^\(\?[a-z]+\)/, "");
  const [first, second] = source === undefined ? [] : listLiteralRuns(source);
  if (!first || !source!.replace(/^(\^|\\b)|\\/g, "").startsWith(first.text)) return false;
  const rest = source!.replace(/^(\^|\\b)/, "").slice(first.text.length);
  return startsCommand(first.text) ||
    isProgram(first.text) &&
      (first.isPrefix && first.endsWord || /^( |\\s)/.test(rest) || second !== undefined && /^(\\b)?\.[*+]/.test(rest));
}

function checkFinalNewline(forms: PredicateForms): string | undefined {
  return Object.values(forms).some((text) => /^[^\n]+\n$/.test(text ?? ""))
    ? "it ends with a newline, as a YAML block does: write |- or >-, or \\n in a pattern"
    : undefined;
}
