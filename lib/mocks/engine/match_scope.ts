import type { PortableCall } from "../../core/portable_call.ts";
import type { PathRoots } from "../../matching/path_predicate.ts";
import type { MockDecl, MockMatch } from "./declarations.ts";

/** What a matcher needs to know about the session whose calls it tests. */
export interface MatchScope extends PathRoots {
  /** The scripted calls, if the agent may perform a write with its edit tool. */
  scriptedCalls?: readonly PortableCall[];
}

/** The key of a matcher's scope. A symbol keeps it out of the declaration's JSON. */
export const SCOPE: unique symbol = Symbol("scope");

/** A `MockMatch` that `bindScope` may have returned. */
export interface ScopedMatch extends MockMatch {
  [SCOPE]?: MatchScope;
}

/** Copies `decls`, whose placeholders are resolved, so that their matchers resolve paths in `scope`. */
export function bindScope(decls: readonly MockDecl[], scope: MatchScope): MockDecl[] {
  return decls.map((decl) => ({ ...decl, match: { ...decl.match, [SCOPE]: scope } }));
}
