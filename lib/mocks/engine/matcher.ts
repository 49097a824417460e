import { InputError } from "../../core/input_error.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { getFieldText, toSortedJson } from "../../json/to_json.ts";
import { matchesMcpName } from "../../core/mcp_names.ts";
import {
  findNeutralField,
  getToolKinds,
  isSearchTool,
  listOperations,
  type Operation,
  parseOperationKind,
  SEARCH_PATH_FIELDS,
  toWrite,
} from "../../core/operations.ts";
import { isRootedPath, matchesPath } from "../../matching/path_predicate.ts";
import {
  type FieldPredicate,
  matchesOutput,
  matchesPredicate,
  type PredicateForms,
  toForms,
} from "../../matching/predicate.ts";
import { isSameProgram } from "../../core/same_program.ts";
import { isShellAlias } from "../../core/shell_tools.ts";
import type { MockCall, MockMatch } from "./declarations.ts";
import { type MatchScope, SCOPE, type ScopedMatch } from "./match_scope.ts";

/** A `MockMatch`, plus the fields that only a ruleset has. */
export interface Matcher extends ScopedMatch {
  /** Disables aliases of tools and fields, as in oneharness. Set for a ruleset's rules. */
  literal?: boolean;
  toolPattern?: string;
}

/** A tool call or program invocation to match against. The searched texts are computed lazily and cached. */
export class MatchTarget {
  readonly tool: string | null;
  readonly input: unknown;
  readonly program?: string;
  readonly from?: "hook";
  readonly native?: string;
  #json?: string;
  #inputStrings?: string[];
  #lowerCaseTool?: string;
  #operations?: Operation[];
  #fieldTexts?: Map<string, string>;

