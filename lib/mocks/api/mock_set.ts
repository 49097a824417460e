import { InputError } from "../../core/input_error.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { resolvePlaceholders, WORKSPACE_PLACEHOLDER } from "../../config/placeholders.ts";
import { assertValidData, validate, type ValidationIssue } from "../../config/schema/validate.ts";
import { findNearest } from "../../util/suggest.ts";
import { formatCount, quote } from "../../util/text.ts";
import { compileRules } from "../formats/compile_rules.ts";
import { callDeclarationsSchema } from "../formats/declaration_schema.ts";
import type { Ruleset } from "../formats/ruleset.ts";
import { readStubs } from "../formats/stub_files.ts";
import {
  createInterceptions,
  type MockCall,
  type MockDecl,
  type NamedMocks,
  nameMocks,
} from "../engine/declarations.ts";
import { bindScope } from "../engine/match_scope.ts";
import { matchesCall, MatchTarget } from "../engine/matcher.ts";

/** What a provider must do for one turn: enforce `rules`, if any, and record every call. */
export interface MockPlan {
  /** Null when there are only spies. */
  rules: Ruleset | null;
}

/**
 * Shared declarations followed by a case's own, validated as a whole.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { MockSet } from "@understudy/understudy";
 *
 * const set = new MockSet([{ name: "git", match: { contains: "git" } }], [
 *   { name: "push", match: { contains: "git push" }, stub: "done" },
 * ]);
 * const calls = set.resolve([{ tool: "Bash", input: { command: "git push" }, action: "stub", rule: 0, mock: null }]);
 * assert.equal(calls[0].mock, "push");
 * assert.equal(set.recordsFor("git", calls).length, 1);
 * ```
 */
export class MockSet {
  /** Every declaration, shared ones first. */
  readonly decls: readonly MockDecl[];
  /** The name of each declaration. */
  readonly names: readonly string[];
  /** The mock's name for each rule index. */
  readonly ruleNames: readonly string[];
  /** Whether there is any declaration, or `spy` was asked for. */
  readonly active: boolean;

  /**
   * @param options `workspace` replaces `{{understudy.workspace}}`, and is the base of relative paths. `home` is the
   * directory that `~` stands for. `readFile`, such as Node's `readFileSync`, reads each stub's `file`.
   * @throws {InputError} With every issue in the declarations.
   */
  constructor(
    shared: readonly MockDecl[] = [],
    own: readonly MockDecl[] = [],
    options: { spy?: boolean; workspace?: string; home?: string; readFile?: (path: string) => Uint8Array | string } =
      {},
  ) {
    const decls = validate(callDeclarationsSchema, Array.isArray(shared) ? shared.concat(own) : shared);
    if (options.workspace === undefined && collectStrings(decls).some((text) => text.includes(WORKSPACE_PLACEHOLDER))) {
      throw new InputError({
        code: "missing_option",
        message: `Cannot fill in ${WORKSPACE_PLACEHOLDER}: give MockSet the option workspace`,
      });
    }
    const resolved = options.workspace === undefined ? decls : resolvePlaceholders(decls, options.workspace);
    const issues: ValidationIssue[] = [];
    const loaded = readStubs(resolved, options.readFile ?? throwMissingReadFile, [], issues);
    const { workspace, home } = options;
    this.decls = workspace === undefined ? loaded : bindScope(loaded, { workspace, home });
    assertValidData(resolved, issues);
    ({ names: this.names, ruleNames: this.ruleNames } = nameMocks(this.decls));
    this.active = this.decls.length > 0 || options.spy === true;
  }

  /** The compiled rules, or null if there is no mock. Throws if a stub is a sequence. */
  get rules(): Ruleset | null {
    return compileRules(this.decls);
  }

  /** The plan, or `undefined` when the set is inactive. */
  get plan(): MockPlan | undefined {
    return this.active ? { rules: this.rules } : undefined;
  }

  /** Sets each record's `mock` from its `rule`. Throws for a record that these mocks cannot have produced. */
  resolve(records: readonly MockCall[]): MockCall[] {
    return records.map(createResolver(this));
  }

  /** The calls that the mock `name` intercepted, or that the spy `name` matches. Throws for an unknown name. */
  recordsFor(name: string, records: readonly MockCall[]): MockCall[] {
    return records.filter(createRecordFilter(this, name));
  }
}

function throwMissingReadFile(): never {
  throw new Error("cannot be read: give MockSet the option readFile");
}

/** `MockSet.resolve` for one record and its index. */
export function createResolver({ decls, ruleNames }: NamedMocks): (record: MockCall, index: number) => MockCall {
  const kinds = createInterceptions(decls).map(({ actions }) => actions[0].kind);
  return (record, i) => {
    const { rule, action } = record;
    // A stub or rewrite that cannot be applied is recorded as a deny.
    if (rule != null && kinds[rule] !== action && !(kinds[rule] && action === "deny")) {
      const actual = kinds[rule] ? `that rule is a ${kinds[rule]}` : `the set has ${formatCount(kinds.length, "mock")}`;
      const reason = `it was a ${action} by rule ${rule}, but ${actual}`;
      throw new InputError({
        code: "mismatched_record",
        message: `Cannot resolve call ${i + 1}: ${reason}: use the mocks that the hook had`,
      });
    }
    return { ...record, mock: rule == null ? null : ruleNames[rule] };
  };
}

/** `MockSet.recordsFor` as a predicate on one record. */
export function createRecordFilter(
  { decls, names, ruleNames }: NamedMocks,
  name: string,
): (record: MockCall) => boolean {
  const decl = decls[names.indexOf(name)];
  if (!decl) throw new InputError({ code: "unknown_mock", message: describeUnknownMock(name, names) });
  const rule = ruleNames.indexOf(name);
  return (record) => rule >= 0 ? record.rule === rule : matchesCall(decl.match, new MatchTarget(record));
}

/** Formats the error for an unknown mock `name`, with the declared `names`. */
export function describeUnknownMock(name: string, names: readonly string[]): string {
  const suggestion = findNearest(name, names);
  const declared = names.length > 0 ? `declared: ${names.join(", ")}` : "none is declared";
  return `unknown mock ${quote(name)}${suggestion ? `: did you mean ${quote(suggestion)}?` : ""} (${declared})`;
}
