import { mergeObjects } from "../../json/exact_numbers.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import type { AppliedAction, MockCall } from "./declarations.ts";
import { SCOPE } from "./match_scope.ts";
import { findOperations, type Matcher, matchesCall, type MatchTarget } from "./matcher.ts";
import { toNativeRewrite } from "./rewrite.ts";

/** A compiled rule or mock. */
export interface Interception {
  /** Undefined for a rule. */
  name?: string;
  matcher: Matcher;
  /** The nth matching call gets the nth action. The last action repeats. */
  actions: AppliedAction[];
}

/** The decision for one call. */
export interface InterceptResult {
  record: MockCall;
  /** Absent if the call is allowed unchanged. */
  action?: AppliedAction;
  /** For a rewrite: the call's input with the new fields, unless that input is not a map. */
  rewritten?: JsonObject;
  /** Why the rewrite cannot be applied to this call. */
  rewriteError?: string;
}

/** Decides one call. */
export type Interceptor = (call: MatchTarget) => InterceptResult;

/** Returns how many earlier calls `rule` matched. Called once for each call, and only for a stub sequence. */
export type CallCounter = (rule: number) => number;

/** Creates the interceptor for the hook, `wrapTools` and `decide`. The first matching interception applies. */
export function createInterceptor(
  interceptions: readonly Interception[],
  countPreviousCalls = createCallCounter(),
): Interceptor {
  return (call) => {
    const { tool, input, program, from, native } = call;
    const attempt = program !== undefined
      ? { tool, program, ...from && { from }, input }
      : native
      ? { tool, native, input }
      : { tool, input };
    const rule = interceptions.findIndex(({ matcher }) => matchesCall(matcher, call));
    if (rule < 0) return { record: { ...attempt, action: "allow", rule: null, mock: null } };
    const { name = null, matcher, actions } = interceptions[rule];
    const action = actions[actions.length > 1 ? Math.min(countPreviousCalls(rule), actions.length - 1) : 0];
    const original = input ?? {};
    const record = { ...attempt, action: action.kind, rule, mock: name };
    if (action.kind !== "rewrite" || !isJsonObject(original)) return { record, action };
    const operations = matcher.literal ? [] : findOperations(matcher, call);
    const { fields, error } = toNativeRewrite(action.input, original, operations, matcher[SCOPE]);
    return {
      record,
      action: { ...action, input: fields },
      rewritten: mergeObjects(original, fields),
      rewriteError: error,
    };
  };
}

/** Creates an in-memory `CallCounter` that starts at 0. */
export function createCallCounter(): CallCounter {
  const counts: number[] = [];
  return (rule) => (counts[rule] = (counts[rule] ?? 0) + 1) - 1;
}