  /** If `raw` is given, `contains` and `pattern` search only that text. */
  constructor({ tool, input, program, from, native }: Omit<MockCall, "action" | "rule" | "mock">, raw?: string) {
    [this.tool, this.input, this.program, this.from, this.native] = [tool ?? null, input, program, from, native];
    if (raw !== undefined) [this.#json, this.#inputStrings] = [raw, []];
  }

  get json(): string {
    return this.#json ??= `{"tool_input":${toSortedJson(this.input)},"tool_name":${JSON.stringify(this.tool)}}`;
  }

  get operations(): Operation[] {
    return this.#operations ??= listOperations(this);
  }

  /** Whether `predicate` matches the call's JSON, or one of the input's unescaped strings. */
  matchesText(predicate: PredicateForms): boolean {
    if (matchesPredicate(predicate, this.json)) return true;
    if (this.native && new MatchTarget({ tool: this.native, input: this.input }).matchesText(predicate)) return true;
    // A substring that is absent from the JSON can occur in a string only if JSON escapes one of its characters.
    if (predicate.contains != null && !/["\\\p{Cc}]/u.test(predicate.contains)) return false;
    return (this.#inputStrings ??= collectStrings(this.input)).some((text) => matchesPredicate(predicate, text));
  }

  /** Whether the call's tool is `name`, whatever its input. Unless `literal` is set, aliases match too. */
  isTool(name: string, literal = false): boolean {
    if (this.tool === null) return false;
    const [expected, tool] = [toAsciiLowerCase(name), this.#lowerCaseTool ??= toAsciiLowerCase(this.tool)];
    return expected === tool ||
      !literal && (isShellAlias(expected, tool) || matchesMcpName(tool, expected) || matchesMcpName(expected, tool) ||
          getToolKinds(tool).some((kind) => kind === expected));
  }

  /** Unless `literal` is set, `equals` compares a field that is not a string as JSON. */
  matchesField(key: string, predicate: FieldPredicate, literal = false): boolean {
    const { input } = this;
    if (!isJsonObject(input) || !Object.hasOwn(input, key) || input[key] === undefined) return false;
    const isStdin = this.program !== undefined && key === "stdin";
    if (typeof input[key] === "string") return (isStdin ? matchesOutput : matchesPredicate)(predicate, input[key]);
    const fields = this.#fieldTexts ??= new Map();
    if (!fields.has(key)) fields.set(key, getFieldText(input, key));
    return matchesPredicate(predicate, fields.get(key)) ||
      !literal && matchesPredicate(normalizeJsonEquality(predicate), fields.get(key));
  }
}

/** `predicate`, with an `equals` that is a JSON list or map in the form that `getFieldText` returns. */
function normalizeJsonEquality(predicate: FieldPredicate): FieldPredicate {
  const forms = toForms(predicate);
  const value = /^\s*[[{]/.test(forms.equals ?? "") ? tryParseJson(forms.equals!) : undefined;
  return value === undefined ? predicate : { ...forms, equals: toSortedJson(value) };
}

/** Whether `call` satisfies every criterion of `matcher`, and `where`. Used for mocks, spies and rulesets. */
export function matchesCall(matcher: Matcher, call: MatchTarget, where?: MockMatch["input"]): boolean {
  const { program, args, toolPattern, contains, pattern } = matcher;
  if (!isSameProgram(call.program ?? "", program ?? "") || (matcher.from === "hook") !== (call.from === "hook")) {
    return false;
  }
  if (args != null && !call.matchesField("args", args)) return false;
  if (toolPattern != null && (call.tool === null || !matchesPredicate({ pattern: toolPattern }, call.tool))) {
    return false;
  }
  return matchesToolAndFields(matcher, call, where) && (contains == null || call.matchesText({ contains })) &&
    (pattern == null || call.matchesText({ pattern }));
}

/** Whether `call`, which belongs to the declaration with `matcher`, satisfies an eval's `where`. */
export function matchesWhere(matcher: Matcher, call: MatchTarget, where?: MockMatch["input"]): boolean {
  if (!where) return true;
  return matchesToolAndFields(call.operations.length > 1 ? matcher : { [SCOPE]: matcher[SCOPE] }, call, where);
}

function matchesToolAndFields(matcher: Matcher, call: MatchTarget, where?: MockMatch["input"]): boolean {
  const { tool, path, name, input, literal, [SCOPE]: scope } = matcher;
  if (!literal && call.operations.length > 0) return findOperations(matcher, call, where).length > 0;
  if (name != null || tool != null && !call.isTool(tool, literal)) return false;
  // `read_file` reads whatever its input is, but a tool named `create` with no path does not write a file.
  const kind = parseOperationKind(tool);
  if (kind && !call.tool!.toLowerCase().includes(kind)) return false;
  if (path != null && (tool == null || !isSearchTool(call.tool))) return false;
  return [input, where, path == null ? undefined : { path }].every((fields) =>
    Object.entries(fields ?? {}).every(([key, predicate]) => {
      if (!scope || !SEARCH_PATH_FIELDS.includes(key) || !isSearchTool(call.tool)) {
        return call.matchesField(key, predicate, literal);
      }
      const value = SEARCH_PATH_FIELDS.map((field) => Object(call.input)[field]).find((each) =>
        typeof each === "string"
      );
      return value !== undefined && matchesPath(predicate, value, scope);
    })
  );
}

/** The operations of `call` that satisfy `tool`, `path`, `name` and `input` of `matcher`, and `where`. */
export function findOperations(matcher: Matcher, call: MatchTarget, where?: MockMatch["input"]): Operation[] {
  const { tool, path, name, input, [SCOPE]: scope } = matcher;
  const kind = parseOperationKind(tool);
  if (!kind && tool != null && !call.isTool(tool)) return [];
  const fields = [...Object.entries(input ?? {}), ...Object.entries(where ?? {})];
  return call.operations.map((operation) => toScriptedOperation(operation, scope))
    .filter(({ kinds, values }) => {
      const matchesValue = (field: string, predicate: FieldPredicate): boolean =>
        (values[field] ?? []).some((value) =>
          field === "path" && scope ? matchesPath(predicate, value, scope) : matchesPredicate(predicate, value)
        );
      return (!kind || kinds.includes(kind)) && (name == null || matchesValue("name", name)) &&
        (path == null ||
          values.path !== undefined &&
            matchesPath(path, values.path[0], scope ?? getDefaultScope(path, values.path[0]))) &&
        fields.every(([key, predicate]) => {
          const field = findNeutralField(kinds, key);
          return field && matchesValue(field, predicate) || field !== "path" && call.matchesField(key, predicate);
        });
    });
}

/** Converts an edit that performs a scripted write to a write. It stays an edit too if a scripted edit looks the same. */
function toScriptedOperation(operation: Operation, scope?: MatchScope): Operation {
  const { kinds, values } = operation;
  if (kinds[0] !== "edit" || !scope?.scriptedCalls) return operation;
  const setsText = (path: string, text: string): boolean =>
    values.new?.includes(text) && matchesPath(path, values.path[0], scope);
  if (!scope.scriptedCalls.some(({ write }) => write && setsText(write.path, write.content))) return operation;
  const isEdit = scope.scriptedCalls.some(({ edit }) => edit && setsText(edit.path, edit.new));
  return { ...toWrite(operation), kinds: isEdit ? ["write", "edit"] : ["write"] };
}

/** The scope for a `MockSet` with no workspace. Throws an `InputError` if the comparison depends on the workspace. */
function getDefaultScope(predicate: FieldPredicate, path: string): MatchScope {
  const expected = toForms(predicate).equals;
  if (isRootedPath(path) === isRootedPath(expected ?? "")) return { workspace: "/\0" };
  throw new InputError({
    code: "missing_option",
    message: `Cannot compare match.path with ${JSON.stringify(path)}: give MockSet the option workspace`,
  });
}

/** Partitions the criteria of `matcher` by whether `call` satisfies them. */
export function explainMatch(matcher: Matcher, call: MatchTarget): { matched: string[]; unmatched: string[] } {
  const { input, ...rest } = { ...call.from && { from: "tool" }, ...matcher };
  const criteria: [string, Matcher][] = [
    ...Object.entries(rest).filter(([, value]) => value != null).map((
      [key, value],
    ): [string, Matcher] => [key, { [key]: value }]),
    ...Object.entries(input ?? {}).map((
      [key, value],
    ): [string, Matcher] => [`input.${key}`, { input: { [key]: value } }]),
  ];
  const listLabels = (expected: boolean): string[] =>
    criteria.filter(([, part]) =>
      matchesCall({ program: call.program, from: call.from, [SCOPE]: matcher[SCOPE], ...part }, call) === expected
    )
      .map(([label]) => label);
  return { matched: listLabels(true), unmatched: listLabels(false) };
}

function toAsciiLowerCase(text: string): string {
  return /[^ -~]/.test(text) ? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : text.toLowerCase();
}

/** Creates the target for a program invocation. `program` may be a path. */
export function createProgramTarget(program: string, args: readonly string[], from?: "hook"): MatchTarget {
  return new MatchTarget({
    tool: null,
    program: program.slice(program.lastIndexOf("/") + 1),
    from,
    input: { args: args.join(" ") },
  });
}
