import { relative } from "node:path";
import { type Eval, isCallEval } from "../../case/case.ts";
import { findNeutralField, getToolKinds, isSearchTool, SEARCH_PATH_FIELDS } from "../../core/operations.ts";
import { asObject } from "../../json/coerce.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { getFieldText } from "../../json/to_json.ts";
import { resolvePath } from "../../matching/path_predicate.ts";
import type { FieldPredicate, PredicateForms } from "../../matching/predicate.ts";
import { getMatcher, type MockCall, type MockMatch } from "../../mocks/engine/declarations.ts";
import { SCOPE } from "../../mocks/engine/match_scope.ts";
import { matchesCall, MatchTarget } from "../../mocks/engine/matcher.ts";
import { type Condition, listReadings } from "../../mocks/evals/readings.ts";
import { isNegation, listEvalMocks, scoreCallEvals } from "../../mocks/evals/score_eval.ts";
import { isSpecialCase } from "../../mocks/evals/special_case.ts";
import { tryStat } from "../../platform/files.ts";
import { listCountedCalls } from "../../trace/reported_calls.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { quote } from "../../util/text.ts";
import { rebasePath } from "../evals/near_paths.ts";
import { type CheckResult, createProblem, type Evaluator } from "../evaluator.ts";
import {
  explainUnobservedUse,
  listMatcherVariants,
  listShellInvocations,
  type Query,
  type Variant,
} from "./matcher_variants.ts";
import { formatCall, listOfferedNames } from "./shared.ts";

/** A condition, with its location in a query. */
interface QueryCondition extends Condition {
  label: string;
  replace(query: Query, predicate: FieldPredicate): Query;
}

/** The maximum number of variants of one query. Those with the fewest changes are kept. */
const MAX_VARIANTS = 100;

/** Finds a program's matcher that matched no call as written, cannot be intended, and matches one once corrected. */
export const ambiguousMatchersAudit: Evaluator = {
  evaluate(_, run) {
    const { mocks, data } = run.case;
    const calls = listCountedCalls(run.calls);
    const evals = (data.evals ?? []).filter(isCallEval);
    return mocks.names.flatMap((name) => {
      const match = getMatcher(mocks, name);
      if (match.program === undefined) return [];
      const ownEvals = evals.flatMap((each) => "mock" in each && each.mock === name ? [each] : []);
      const messages = [{ match }, ...ownEvals.map(({ where }) => ({ match, where }))]
        .filter((query) => !calls.some((call) => matchesQuery(query, new MatchTarget(call))))
        .flatMap((query) => explainMiss(name, query, false, calls, run) ?? []);
      // An ambiguous negation reports its own failure.
      if (messages.length === 0 || ownEvals.some((each) => checkAmbiguousNegation(each, run))) return [];
      return messages.map((message) => createProblem("ambiguous_matcher", `mock ${quote(name)} ${message}`));
    });
  },
};

/** Fails `config` if it is a negation that matches no call as written, and matches one under another reading. */
export function checkAmbiguousNegation(config: Eval, run: RunRecord): CheckResult | undefined {
  if (!isCallEval(config) || !("mock" in config) || !isNegation(config)) return undefined;
  const { mocks } = run.case;
  const calls = listCountedCalls(run.calls);
  if (!scoreCallEvals(mocks, [config], calls)[0].passed) return undefined;
  const query = { match: getMatcher(mocks, config.mock), where: config.where };
  const message = explainMiss(config.mock, query, true, calls, run) ?? explainUnobservedUse(query, calls, run);
  return message ? createProblem("ambiguous_matcher", `mock ${quote(config.mock)} ${message}`) : undefined;
}

function matchesQuery({ match, where }: Query, target: MatchTarget): boolean {
  return matchesCall(match, target, where);
}

/** Describes the first of `calls` that only a variant of `query` matches. `isNegated` enables every reading. */
function explainMiss(
  name: string,
  query: Query,
  isNegated: boolean,
  calls: readonly MockCall[],
  run: RunRecord,
): string | undefined {
  const variants = listVariants(query, isNegated, calls, run);
  if (isNegated) variants.push(...listMatcherVariants(variants, calls, run));
  for (const variant of variants.filter(({ explanations }) => explanations.length > 0)) {
    const call = calls.find((call) => {
      // No shim reports a program that is not mocked, or one whose command was intercepted.
      const parsesCommand = variant.match.program !== query.match.program ||
        isNegated && query.match.program !== undefined && call.mock !== null;
      const createPredicate = (each: Query) => (target: MatchTarget): boolean =>
        matchesQuery(each, target) ||
        parsesCommand && listShellInvocations(target).some((invocation) => matchesQuery(each, invocation));
      const [target, matchesVariant] = [new MatchTarget(call), createPredicate(variant)];
      return matchesVariant(target) && !createPredicate(query)(target) &&
        !(isNegated && (variant.isAllowed?.(target) ?? isExpectedCall(call, name, matchesVariant, run)));
    });
    if (call) return `missed ${formatCall(call)}, which it matches if ${variant.explanations.join("; and if ")}`;
  }
}

