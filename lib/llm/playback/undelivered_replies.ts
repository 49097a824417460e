import { type Entry, formatEntry, listAllEntries } from "../playbook/entry.ts";
import type { MatchRule } from "../playbook/playbook.ts";
import type { PlaybackState } from "./playback_state.ts";
import { findUnusedReplies, formatUnusedEntries } from "./unused_replies.ts";

/** Returns the messages that `verify` reports for replies that were not delivered. */
export function findUndeliveredReplies(
  { playbook, deliveryCounts, faultCounts, isRecording }: PlaybackState,
): string[] {
  const entries = new Map(listAllEntries(playbook).map((entry) => [formatEntry(entry), entry]));
  const delivered = new Set([...deliveryCounts].flatMap(([label, count]) => count > 0 ? label : []));
  const unused = findUnusedReplies(playbook, delivered);
  const repeated = [...deliveryCounts].find(([label, count]) => count > 1 && entries.get(label)?.list === "replies");
  const cause = repeated && `${repeated[0]} was sent ${repeated[1]} times, since the transcripts did not hold it: ` +
      "for calls that share no transcript, use sequence";
  if (unused.length > 0) return [[...unused, ...cause ? [cause] : []].join(". ")];

  const ruleEntries = [...entries].filter(([, { rule }]) => rule !== undefined);
  // A recording may have the same reply under two rules.
  const deliveredReplies = new Set(
    ruleEntries.flatMap(([label, entry]) => isRecording && delivered.has(label) ? serializeReply(entry) : []),
  );
  const missing = ruleEntries.filter(([label, entry]) =>
    !delivered.has(label) && (faultCounts.has(label) || isRecording && !deliveredReplies.has(serializeReply(entry)))
  );
  return missing.length > 0 ? [formatUnusedEntries(missing.map(([, entry]) => entry))] : [];
}

/** Serializes a reply without the conditions on its request. */
function serializeReply({ turn }: Entry): string {
  return JSON.stringify({ ...turn, asked: undefined, when: undefined, when_contains: undefined } satisfies MatchRule);
}
