import { asObject } from "../../json/coerce.ts";
import { describePredicate, matchesPredicate } from "../../matching/predicate.ts";
import { formatCount, quote } from "../../util/text.ts";
import type { Conversation, Progress } from "../conversation/conversation.ts";
import type { RequestFields } from "../conversation/request_fields.ts";
import { describeDifference, matchesMasked } from "../conversation/volatile_text.ts";
import type { ConversationPosition } from "../conversation/position.ts";
import { PlaybookMiss } from "../conversation/reply.ts";
import { type Entry, formatEntry } from "../playbook/entry.ts";
import {
  type Condition,
  type Conditions,
  type MatchRule,
  TEXT_CONDITIONS,
  type TextCondition,
} from "../playbook/playbook.ts";
import type { PlaybackState } from "./playback_state.ts";

/** The request data that turn selection reads. */
export interface RequestContext {
  fields: RequestFields;
  /** The request as parsed. `fields` may also include the history restored from `previous_response_id`. */
  conversation: Conversation;
  progress: Progress;
  /** The request body as text. */
  rawBody: string;
  position?: ConversationPosition;
}

/** The turn selected for a request. */
export interface Choice extends Entry {
  /** The label from `formatEntry`, or null for a reply that is not in the playbook. */
  entry: string | null;
}

const MAX_EXPLAINED_RULES = 100;

/**
 * Selects the turn for a request, or throws a `PlaybookMiss` that lists what was tried. An aside skips the rules in
 * `state.conversationRules`, unless they have `when.aside`.
 */
export function chooseTurn(state: PlaybackState, context: RequestContext): Choice {
  const { playbook, conversationRules } = state;
  const { match = [], turns } = playbook;
  const { progress, position, position: { aside, unscriptedReason, fallback = aside?.turn } = {} } = context;
  const isEligible = (rule: MatchRule, i: number): boolean =>
    !aside || rule.when?.aside !== undefined ||
    !conversationRules.has(i) && (aside.kind === "hook" || !hasToolCalls(rule));
  const ruleIndex = match.findIndex((rule, i) =>
    findFailedCondition(rule, context) === undefined && isEligible(rule, i)
  );
  const rule = ruleIndex >= 0 ? ruleIndex : undefined;
  const { replies, sequence } = match[ruleIndex] ?? playbook;
  const entries = replies ?? sequence;
  if (ruleIndex >= 0 && !entries) return { turn: match[ruleIndex], entry: formatEntry({ rule }), rule };
  if (ruleIndex < 0 && fallback) return { turn: fallback, entry: null };
  const isScripted = ruleIndex >= 0 || !unscriptedReason;
  const list = sequence ? "sequence" : "replies";
  const index = sequence
    ? state.peekSequence(rule)
    : position || !replies
    ? progress.replies
    : state.findReplyIndex(rule, replies, context.conversation, progress);
  if (isScripted && entries?.[index]) {
    return { turn: entries[index], entry: formatEntry({ rule, list, index }), rule, list, index };
  }
  if (isScripted && !entries && turns?.length) {
    const i = Math.min(progress.toolResults, turns.length - 1);
    return { turn: turns[i], entry: formatEntry({ list: "turns", index: i }) };
  }

  const failed = ruleIndex >= 0 ? match.slice(0, ruleIndex) : match;
  const tried = failed.slice(0, MAX_EXPLAINED_RULES).map((rule, i) =>
    `${formatEntry({ rule: i })}: ${describeFailedCondition(rule, context)}`
  );
  if (failed.length > MAX_EXPLAINED_RULES) {
    tried.push(`… and ${formatCount(failed.length - MAX_EXPLAINED_RULES, "more rule")}`);
  }
  tried.push(
    !isScripted
      ? `replies: ${unscriptedReason}`
      : entries
      ? `${formatEntry({ rule, list })}: has ${formatCount(entries.length, "entry", "entries")}, ` +
        `and this request needs ${formatEntry({ rule, list, index })}`
      : "there are no replies or turns to fall back on",
  );
  const code = isScripted && entries ? `${rule === undefined ? "" : "rule_"}${list}_exhausted` : "no_matching_rule";
  throw new PlaybookMiss(tried.join("\n"), code);
}

/** Summarizes a request for the `arrived:` line of a miss. */
export function describeRequest({ fields, progress }: RequestContext): string {
  const [user] = fields.last_user;
  const [result] = fields.last_tool_result;
  const last = user !== undefined
    ? `the user's ${quote(user.length > 200 ? "…" + user.slice(-199) : user, 200)}`
    : result !== undefined
    ? `the tool result ${quote(result, 200)}`
    : "neither a user message nor a tool result";
  const counts = [
    formatCount(fields.has_tool.length, "tool"),
    formatCount(progress.replies, "model reply", "model replies"),
    formatCount(progress.toolResults, "tool result"),
  ];
  return `model ${quote(fields.model[0])}, ${counts.join(", ")}, ending in ${last}`;
}

/** Returns the first condition in `when` that a request fails. Recording uses it too, so that replay agrees. */
export function findFailedWhenCondition(
  when: Conditions,
  fields: Readonly<Record<TextCondition, string[]>>,
  replies: number,
): keyof Conditions | undefined {
  if (when.after_replies !== undefined && when.after_replies !== replies) return "after_replies";
  for (const name of TEXT_CONDITIONS) {
    const predicate = when[name];
    if (predicate !== undefined && !fields[name].some((text) => matchesCondition(predicate, text))) return name;
  }
}

function matchesCondition(condition: Condition, text: string): boolean {
  return matchesPredicate(condition, text) &&
    (typeof condition === "string" || !condition.like || matchesMasked(condition.like, text));
}

/** Whether any reply of `rule` has a tool call. */
export function hasToolCalls(rule: MatchRule): boolean {
  return [rule, ...rule.replies ?? rule.sequence ?? []].some(({ tool_calls }) => tool_calls?.length);
}

function findFailedCondition(
  { when, when_contains }: MatchRule,
  { fields, progress, rawBody }: RequestContext,
): keyof Conditions | "when_contains" | undefined {
  const failed = when && findFailedWhenCondition(when, fields, progress.replies);
  if (failed) return failed;
  if (when_contains !== undefined && !rawBody.includes(when_contains)) return "when_contains";
}

function describeFailedCondition(rule: MatchRule, context: RequestContext): string {
  const name = findFailedCondition(rule, context)!;
  if (name === "when_contains") return `when_contains ${quote(rule.when_contains!)} is not in the request body`;
  if (name === "after_replies") {
    return `after_replies is ${rule.when![name]}, but the transcript holds ${context.progress.replies}`;
  }
  const texts = context.fields[name];
  const { like } = asObject(rule.when![name]);
  if (typeof like === "string" && texts.length > 0) {
    return `${name} differs: ${describeDifference(like, texts.at(-1)!)}`;
  }
  const absent = name === "last_user" ? "the user did not speak last" : "the request has none";
  const actual = texts.length === 0 ? absent : `got ${texts.slice(-5).map((text) => quote(text)).join(", ")}`;
  return `${name} ${describePredicate(rule.when![name]!)} failed: ${actual}`;
}
