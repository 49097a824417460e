import { listLiteralRuns } from "./literal_runs.ts";
import { type FieldPredicate, matchesPredicate, toForms } from "./predicate.ts";
import { translateRegex } from "./translate_regex.ts";

/** Whether every text that satisfies `narrow` satisfies `wide`. False if their forms do not show it. */
export function impliesPredicate(narrow: FieldPredicate, wide: FieldPredicate): boolean {
  const [given, required] = [toForms(narrow), toForms(wide)];
  if (given.equals != null) return matchesPredicate(wide, given.equals);
  const runs = given.pattern == null ? [] : listLiteralRuns(given.pattern);
  if (given.contains != null) runs.push({ text: given.contains, isPrefix: false, endsWord: false });

  function impliesPattern(pattern: string): boolean {
    if (pattern === given.pattern) return true;
    if (translateRegex(pattern).some((token) => token === "$" || token === "\\z")) return false;
    // Without an end anchor, a match in the run depends only on whether each neighbour is part of a word.
    return runs.some(({ text, isPrefix, endsWord }) =>
      (isPrefix ? [""] : ["", "\0", "_"]).every((before) =>
        (endsWord ? [""] : ["", "_"]).every((after) => matchesPredicate({ pattern }, before + text + after))
      )
    );
  }

  return required.equals == null &&
    (required.contains == null || runs.some(({ text }) => text.includes(required.contains!))) &&
    (required.pattern == null || impliesPattern(required.pattern));
}
