import { InputError } from "../../core/input_error.ts";
import type { FieldPredicate } from "../../matching/predicate.ts";
import { validate } from "../../config/schema/validate.ts";
import { quote } from "../../util/text.ts";
import { getMatcher, type MockCall, type NamedMocks } from "../engine/declarations.ts";
import { MatchTarget } from "../engine/matcher.ts";
import { createResolver, type MockSet } from "../api/mock_set.ts";
import { findIntendedName } from "../engine/name_matching.ts";
import { callEvalSchema } from "./call_eval_schemas.ts";
import { CallList } from "./describe_records.ts";
import { createTally } from "./tally.ts";

/** An assertion about the calls that belong to a mock or a spy. */
export type CallEval =
  | { type: "called"; mock: string; times?: number; where?: Record<string, FieldPredicate>; name?: string }
  | { type: "not_called"; mock: string; where?: Record<string, FieldPredicate>; name?: string }
  | { type: "called_in_order"; mocks: string[]; name?: string };

/** The names of the declarations that `assertion` depends on. */
export function listEvalMocks(assertion: CallEval): string[] {
  return "mock" in assertion ? [assertion.mock] : assertion.mocks;
}

/** Whether `assertion` requires that there is no matching call. */
export function isNegation(assertion: CallEval): boolean {
  return assertion.type === "not_called" || assertion.type === "called" && assertion.times === 0;
}

/** The result of an assertion. */
export interface EvalScore {
  /** The verdict. */
  passed: boolean;
  /** The number of matching calls. */
  count: number;
  /** The actual result, and for a failure the expected one. */
  summary: string;
  /** For a failure: the observed calls and the nearest miss. */
  details: string[];
}

/**
 * Scores an eval against recorded calls.
 * @throws {InputError} If `assertion` is invalid or names an unknown mock.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { MockSet, scoreEval } from "@understudy/understudy";
 *
 * const set = new MockSet([{ name: "git", match: { contains: "git" } }]);
 * const score = scoreEval(set, { type: "called", mock: "git" }, []);
 * assert.equal(score.passed, false);
 * assert.equal(score.summary, "0 calls, expected at least 1");
 * ```
 */
export function scoreEval(set: MockSet, assertion: CallEval, records: readonly MockCall[]): EvalScore {
  if (!Array.isArray(records)) {
    throw new InputError({
      code: "invalid_argument",
      message: "Cannot score the eval: the third argument must list the calls",
    });
  }
  const [score] = scoreCallEvals(set, [validate(callEvalSchema, assertion, "eval")], records);
  const tool = score.passed && assertion.type === "not_called" && getMatcher(set, assertion.mock).tool;
  if (!tool || records.some((record) => new MatchTarget(record).isTool(tool))) return score;
  const suggestion = findIntendedName(tool, [...new Set(records.flatMap((record) => record.tool ?? []))]);
  const isDeclared = set.decls.some(({ match }) => match.tool === suggestion);
  if (!suggestion || isDeclared) return score;
  const summary = `no call is to ${quote(tool)}, but one is to ${
    quote(suggestion)
  }: if those are two tools, declare a spy on that one too`;
  return { ...score, passed: false, summary };
}

/** Scores valid evals in one pass over `records`, retaining only the calls needed for messages. */
export function scoreCallEvals(
  set: NamedMocks,
  assertions: readonly CallEval[],
  records: Iterable<MockCall>,
): EvalScore[] {
  const tallies = assertions.map((assertion) => createTally(set, assertion));
  const resolve = createResolver(set);
  const observed = new CallList();
  for (const record of records) {
    const resolved = resolve(record, observed.length);
    observed.add(resolved);
    for (const tally of tallies) tally.add(resolved);
  }
  return tallies.map((tally) => {
    const { nearestMiss, ...score } = tally.score();
    if (score.passed) return { ...score, details: [] };
    const observedText = observed.length > 0 ? `observed: ${observed.describe()}` : "observed no calls";
    return { ...score, details: nearestMiss ? [observedText, `nearest miss: ${nearestMiss}`] : [observedText] };
  });
}
