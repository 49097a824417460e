import { ASIDE_KINDS } from "../../core/aside_kinds.ts";
import { toJson } from "../../json/to_json.ts";
import { REDACTED } from "../../util/redacted.ts";
import { MASK, maskTimes, maskVolatileText, matchesMasked } from "../conversation/volatile_text.ts";
import type { Condition, Conditions, MatchRule, Playbook, TextCondition, Turn } from "../playbook/playbook.ts";
import { findFailedWhenCondition } from "../playback/choose_turn.ts";

/** One recorded reply, with the fields of its request. */
export interface RecordedReply {
  fields: Record<TextCondition, string[]>;
  /** The number of model replies before it in its conversation. */
  index: number;
  turn: Turn;
  /** The serialized turn without `usage`. Replies that are equal in it do not conflict. */
  signature: string;
  /** The request's `previous_response_id`, if that response predates the recording. */
  previousResponseId?: string;
}

/** The conditions that can distinguish requests with the same prompt, the most stable and readable first. */
const DISCRIMINATORS = [
  "has_tool",
  "system",
  "last_user",
  "last_tool_result",
  "any_message",
  "model",
  "setting",
] as const;

/** Dates, times and ids, which the next run is unlikely to repeat. */
const VOLATILE = /\d{4}|\d:\d\d|\d\.\d{3}|(?=[a-f]*\d)[\da-f]{6}/;
/** Up to 120 characters of a line. A placeholder counts as one, since a partial placeholder would not resolve. */
const LINE = /(?:\{\{understudy\.[^{}]+\}\}|\P{Cc}){1,120}/gu;
const MAX_EXACT_LENGTH = 200;
const MAX_PAIRED_CANDIDATES = 40;

/** Builds a playbook that gives each recorded request its reply. Indistinguishable requests get a `sequence`. */
export function toPlaybook(recordedReplies: readonly RecordedReply[]): Playbook {
  const filterByAside = (kind?: string): RecordedReply[] =>
    recordedReplies.filter(({ fields, previousResponseId }) => fields.aside[0] === kind && !previousResponseId);
  const asides = ASIDE_KINDS.flatMap((aside) => createRules(filterByAside(aside), { aside }));
  const byPrompt = groupBy(filterByAside(undefined), ({ fields }) => fields.prompt.map(maskVolatileText).at(0));
  const prompts = [...byPrompt.keys()].filter((prompt) => prompt !== undefined)
    .sort((a, b) => byPrompt.get(b)!.length - byPrompt.get(a)!.length || compareStrings(a, b));
  // Replies need no `prompt` condition if they have no prompt, or if the recording has only one.
  const unconditional = byPrompt.size === 1 ? filterByAside(undefined) : byPrompt.get(undefined) ?? [];
  const rules = (byPrompt.size === 1 ? [] : prompts).flatMap((maskedPrompt) => {
    const [prompt] = byPrompt.get(maskedPrompt)![0].fields.prompt;
    const isInOtherPrompt = (line: string): boolean =>
      prompts.some((other) => other !== maskedPrompt && other.includes(line));
    const line = prompt.length > MAX_EXACT_LENGTH
      ? listStableLines(prompt).find((line) => !isInOtherPrompt(line))
      : undefined;
    return createRules(byPrompt.get(maskedPrompt)!, {
      prompt: line === undefined ? createExactCondition(prompt) : { contains: line },
    });
  }).concat(createRules(unconditional, {}));
  const last = rules.at(-1);
  const { replies, sequence } = last && Object.keys(last.when!).length === 0 ? rules.pop()! : {} as MatchRule;
  // A request that continues an unrecorded response is matched by that id, and later requests by their prompt.
  const continued = [...groupBy(recordedReplies, ({ previousResponseId }) => previousResponseId)]
    .flatMap((
      [when_contains, items],
    ) => when_contains ? { when_contains, ...toSequence(items) } : []);
  const match = [...continued, ...asides, ...rules];
  return { ...match.length > 0 && { match }, ...replies && { replies }, ...sequence && { sequence } };
}

