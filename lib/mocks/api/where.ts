import type { FieldPredicate } from "../../matching/predicate.ts";
import { fieldsSchema } from "../../config/schema/predicate_schema.ts";
import { validate } from "../../config/schema/validate.ts";
import { matchSchema } from "../formats/declaration_schema.ts";
import type { MockCall, MockDecl } from "../engine/declarations.ts";
import { matchesCall, MatchTarget } from "../engine/matcher.ts";

/**
 * Validates a map of field predicates.
 * @throws {InputError} If `where` is invalid. Each message starts with `label`.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { validateWhere } from "@understudy/understudy";
 *
 * assert.throws(() => validateWhere({ command: {} }, "my eval"), /my eval: command: tests nothing/);
 * ```
 */
export function validateWhere(where: Record<string, FieldPredicate>, label = "where"): void {
  validate(fieldsSchema, where, label);
}

/**
 * Whether every listed field of `input` exists and satisfies its predicate. An empty map matches.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { whereMatches } from "@understudy/understudy";
 *
 * assert.ok(whereMatches({ command: { contains: "--force" } }, { command: "git push --force" }));
 * assert.ok(!whereMatches({ command: "git" }, { command: "git push" }));
 * ```
 */
export function whereMatches(where: Record<string, FieldPredicate>, input: unknown, label = "where"): boolean {
  validateWhere(where, label);
  return matchesCall({ input: where }, new MatchTarget({ tool: null, input }));
}

/**
 * Whether the matcher of `decl` matches `record`, regardless of the action that was applied.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { declMatches } from "@understudy/understudy";
 *
 * assert.ok(declMatches({ match: { tool: "bash", contains: "git" } }, { tool: "Bash", input: { command: "git log" } }));
 * ```
 */
export function declMatches(decl: MockDecl, record: Pick<MockCall, "tool" | "input">): boolean {
  validate(matchSchema, decl.match, `${decl.name ?? "spy"}: match`);
  return matchesCall(decl.match, new MatchTarget(record));
}
