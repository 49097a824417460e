import type { MatchRule, Playbook, Turn } from "./playbook.ts";

/** The path of a reply in a playbook. A rule that is itself the reply has no `list` or `index`. */
export interface EntryPath {
  /** The index in `match`. Absent for the top-level list. */
  rule?: number;
  list?: "replies" | "sequence" | "turns";
  /** The index in `list`. */
  index?: number;
}

/** A reply with its path. */
export interface Entry extends EntryPath {
  turn: Turn;
}

/** Formats a label such as `match[2].replies[0]`, or `match[2].replies` without `index`. Labels are never parsed. */
export function formatEntry({ rule, list, index }: EntryPath): string {
  const suffix = index === undefined ? list : `${list}[${index}]`;
  return rule === undefined ? suffix! : list ? `match[${rule}].${suffix}` : `match[${rule}]`;
}

/** Lists the replies of `match[rule]`, or without `rule` those of the top-level list. */
export function listEntries(playbook: Playbook, rule?: number): Entry[] {
  const owner: Pick<Playbook, "turns"> & Pick<MatchRule, "replies" | "sequence"> = rule === undefined
    ? playbook
    : playbook.match![rule];
  const list = owner.replies ? "replies" : owner.sequence ? "sequence" : "turns";
  return owner[list]?.map((turn, index) => ({ rule, list, index, turn })) ??
    (rule === undefined ? [] : [{ rule, turn: playbook.match![rule] }]);
}

/** Lists every reply: those of `match` in order, then those of the top-level list. */
export function listAllEntries(playbook: Playbook): Entry[] {
  return [...playbook.match?.keys() ?? [], undefined].flatMap((rule) => listEntries(playbook, rule));
}
