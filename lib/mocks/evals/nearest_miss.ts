import { truncate } from "../../util/text.ts";
import type { MockCall, MockMatch } from "../engine/declarations.ts";
import { explainMatch, MatchTarget } from "../engine/matcher.ts";
import { describeCall } from "./describe_records.ts";

const MAX_COMPARED_CALLS = 1000;

/** Finds the call that is closest to matching, among the first `MAX_COMPARED_CALLS`. */
export class NearestMiss {
  readonly #words: string[];
  #best?: { record: MockCall; matched: string[]; unmatched: string[]; score: number };
  #comparedCount = 0;

  constructor(readonly name: string, readonly match: MockMatch) {
    this.#words = JSON.stringify(Object.values(match)).replace(/\\\\\w/g, " ").match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  }

  add(record: MockCall): void {
    if (
      (record.program === undefined) !== (this.match.program === undefined) ||
      this.#comparedCount++ >= MAX_COMPARED_CALLS
    ) {
      return;
    }
    const target = new MatchTarget(record);
    const { matched, unmatched } = explainMatch(this.match, target);
    // Ranks by matched criteria, then by the number of words shared with the matcher.
    const sharedWordCount = this.#words.filter((word) => target.json.includes(word)).length;
    const score = matched.length + sharedWordCount / (this.#words.length + 1);
    if (!this.#best || score > this.#best.score) this.#best = { record, matched, unmatched, score };
  }

  /** Describes that call and the criteria that it failed. */
  describe(): string | undefined {
    if (!this.#best) return undefined;
    const { record, matched, unmatched } = this.#best;
    const outcome = unmatched.length === 0
      ? record.mock === null
        ? "it matched, but the hook let the call through"
        : `it matched, but \`${record.mock}\` comes first and won`
      : matched.length > 0
      ? `${matched.join(" and ")} matched, ${unmatched.join(" and ")} did not`
      : `${unmatched.join(" and ")} did not match`;
    return `\`${this.name}\`: ${outcome}, for ${truncate(describeCall(record), 200)}`;
  }
}
