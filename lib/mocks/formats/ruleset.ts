import type { PredicateForms } from "../../matching/predicate.ts";
import type { Interception } from "../engine/interceptor.ts";

/** A field predicate as a ruleset writes it. */
export interface RulePredicate {
  /** The whole text. */
  equals?: string;
  /** A part of the text. */
  contains?: string;
  /** An unanchored regex. */
  regex?: string;
}

/** One rule of a ruleset. */
export interface Rule {
  /** All criteria must match. */
  match: {
    tool?: string;
    tool_regex?: string;
    event_contains?: string;
    event_regex?: string;
    input?: Record<string, RulePredicate>;
  };
  /** The action for a call that the rule matches. */
  action:
    | { stub: { output: string; exit_code?: number } }
    | { deny: { message: string } }
    | { rewrite: { input: Record<string, unknown>; message?: string } };
}

/** Mocks in oneharness's format. The first rule that matches is applied. */
export interface Ruleset {
  /** In order of precedence. */
  rules: Rule[];
}

/** Converts a rule to an `Interception`. */
export function toInterception({ match, action }: Rule): Interception {
  const fields = Object.entries(match.input ?? {})
    .map(([key, { regex, ...rest }]): [string, PredicateForms] => [key, { ...rest, pattern: regex }]);
  const { stub, deny, rewrite } = action as {
    [K in "stub" | "deny" | "rewrite"]?: Extract<Rule["action"], Record<K, unknown>>[K];
  };
  return {
    matcher: {
      literal: true,
      tool: match.tool,
      toolPattern: match.tool_regex,
      contains: match.event_contains,
      pattern: match.event_regex,
      input: Object.fromEntries(fields),
    },
    actions: [
      stub
        ? { kind: "stub", output: stub.output, exitCode: stub.exit_code ?? 0 }
        : deny
        ? { kind: "deny", ...deny }
        : { kind: "rewrite", ...rewrite! },
    ],
  };
}
