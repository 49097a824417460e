import { resolvePlaceholders } from "../../config/placeholders.ts";
import type { ValidationIssue } from "../../config/schema/validate.ts";
import { findNeutralField, getToolKinds, parseOperationKind } from "../../core/operations.ts";
import { impliesPredicate } from "../../matching/implies_predicate.ts";
import { matchesPath } from "../../matching/path_predicate.ts";
import { type FieldPredicate, toForms } from "../../matching/predicate.ts";
import { quote } from "../../util/text.ts";
import { getMockName, isMock, type MockDecl, type MockMatch } from "../engine/declarations.ts";
import { MatchTarget } from "../engine/matcher.ts";

/** Stands for any run's directories. */
const ROOTS = { workspace: "/\ufffd/workspace", home: "/\ufffd/home" };

/** Each mock is compared with at most this many earlier ones, which keeps the time linear. */
const MAX_COMPARED_MOCKS = 200;

/**
 * Finds the mocks in `own` that can never apply, because an earlier one in `shared` or `own` matches all their calls.
 * All must be valid. `basePath` is the path of `own`.
 */
export function findShadowedMocks(
  shared: readonly MockDecl[],
  own: readonly MockDecl[],
  basePath: PropertyKey[],
): ValidationIssue[] {
  const mocks = [...shared, ...own].flatMap((decl, index) =>
    isMock(decl)
      ? { index, name: getMockName(decl, index), match: resolvePlaceholders(decl.match, ROOTS.workspace) }
      : []
  );
  const candidates = mocks.slice(0, MAX_COMPARED_MOCKS);
  return mocks.flatMap(({ index, match }) => {
    const earlier = index >= shared.length &&
      candidates.find((each) => each.index < index && coversMatch(each.match, match));
    if (!earlier) return [];
    const [origin, fix] = earlier.index < shared.length
      ? [" from --mocks or understudy.yaml", "narrow that mock, or name it in this case's evals in place of this one"]
      : ["", "put this mock first, or give one mock a list of stubs"];
    return {
      code: "shadowed_mock",
      path: [...basePath, index - shared.length, "match"],
      message: `can never apply: ${quote(earlier.name)}${origin} comes first and matches all its calls: ${fix}`,
    };
  });
}

/** Whether `wide` matches every call that `narrow` does. */
function coversMatch(wide: MockMatch, narrow: MockMatch): boolean {
  if (wide.program !== narrow.program || (wide.from ?? "tool") !== (narrow.from ?? "tool")) return false;
  if (wide.tool != null && !coversTool(wide.tool, narrow.tool)) return false;
  const narrowFields = listFields(narrow);
  const coversField = ([field, required]: [string, FieldPredicate]): boolean =>
    narrowFields.some(([each, given]) =>
      each === field && (field === "path" ? impliesPath : impliesPredicate)(given, required)
    );
  // `contains` and `pattern` may each match a different text.
  const searched = [
    ...listSearches(narrow),
    ...narrowFields.flatMap(([field, predicate]) => field === "input.command" ? predicate : []),
  ];
  return listFields(wide).every(coversField) &&
    listSearches(wide).every((required) => searched.some((given) => impliesPredicate(given, required)));
}

function coversTool(wide: string, narrow?: string): boolean {
  if (narrow == null) return false;
  // A patch tool performs two kinds, and `bash` has more aliases than any other name of a shell.
  if (parseOperationKind(wide) && getToolKinds(narrow).length > 1) return false;
  return new MatchTarget({ tool: narrow, input: null }).isTool(wide);
}

function listSearches({ contains, pattern }: MockMatch): FieldPredicate[] {
  return [...contains == null ? [] : [{ contains }], ...pattern == null ? [] : [{ pattern }]];
}

/** The predicates of a matcher by field. A field of a file, skill or subagent has its agent-neutral name. */
function listFields({ tool, args, path, name, input = {} }: MockMatch): [string, FieldPredicate][] {
  return [
    ...Object.entries({ args, path, name }),
    ...Object.entries(input).map((
      [key, value],
    ) => [findNeutralField(getToolKinds(tool ?? ""), key) ?? `input.${key}`, value]),
  ].filter((entry): entry is [string, FieldPredicate] => entry[1] != null);
}

function impliesPath(narrow: FieldPredicate, wide: FieldPredicate): boolean {
  const { equals } = toForms(narrow);
  if (equals == null) return impliesPredicate(narrow, wide);
  return matchesPath(wide, equals, ROOTS);
}
