import { stripControlCharacters } from "../util/text.ts";

/** Whether `result` contains the words of `text` in order. Agents trim, wrap and JSON-encode output, and strip colours. */
export function containsWords(result: string, text: string): boolean {
  const wordPattern = /[\p{L}\p{N}]/u.test(stripControlCharacters(text)) ? /[\p{L}\p{N}]+/gu : /\S/gu;
  const joinWords = (value: string): string => ` ${stripControlCharacters(value).match(wordPattern)?.join(" ") ?? ""} `;
  const unescape = (value: string): string =>
    value.replace(/\\(u[\da-fA-F]{4}|["\\/bfnrt])/g, (escape) => JSON.parse(`"${escape}"`));
  const words = joinWords(text);
  return joinWords(result).includes(words) || joinWords(unescape(result)).includes(words);
}