function groupBy<K>(items: readonly RecordedReply[], keyOf: (item: RecordedReply) => K): Map<K, RecordedReply[]> {
  const groups = new Map<K, RecordedReply[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

/** Creates an equality condition for `text`, or a `like` condition if it has volatile or redacted parts. */
function createExactCondition(text: string): Condition {
  return maskVolatileText(text) === text && !text.includes(REDACTED) ? text : { like: text };
}

function toSequence(items: readonly RecordedReply[]): MatchRule {
  return items.length === 1 ? items[0].turn : { sequence: items.map(({ turn }) => turn) };
}

/** Repeatedly moves the replies that one condition selects into a rule, until the remaining replies do not conflict. */
function createRules(recorded: readonly RecordedReply[], base: Conditions): MatchRule[] {
  // The main conversation has the most tools. It sorts last, so that it becomes the unconditional list.
  let remaining = recorded.toSorted((a, b) =>
    a.index - b.index || a.fields.has_tool.length - b.fields.has_tool.length ||
    compareStrings(JSON.stringify(a.turn), JSON.stringify(b.turn))
  );
  const rules: MatchRule[] = [];
  for (let conflicting: RecordedReply[]; (conflicting = findConflicts(remaining)).length > 0;) {
    const when = findDiscriminator(conflicting, remaining);
    const selected = new Set(when ? remaining.filter((item) => matchesConditions(item, when)) : conflicting);
    if (when) rules.push(...createListRules([...selected], { ...base, ...when }));
    else {
      // The next run may repeat the ids in another order, so match on them first. Otherwise only order can decide.
      const byId = createIdRules(conflicting, recorded, base);
      const existingConditions = new Set(rules.map(({ when }) => toJson(when)));
      rules.push(...byId.filter(({ when }) => !existingConditions.has(toJson(when))));
      // The conflicting replies may belong to several distinct requests, each of which was repeated.
      const split = conflicting.flatMap(listCandidateConditions).find((candidate) =>
        conflicting.some((other) => !matchesConditions(other, candidate))
      );
      if (split) { for (const item of conflicting) if (!matchesConditions(item, split)) selected.delete(item); }
      const inner = recorded.filter((item) => selected.has(item));
      const step = {
        ...base,
        ...split,
        ...selected.size < remaining.length || conflicting[0].index > 0 || byId.length > 0
          ? { after_replies: conflicting[0].index }
          : {},
      };
      rules.push(
        ...split && !Object.keys(split).some((name) => name in base)
          ? createRules(inner, step)
          : [{ when: step, ...toSequence(inner) }],
      );
    }
    remaining = remaining.filter((item) => !selected.has(item));
  }
  return [...rules, ...createListRules(remaining, base)];
}

/** Returns the replies at the first `index` that has differing replies. `recorded` must be sorted by `index`. */
function findConflicts(recorded: readonly RecordedReply[]): RecordedReply[] {
  const conflict = recorded.find((item, i) =>
    recorded[i - 1]?.index === item.index && recorded[i - 1].signature !== item.signature
  );
  return conflict ? recorded.filter(({ index }) => index === conflict.index) : [];
}

/** Creates rules for the `conflicting` replies that an id or a date distinguishes. */
function createIdRules(
  conflicting: readonly RecordedReply[],
  recordedReplies: readonly RecordedReply[],
  base: Conditions,
): MatchRule[] {
  const found = new Map<string, MatchRule[]>();
  for (const item of conflicting) {
    for (const when of listIdConditions(item)) {
      const group = recordedReplies.filter((other) => matchesConditions(other, when)).sort((a, b) => a.index - b.index);
      if (findConflicts(group).length > 0) continue;
      found.set(toJson(when), createListRules(group, { ...base, ...when }));
      break;
    }
  }
  return [...found.values()].flat();
}

/** Lists conditions on the ids and dates in a reply's request. */
function listIdConditions({ fields }: RecordedReply): Conditions[] {
  return (["prompt", "last_user", "last_tool_result", "any_message"] as const).flatMap((name) =>
    fields[name].filter((text) => maskVolatileText(text) !== maskTimes(text)).flatMap((text) =>
      listStableLines(text, maskTimes)
    )
      .filter((line) => maskVolatileText(line) !== line).map((contains) => ({ [name]: { contains } }))
  );
}

/** Finds conditions that match one of `conflicting`, and do not match two replies that conflict. */
function findDiscriminator(
  conflicting: readonly RecordedReply[],
  recordedReplies: readonly RecordedReply[],
): Conditions | undefined {
  const after_replies = conflicting[0].index;
  const resolvesConflicts = (when: Conditions): boolean =>
    findConflicts(recordedReplies.filter((item) => matchesConditions(item, when))).length === 0;
  for (const paired of [false, true]) {
    for (const item of conflicting) {
      const candidates = listCandidateConditions(item).filter((when) =>
        conflicting.some((other) => !matchesConditions(other, when))
      );
      const attempts = paired
        ? candidates.slice(0, MAX_PAIRED_CANDIDATES).flatMap((a) =>
          candidates.slice(0, MAX_PAIRED_CANDIDATES).map((b) => ({ ...a, ...b }))
        )
        : candidates;
      for (const when of attempts) {
        if (resolvesConflicts(when)) return when;
        if (resolvesConflicts({ ...when, after_replies })) return { ...when, after_replies };
      }
    }
  }
}

/** Lists conditions that match a reply's request, the most stable first. They contain no time, date or id. */
function listCandidateConditions({ fields }: RecordedReply): Conditions[] {
  const candidates = DISCRIMINATORS.flatMap((name) =>
    fields[name].flatMap((text): [TextCondition, Condition, number][] => {
      const isLine = text.length <= MAX_EXACT_LENGTH && !text.includes("\n");
      const getRank = (part: string): number =>
        name === "setting" ? 2 : Number(name !== "model" && VOLATILE.test(part));
      const stable: [Condition, number][] = [
        ...(isLine ? [] : listStableLines(text)).map((
          line,
        ): [Condition, number] => [{ contains: line }, getRank(line)]),
        [
          name === "model" || name === "setting" ? text : createExactCondition(text),
          isLine ? getRank(maskVolatileText(text)) : 2,
        ],
      ];
      return stable.map(([condition, rank]) => [name, condition, rank]);
    })
  );
  return candidates.sort((a, b) => a[2] - b[2]).map(([name, predicate]) => ({ [name]: predicate }));
}

/**
 * Splits `text` at line breaks and at what `mask` removes, into pieces that match `LINE`. Volatile pieces come last.
 */
function listStableLines(text: string, mask = maskVolatileText): string[] {
  const lines = mask(text).replaceAll(MASK, "\n").match(LINE)?.map((line) => line.trim())
    .filter((line) => /[\p{L}\p{N}]/u.test(line) && !line.includes(REDACTED)) ?? [];
  return [...lines.filter((line) => !VOLATILE.test(line)), ...lines.filter((line) => VOLATILE.test(line))];
}

function matchesConditions({ fields, index }: RecordedReply, when: Conditions): boolean {
  return findFailedWhenCondition(when, fields, index) === undefined;
}

/** Creates rules for replies that do not conflict: a list for the indexes from 0, and a rule for each after a gap. */
function createListRules(recorded: readonly RecordedReply[], when: Conditions): MatchRule[] {
  const steps = [...groupBy(recorded, ({ index }) => index).values()].map((group) => {
    // The same reply may have answered different user messages. Then `asked` is omitted.
    const { asked, ...turn } = group[0].turn;
    const hasSamePrompt = group.every((item) => matchesMasked(asked ?? "", item.turn.asked ?? ""));
    return { index: group[0].index, turn: hasSamePrompt && !isImpliedByPrompt(asked, when) ? group[0].turn : turn };
  });
  const list = when.after_replies === undefined ? steps.filter((item, i) => item.index === i) : [];
  return [
    ...steps.slice(list.length).map(({ index, turn }) => ({ when: { ...when, after_replies: index }, ...turn })),
    ...list.length > 0 ? [{ when, replies: list.map(({ turn }) => turn) }] : [],
  ];
}

/** Whether the rule's `prompt` condition makes `asked` redundant. */
function isImpliedByPrompt(asked: string | undefined, { prompt }: Conditions): boolean {
  return asked !== undefined && prompt !== undefined && asked === (typeof prompt === "string" ? prompt : prompt.like);
}

function compareStrings(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
