import { translateRegex } from "./translate_regex.ts";

/** A text that every string which satisfies a predicate contains. */
export interface LiteralRun {
  text: string;
  /** The string starts with it. */
  isPrefix: boolean;
  /** The character after it, if any, is not part of a word. */
  endsWord: boolean;
}

/** The literal texts that every match of the valid `pattern` contains. It may omit some. */
export function listLiteralRuns(pattern: string): LiteralRun[] {
  const tokens = translateRegex(pattern);
  const runs: LiteralRun[] = [{ text: "", isPrefix: false, endsWord: false }];
  let depth = 0;
  for (const [index, token] of tokens.entries()) {
    // A flag changes what the literals mean.
    if (token === "|" && depth === 0 || /^\(\?.*\)$/.test(token)) return [];
    if (token.startsWith("(") && !token.endsWith(")")) depth++;
    const run = runs.at(-1)!;
    const isRequired = depth === 0 && !/^[?*{]/.test(tokens[index + 1] ?? "");
    if (isRequired && /^(\\\W|[^\\^$.|?*+()[{])$/u.test(token)) run.text += token.replace(/^\\/, "");
    else {
      run.endsWord = isRequired && ["$", "\\z", "\\b", "\\p{White_Space}"].includes(token);
      runs.push({ text: "", isPrefix: index === 0 && isRequired && token === "^", endsWord: false });
    }
    if (token === ")") depth--;
  }
  return runs.filter(({ text }) => text !== "");
}
