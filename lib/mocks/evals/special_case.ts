import { getCommand } from "../../core/shell_tools.ts";
import { collectStrings, mapStrings } from "../../json/map_strings.ts";
import type { MockCall } from "../engine/declarations.ts";
import { MatchTarget } from "../engine/matcher.ts";

type CallPredicate = (call: MatchTarget) => boolean;

/** The maximum number of shortened calls to test. Past it, `isSpecialCase` returns false. */
const MAX_ATTEMPTS = 2000;

/**
 * For a call that both matchers match, whether it should not count as an attempt at `later`. True if `later` matches
 * any input, or depends only on words that `earlier` requires: `git push origin topic` is a special case of `git push`,
 * but `npm test && git push` is not one of `npm test`, nor `git push --force` of `--force`.
 */
export function isSpecialCase(call: MockCall, earlier: CallPredicate, later: CallPredicate): boolean {
  const withInput = (input: unknown): MatchTarget => new MatchTarget({ ...call, input });
  if (["a", "z"].every((filler) => later(withInput(mapStrings(call.input, () => filler))))) return true;

  // Splits each string into words with their trailing space. `buildTarget` rebuilds the call from a subset of them.
  const texts = collectStrings(call.input).map((text) => text.split(/(?<=\s)(?=\S)/));
  const buildTarget = (kept: ReadonlySet<number>): MatchTarget => {
    let [text, wordIndex] = [0, 0];
    return withInput(mapStrings(call.input, () => texts[text++].filter(() => kept.has(wordIndex++)).join("")));
  };
  let attemptCount = 0;
  const remaining = new Set(texts.flat().keys());
  do {
    const required = minimizeItems(
      [...remaining],
      (kept) => attemptCount++ < MAX_ATTEMPTS && earlier(buildTarget(new Set(kept))),
    );
    if (attemptCount > MAX_ATTEMPTS || required.length === 0 || !later(buildTarget(new Set(required)))) return false;
    for (const wordIndex of required) remaining.delete(wordIndex);
  } while (earlier(buildTarget(remaining)));
  return !later(buildTarget(remaining));
}

/**
 * Whether `earlier` matches even the shortest form of `call` that `later` matches, with and without a further word. It
 * then hides the calls of `later`, as a call mock for `git push` does for a program mock of `git` with the args `push`.
 */
export function isShadowing(call: MockCall, earlier: CallPredicate, later: CallPredicate): boolean {
  const withCommand = (command: string): MatchTarget =>
    new MatchTarget({ ...call, input: { ...call.input as object, command } });
  let attemptCount = 0;
  const shortest = minimizeItems(
    [...getCommand(call.input) ?? ""],
    (kept) => attemptCount++ < MAX_ATTEMPTS && later(withCommand(kept.join(""))),
  ).join("");
  return [shortest, `${shortest} x`].map(withCommand).filter(later).every(earlier);
}

/** Removes ranges of `items`, halving the range's size, while the remainder satisfies `isSufficient`. */
function minimizeItems<T>(items: T[], isSufficient: (items: T[]) => boolean): T[] {
  for (let size = items.length; size > 0; size >>= 1) {
    for (let index = 0; index < items.length;) {
      const candidate = items.toSpliced(index, size);
      if (isSufficient(candidate)) items = candidate;
      else index += size;
    }
  }
  return items;
}
