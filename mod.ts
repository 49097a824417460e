/**
 * Spy on, stub, deny or rewrite an agent's tool calls. This module does no I/O, so it loads in Node and browsers too.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { MockSet, parseMocks, scoreEval, wrapTools } from "@understudy/understudy";
 *
 * const set = new MockSet(parseMocks("- { name: push, match: { contains: git push }, stub: Everything up-to-date }"));
 * const { tools, calls } = wrapTools(set, { bash: (input: { command: string }) => `ran ${input.command}` });
 *
 * assert.equal(await tools.bash({ command: "git push" }), "Everything up-to-date");
 * assert.ok(scoreEval(set, { type: "called", mock: "push", times: 1 }, calls).passed);
 * ```
 *
 * @module
 */

export type { Diagnostic, SourceLocation } from "./lib/core/diagnostic.ts";
export { InputError } from "./lib/core/input_error.ts";
export type { FieldPredicate, PredicateForms } from "./lib/matching/predicate.ts";
export { compileRules } from "./lib/mocks/formats/compile_rules.ts";
export { decide, type Decision } from "./lib/mocks/api/decide.ts";
export type { AppliedAction, DenySpec, MockCall, MockDecl, MockMatch } from "./lib/mocks/engine/declarations.ts";
export type { ContentBlock, StubAction, StubSpec } from "./lib/mocks/engine/stub.ts";
export { describeRecords } from "./lib/mocks/evals/describe_records.ts";
export { type MockPlan, MockSet } from "./lib/mocks/api/mock_set.ts";
export { parseMocks } from "./lib/mocks/formats/parse_mocks.ts";
export type { Rule, RulePredicate, Ruleset } from "./lib/mocks/formats/ruleset.ts";
export { type CallEval, type EvalScore, scoreEval } from "./lib/mocks/evals/score_eval.ts";
export { parseSpyLog } from "./lib/mocks/formats/spy_log.ts";
export { stubCommand } from "./lib/mocks/formats/stub_command.ts";
export { declMatches, validateWhere, whereMatches } from "./lib/mocks/api/where.ts";
export { MockedToolError, type ToolFunction, type WrappedTools, wrapTools } from "./lib/mocks/api/wrap_tools.ts";