/** Whether a narrower declaration than `name` intercepted `call`, or a narrower positive eval asserts it. */
function isExpectedCall(
  call: MockCall,
  name: string,
  matchesVariant: (target: MatchTarget) => boolean,
  { case: { mocks, data } }: RunRecord,
): boolean {
  const expected: { mock: string; where?: Query["where"] }[] = (data.evals ?? []).filter(isCallEval)
    .filter((each) => !isNegation(each))
    .flatMap((each) => listEvalMocks(each).map((mock) => ({ mock, where: "where" in each ? each.where : undefined })));
  if (call.mock != null) expected.push({ mock: call.mock });
  return expected.filter(({ mock, where }) => mock !== name || where).some(({ mock, where }) => {
    const matchesOther = (target: MatchTarget): boolean => matchesCall(getMatcher(mocks, mock), target, where);
    return matchesOther(new MatchTarget(call)) && isSpecialCase(call, matchesOther, matchesVariant);
  });
}

/** Lists `query` and each combination of its conditions' readings, by ascending number of changes. */
function listVariants(
  query: Query,
  isNegated: boolean,
  calls: readonly MockCall[],
  run: RunRecord,
): Variant[] {
  const [kind] = getToolKinds(query.match.tool ?? "");
  const context = {
    home: query.match[SCOPE]?.home ?? "~",
    listedNames: kind === "skill" || kind === "subagent" ? listOfferedNames(kind, run) : [],
    hasFile(path: string): boolean {
      const location = run.locateFile(path);
      return "path" in location && tryStat(location.path) !== undefined;
    },
    rebasePath: (path: string) => rebasePath(path, run),
    listValues: (field?: string) => calls.flatMap((call) => listCallValues(call, query, field, run)),
  };
  let variants: Variant[] = [{ ...query, explanations: [] }];
  for (const condition of listConditions(query)) {
    const { label, replace } = condition;
    const changed = listReadings(condition, context).filter(({ isCorrection }) => isNegated || isCorrection)
      .flatMap(({ predicate, explanation }) =>
        variants.map((each) => ({
          ...replace(each, predicate),
          explanations: [...each.explanations, `${label} ${explanation}`],
        }))
      );
    variants = [...variants, ...changed].sort((a, b) => a.explanations.length - b.explanations.length)
      .slice(0, MAX_VARIANTS);
  }
  return variants;
}

/** The texts of `call` that a condition of `query` on `field` may have meant. */
function listCallValues(call: MockCall, { match }: Query, field: string | undefined, run: RunRecord): string[] {
  if (match.program === undefined && call.program !== undefined) return [];
  const paths = field === "path" ? new MatchTarget(call).operations.flatMap(({ values }) => values.path ?? []) : [];
  if (paths.length > 0) {
    const { workspace, home } = match[SCOPE] ?? { workspace: run.workspace };
    return paths.map((path) => resolvePath(path, { workspace, home }))
      .flatMap((path) => [relative(workspace, path), path, ...home ? [`~/${relative(home, path)}`] : []]);
  }
  const input = asObject(call.input);
  const structures = Object.keys(input).filter((key) => typeof input[key] === "object");
  return [...collectStrings(call.input), ...structures.map((key) => getFieldText(input, key))];
}

function listConditions({ match, where }: Query): QueryCondition[] {
  const conditions: QueryCondition[] = [];
  for (const key of ["args", "path", "name"] as const) {
    const replace: QueryCondition["replace"] = (query, predicate) => ({
      ...query,
      match: { ...query.match, [key]: predicate },
    });
    if (match[key] != null) conditions.push({ label: key, field: key, predicate: match[key], replace });
  }
  if (match.contains != null || match.pattern != null) {
    const form = match.contains != null ? "contains" : "pattern";
    conditions.push({
      label: form,
      field: "call",
      predicate: { ...match.pattern != null && { pattern: match.pattern }, [form]: match[form] },
      replace: (query, forms) => ({
        ...query,
        match: { ...query.match, [form]: undefined, ...forms as PredicateForms },
      }),
    });
  }
  for (const [key, predicate] of Object.entries(match.input ?? {})) {
    const replace: QueryCondition["replace"] = (query, predicate) => ({
      ...query,
      match: { ...query.match, input: { ...query.match.input, [key]: predicate } },
    });
    conditions.push({ label: `input.${key}`, field: resolveField(match, key), predicate, replace });
  }
  for (const [key, predicate] of Object.entries(where ?? {})) {
    const replace: QueryCondition["replace"] = (query, predicate) => ({
      ...query,
      where: { ...query.where, [key]: predicate },
    });
    conditions.push({ label: `where.${key}`, field: resolveField(match, key), predicate, replace });
  }
  return conditions;
}

/** The agent-neutral name of the field `key`. An MCP tool's `path`, `name` or `args` has none. */
function resolveField({ program, tool }: MockMatch, key: string): string | undefined {
  if (program !== undefined || key === "command" || key === "url") return key;
  if (isSearchTool(tool ?? null) && SEARCH_PATH_FIELDS.includes(key)) return "path";
  return findNeutralField(tool == null ? ["write", "edit"] : getToolKinds(tool), key);
}
