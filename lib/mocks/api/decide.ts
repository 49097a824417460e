import { validate } from "../../config/schema/validate.ts";
import { type Ruleset, toInterception } from "../formats/ruleset.ts";
import { rulesetSchema } from "../formats/ruleset_schema.ts";
import type { AppliedAction } from "../engine/declarations.ts";
import { createInterceptor, type Interceptor } from "../engine/interceptor.ts";
import { MatchTarget } from "../engine/matcher.ts";

/** The first rule that matched a call, and its action. */
export interface Decision {
  /** The rule's index. */
  rule: number;
  /** The action to apply. */
  action: AppliedAction;
}

const interceptors = new WeakMap<Ruleset, Interceptor>();

/**
 * Finds the first rule that matches a call. `ruleset` is validated and cached on first use, so pass a new object to
 * change the rules.
 * @returns `undefined` if the call is allowed.
 * @throws {InputError} If `ruleset` is invalid.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { compileRules, decide } from "@understudy/understudy";
 *
 * const rules = compileRules([{ match: { contains: "rm -rf" }, deny: "no" }]);
 * assert.deepEqual(decide(rules, "Bash", { command: "rm -rf /" }), { rule: 0, action: { kind: "deny", message: "no" } });
 * assert.equal(decide(rules, "Bash", { command: "ls" }), undefined);
 * ```
 */
export function decide(ruleset: Ruleset | null, tool: string | null, input: unknown): Decision | undefined {
  if (ruleset === null) return undefined;
  if (!interceptors.has(ruleset)) {
    interceptors.set(
      ruleset,
      createInterceptor(validate(rulesetSchema, ruleset, "ruleset").rules.map(toInterception)),
    );
  }
  const { record, action } = interceptors.get(ruleset)!(new MatchTarget({ tool, input }));
  return action && { rule: record.rule!, action };
}
