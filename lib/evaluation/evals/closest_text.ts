import type { PredicateForms } from "../../matching/predicate.ts";
import { truncate } from "../../util/text.ts";

/** The fraction of the expected text's trigrams that an excerpt must contain. */
const MIN_SIMILARITY = 0.4;
/** An agent's stock prompt is long enough to resemble any short text by chance, so other texts get this bonus. */
const PREFERRED_BONUS = 0.15;
const CONTEXT_LENGTH = 40;
const MAX_QUERY_LENGTH = 200;

/** The excerpt of `texts` that is most similar to what a predicate searches for, if any is similar enough. */
export function findClosestText(
  { equals, contains, pattern }: PredicateForms,
  texts: readonly string[],
  preferred?: ReadonlySet<string>,
): string | undefined {
  const query = (equals ?? contains ?? stripRegexSyntax(pattern ?? "")).slice(0, MAX_QUERY_LENGTH);
  const trigrams = new Map(Array.from({ length: query.length - 2 }, (_, index) => [hashTrigram(query, index), index]));
  let best = { score: 0, text: "", end: 0 };
  for (const text of trigrams.size > 0 ? texts : []) {
    const { matchCount, end } = findBestWindow(text, trigrams, query.length);
    const score = matchCount / trigrams.size + (preferred?.has(text) ? PREFERRED_BONUS : 0);
    if (matchCount / trigrams.size >= MIN_SIMILARITY && score > best.score) best = { score, text, end };
  }
  const { text, end } = best;
  const start = Math.max(0, end - query.length - CONTEXT_LENGTH);
  return text
    ? (start > 0 ? "…" : "") + truncate(text.slice(start), end + CONTEXT_LENGTH - start).toWellFormed()
    : undefined;
}

function stripRegexSyntax(pattern: string): string {
  return pattern.replace(
    /\\(\W)|(\\s)|\\\w|\[[^\]]*\]|\{[^}]*\}|\(\?\w*[:)]|[()^$.*+?|]/g,
    (_, literal, space) => literal ?? (space ? " " : ""),
  );
}

/** A case-insensitive hash of the three characters at `index`. */
function hashTrigram(text: string, index: number): number {
  return ((text.charCodeAt(index) | 32) * 1021 + (text.charCodeAt(index + 1) | 32)) * 1021 +
      (text.charCodeAt(index + 2) | 32) | 0;
}

/** Slides a window of `size` characters over `text`, and finds where it contains the most distinct `trigrams`. */
function findBestWindow(
  text: string,
  trigrams: Map<number, number>,
  size: number,
): { matchCount: number; end: number } {
  const counts = new Uint16Array(size);
  const best = { matchCount: 0, end: 0 };
  for (let index = 0, matchCount = 0; index + 3 <= text.length; index++) {
    const entering = trigrams.get(hashTrigram(text, index));
    const leaving = index < size ? undefined : trigrams.get(hashTrigram(text, index - size));
    if (leaving !== undefined && --counts[leaving] === 0) matchCount--;
    if (entering !== undefined && counts[entering]++ === 0) matchCount++;
    if (matchCount > best.matchCount) [best.matchCount, best.end] = [matchCount, index + 3];
  }
  return best;
}
