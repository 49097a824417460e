// Finds the text that a literal condition missed only by its spelling. `mod.ts` loads this, so it uses no platform API.
import { computeEditDistance } from "../util/suggest.ts";

/** A longer literal has no near miss. */
const MAX_LITERAL_LENGTH = 500;
/** A short option, a word, a separator with the spaces around it, a run of spaces, or any other character. */
const TOKEN = /(?<!\S)-[a-zA-Z]\b|[\p{L}\p{N}]+|\s+(?![\s:,={}[\]])|\s*[:,={}[\]]\s*|[^]/gu;
const SHORT_OPTIONS = /^-[a-zA-Z]{1,4}$/;

/** How `findNearText` compares. */
export interface NearMissOptions {
  /** The literal stands for all of the text, and not for a part. */
  isWhole?: boolean;
  /** The text is prose or a file's content, where a single upper-case word such as `TODO` is a marker. */
  isProse?: boolean;
}

/** The excerpt of `text` that equals `literal` but for letter case, spacing and at most one typo. */
export function findNearText(
  literal: string,
  text: string,
  { isWhole, isProse }: NearMissOptions = {},
): string | undefined {
  if (!/\p{L}|,/u.test(literal) || literal.length > MAX_LITERAL_LENGTH) return undefined;
  const keepsCase = isProse && /^\W*\p{Lu}+\W*$/u.test(literal);
  const normalizeToken = (token: string): string =>
    (keepsCase || token[0] === "-" ? token : token.toLowerCase()).trim().replace(/^yml$/, "yaml");
  const [expectedTokens, tokens] = [literal, text].map((each) => each.match(TOKEN) ?? [] as string[]);
  const [expected, actual] = [expectedTokens, tokens].map((each) => each.map(normalizeToken));
  const lastIndex = expected.length - 1;
  if (isWhole && actual.length !== expected.length) return undefined;
  for (let start = 0; start + lastIndex < actual.length; start++) {
    let typoCount = 0;
    const isNear = expected.every((token, index) =>
      token === actual[start + index] ||
      // The literal may be the start of a longer value, such as a secret.
      !isWhole && index > 1 && index === lastIndex && tokens[start + index].startsWith(expectedTokens[index]) ||
      isTypo(token, actual[start + index], /^[./]$/.test(expected[index + 1] ?? "")) && ++typoCount === 1
    );
    if (!isNear) continue;
    const excerpt = tokens.slice(start, start + expected.length).join("");
    if (!excerpt.includes(literal)) return excerpt;
  }
}

/**
 * Whether two words differ by a transposition, or by one inner letter. Distinct words are often short, or differ in a
 * digit or at an end: `v1` and `v2`, `main` and `maint`. `allowsSuffix` also accepts one more letter at the end.
 */
function isTypo(first: string, second: string, allowsSuffix: boolean): boolean {
  const length = Math.max(first.length, second.length);
  if (length < 4 || Math.abs(first.length - second.length) > 1) return false;
  if (first[0] !== second[0] && first[0] !== second[1]) return false;
  if (first.replace(/\D/g, "") !== second.replace(/\D/g, "") || computeEditDistance(first, second) > 1) return false;
  return isAnagram(first, second) ||
    length >= 5 && first[0] === second[0] &&
      (first.at(-1) === second.at(-1) || allowsSuffix && first.length !== second.length);
}

/** Whether two texts have the same characters, ignoring case. */
export function isAnagram(first: string, second: string): boolean {
  const [a, b] = [first, second].map((name) => [...name.toLowerCase()].sort().join(""));
  return a === b;
}

/**
 * The adjacent words of `command` that are the arguments in `literal`, but for quotes, a leading `./`, `--name=value`,
 * the grouping of short options, and the position of options.
 */
export function findNearArguments(literal: string, command: string, isWhole = false): string | undefined {
  if (literal.length > MAX_LITERAL_LENGTH) return undefined;
  const expectedWords = (literal.match(/\S+/g) ?? []).map(splitArgument);
  const expected = expectedWords.flat();
  const matches = [...command.matchAll(/\S+/g)];
  const words = matches.map(([word]) => splitArgument(word));
  const expectedValues = getOptionValues(expectedWords);
  for (let start = 0; start < (isWhole ? 1 : words.length); start++) {
    const missing = new Set(expected);
    let end = start;
    while (missing.size > 0 && words[end]?.filter((part) => missing.delete(part)).length) end++;
    if (end === start || missing.size > 0 || isWhole && words.flat().length !== expected.length) continue;
    const window = words.slice(start, end);
    const [expectedOperands, operands] = [expectedWords, window].map((each) => each.flat().filter(isOperand).join(" "));
    const values = getOptionValues(window);
    const hasSameValues = expectedValues.entries().every(([option, value]) => (values.get(option) ?? value) === value);
    // Operands change their order only when an option moves with its value.
    const hasSameOrder = operands === expectedOperands || expectedValues.keys().some((option) => values.has(option));
    if (!hasSameValues || !hasSameOrder) continue;
    const excerpt = command.slice(matches[start].index, matches[end - 1].index + matches[end - 1][0].length);
    if (!excerpt.includes(literal)) return excerpt;
  }
}

function isOperand(part: string): boolean {
  return !part.startsWith("-");
}

/** Splits `-rf` into `-r` and `-f`, and `--env=x` into `--env` and `x`. */
function splitArgument(word: string): string[] {
  word = word.replace(/["']/g, "");
  if (SHORT_OPTIONS.test(word)) return [...word.slice(1)].map((letter) => `-${letter}`);
  return (/^(--[\w-]+)=(.+)$/.exec(word)?.slice(1) ?? [word]).map((part) => part.replace(/^\.\/(?=.)/, ""));
}

/** The operand that directly follows each option. */
function getOptionValues(words: readonly string[][]): Map<string, string> {
  const parts = words.flat();
  return new Map(
    parts.flatMap((part, index): [string, string][] =>
      !isOperand(part) && isOperand(parts[index + 1] ?? "-") ? [[part, parts[index + 1]]] : []
    ),
  );
}
