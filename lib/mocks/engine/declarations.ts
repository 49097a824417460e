import type { FieldPredicate } from "../../matching/predicate.ts";
import type { Interception } from "./interceptor.ts";
import { type StubAction, type StubSpec, toStubAction } from "./stub.ts";

/** The calls that a declaration matches. At least one key is required, and every given key must match. */
export interface MockMatch {
  /** A program that the agent's commands start. Requires `understudy run`, and allows only `args` and `from`. */
  program?: string;
  /** A predicate on that program's arguments, joined by spaces. */
  args?: FieldPredicate;
  /** What starts that program: one of the agent's tools, which is the default, or a hook of the set-up. */
  from?: "tool" | "hook";
  /**
   * The tool's name, ignoring ASCII case. `bash`, `read`, `write`, `edit`, `skill` and `subagent` stand for any agent's
   * tool of that kind, and `SERVER.TOOL` for an MCP tool.
   */
  tool?: string;
  /** A predicate on the path of the file that the call reads, writes or edits. */
  path?: FieldPredicate;
  /** A predicate on the name of the skill or subagent. */
  name?: FieldPredicate;
  /** Text that occurs in the call's JSON, or in one of its input's strings. */
  contains?: string;
  /** An unanchored regex on the same. */
  pattern?: string;
  /** Predicates on fields of the input, each of which must exist. */
  input?: Record<string, FieldPredicate>;
}

/** The message that the model receives for a denied call. */
export type DenySpec = string | { message: string };

/**
 * A mock if it has one of `stub`, `deny` and `rewrite`, and a spy if it has none.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type MockDecl, MockSet } from "@understudy/understudy";
 *
 * const mocks: MockDecl[] = [
 *   { name: "push", match: { contains: "git push" }, stub: { output: "rejected", exit_code: 1 } },
 *   { match: { tool: "read" } },
 * ];
 * assert.deepEqual(new MockSet(mocks).names, ["push", "spy_1"]);
 * ```
 */
export interface MockDecl {
  /** Must be unique. The default is `mock_<i>` or `spy_<i>`, where `i` is the index in the whole set. */
  name?: string;
  /** The calls that it matches. */
  match: MockMatch;
  /** A list gives the nth call the nth item and repeats the last. */
  stub?: StubSpec | StubSpec[];
  /** Blocks the call. */
  deny?: DenySpec;
  /** Input fields to replace. */
  rewrite?: Record<string, unknown>;
}

/** The action applied to an intercepted call. */
export type AppliedAction =
  | StubAction
  | { kind: "deny"; message: string }
  | { kind: "rewrite"; input: Record<string, unknown>; message?: string };

/** One tool call that the agent attempted. */
export interface MockCall {
  /** Null if the event named none. */
  tool: string | null;
  /** The agent's own name for the tool, where `tool` is `SERVER.TOOL`. */
  native?: string;
  /** Set for a program invocation, whose `tool` is null and whose `input` has `args`. */
  program?: string;
  /** Set if a hook of the set-up started that program. */
  from?: "hook";
  /** As attempted, before any rewrite. */
  input: unknown;
  /** The action that was applied. */
  action: "allow" | AppliedAction["kind"];
  /** The index of the first matching rule. Spies have no rule and are not counted. */
  rule: number | null;
  /** The name of that rule's mock, after a `MockSet` has resolved the record. */
  mock: string | null;
}

/** The keys that make a declaration a mock. */
export const ACTIONS = ["stub", "deny", "rewrite"] as const;

/** Whether a declaration intercepts calls, and so is not a spy. */
export function isMock(decl: Partial<MockDecl>): boolean {
  return ACTIONS.some((action) => decl[action] != null);
}

/** A declaration's name, given its `index` in the whole set. */
export function getMockName(decl: Partial<MockDecl>, index: number): string {
  return decl.name ?? `${isMock(decl) ? "mock" : "spy"}_${index}`;
}

/** A mock's actions, one for each successive call. Only a stub sequence has more than one. */
export function getActions({ stub, deny, rewrite }: MockDecl): AppliedAction[] {
  if (deny != null) return [{ kind: "deny", message: typeof deny === "string" ? deny : deny.message }];
  if (stub == null) return rewrite == null ? [] : [{ kind: "rewrite", input: rewrite }];
  return [stub].flat().map(toStubAction);
}

/** Converts the mocks in valid `decls` to interceptions, omitting spies. */
export function createInterceptions(decls: readonly MockDecl[]): Interception[] {
  return decls.flatMap((decl, i) =>
    isMock(decl) ? { name: getMockName(decl, i), matcher: decl.match, actions: getActions(decl) } : []
  );
}

/** Valid declarations, with their names. A `MockSet` is one. */
export interface NamedMocks {
  decls: readonly MockDecl[];
  names: readonly string[];
  ruleNames: readonly string[];
}

/** Names declarations that are known to be valid. */
export function nameMocks(decls: readonly MockDecl[]): NamedMocks {
  const names = decls.map(getMockName);
  return { decls, names, ruleNames: names.filter((_, i) => isMock(decls[i])) };
}

/** The matcher of a declaration that is known to exist. */
export function getMatcher({ decls, names }: NamedMocks, name: string): MockMatch {
  return decls[names.indexOf(name)].match;
}

/** Replaces a blank deny message with a default: Codex runs a call that is denied without one. */
export function getDenyMessage(message = ""): string {
  return message.trim() ? message : "denied by understudy";
}
