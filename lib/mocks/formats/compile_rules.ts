import { InputError } from "../../core/input_error.ts";
import type { FieldPredicate } from "../../matching/predicate.ts";
import { validate } from "../../config/schema/validate.ts";
import { quote } from "../../util/text.ts";
import {
  type AppliedAction,
  getActions,
  getMockName,
  isMock,
  type MockDecl,
  type MockMatch,
} from "../engine/declarations.ts";
import { compilableSchema } from "./declaration_schema.ts";
import type { Rule, RulePredicate, Ruleset } from "./ruleset.ts";

/** The message for a stub sequence in a ruleset. */
export const NO_SEQUENCES = "a ruleset cannot express a stub sequence: use hook --mocks, run or wrapTools";

/**
 * Compiles declarations to a ruleset, omitting spies.
 * @returns Null if there is no mock.
 * @throws {InputError} If a declaration is invalid, or cannot be expressed as a rule.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compileRules } from "@understudy/understudy";
 *
 * assert.deepEqual(compileRules([{ match: { contains: "rm -rf" }, deny: "no" }]), {
 *   rules: [{ match: { event_contains: "rm -rf" }, action: { deny: { message: "no" } } }],
 * });
 * assert.equal(compileRules([{ match: { tool: "bash" } }]), null);
 * ```
 */
export function compileRules(decls: readonly MockDecl[]): Ruleset | null {
  validate(compilableSchema, decls);
  const rules = decls.flatMap((decl, i): Rule[] => {
    if (Array.isArray(decl.stub)) {
      throw new InputError({
        code: "unsupported_in_ruleset",
        message: `mock ${quote(getMockName(decl, i))}: ${NO_SEQUENCES}`,
      });
    }
    return isMock(decl) ? [{ match: compileMatch(decl.match), action: compileAction(getActions(decl)[0]) }] : [];
  });
  return rules.length > 0 ? { rules } : null;
}

function compileMatch({ tool, contains, pattern, input = {} }: MockMatch): Rule["match"] {
  const fields = Object.entries(input).map(([key, predicate]) => [key, compilePredicate(predicate)]);
  return omitNullish({
    tool,
    event_contains: contains,
    event_regex: pattern,
    input: fields.length > 0 ? Object.fromEntries(fields) : undefined,
  });
}

function compilePredicate(predicate: FieldPredicate): RulePredicate {
  if (typeof predicate === "string") return { equals: predicate };
  return omitNullish({ equals: predicate.equals, contains: predicate.contains, regex: predicate.pattern });
}

function compileAction(action: AppliedAction): Rule["action"] {
  if (action.kind === "stub") return { stub: { output: action.output, exit_code: action.exitCode } };
  return action.kind === "deny" ? { deny: { message: action.message } } : { rewrite: { input: action.input } };
}

function omitNullish<T extends object>(map: T): T {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value != null)) as T;
}
