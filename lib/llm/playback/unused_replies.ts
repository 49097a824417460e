import { truncate } from "../../util/text.ts";
import { type EntryPath, formatEntry, listEntries } from "../playbook/entry.ts";
import type { Playbook } from "../playbook/playbook.ts";

/** Returns a message that names the required replies whose labels are not in `used`, if there are any. */
export function findUnusedReplies(playbook: Playbook, used: ReadonlySet<string | null>): string[] {
  const isUsed = (entry: EntryPath): boolean => used.has(formatEntry(entry));
  const unused = [
    // Parallel calls skip entries of `turns`, so only its last entry is required.
    ...listEntries(playbook).slice(playbook.turns ? -1 : 0),
    // A rule need not match, but once one of its replies is used, all are required.
    ...(playbook.match ?? []).map((_, rule) => listEntries(playbook, rule)).filter((list) => list.some(isUsed)).flat(),
  ].filter((entry) => !isUsed(entry));
  return unused.length > 0 ? [formatUnusedEntries(unused)] : [];
}

/** Formats the message for `entries` that were never delivered. */
export function formatUnusedEntries(entries: readonly EntryPath[]): string {
  return `scripted replies went unused: ${truncate(entries.map(formatEntry).join(", "), 300)}`;
}
