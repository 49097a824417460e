// Compares texts while ignoring timestamps, dates and ids, which differ between two runs of a program.
import { matchesRedacted } from "../../util/redacted.ts";
import { quote } from "../../util/text.ts";

const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?";
const DATE = String
  .raw`${WEEKDAY}(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|${MONTH} {1,2}\d\d?(?:st|nd|rd|th)?,? \d{4}|\d\d? ${MONTH},? \d{4})`;
const TIME_OF_DAY = String
  .raw`\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:\s?[AaPp][Mm]\b)?(?:Z|(?: GMT| UTC)?[+-]\d\d:?\d\d)?`;
/** A time of day with an optional date, or a Unix timestamp. A multiple of 100,000 is treated as an amount. */
const TIME = new RegExp(
  String.raw`\b(?:(?:${DATE}(?:T|,? (?:at )?))?${TIME_OF_DAY}|1[7-9](?!\d{3}0{5})\d{8}(?:\d{3})?(?:\.\d{1,9})?\b)`,
  "g",
);
/** A date, a UUID, or a long token that mixes letters and digits. */
const ID = new RegExp(
  String
    .raw`\b${DATE}|\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b|(?<![A-Za-z\d])(?=[A-Za-z]{0,64}\d)(?=\d{0,64}[A-Za-z])(?:[\da-f]{8,128}|[A-Za-z\d]{16,128})(?![A-Za-z\d])`,
  "g",
);

/** The private-use character that replaces a masked substring. */
export const MASK = "\ue000";

/** Replaces each time of day in `text` with `MASK`. */
export function maskTimes(text: string): string {
  return text.replace(TIME, MASK);
}

/** Replaces each time, date and id in `text` with `MASK`. */
export function maskVolatileText(text: string): string {
  return /\d/.test(text) ? maskTimes(text).replace(ID, MASK) : text;
}

/** Whether `text` equals `expected` after masking both. `[redacted]` in `expected` matches any substring. */
export function matchesMasked(expected: string, text: string): boolean {
  return expected === text || matchesRedacted(maskVolatileText(expected), maskVolatileText(text));
}

/** Formats excerpts of `expected` and `text`, starting 30 characters before their first difference. */
export function describeDifference(expected: string, text: string): string {
  const [a, b] = [maskVolatileText(expected), maskVolatileText(text)];
  let index = 0;
  while (index < a.length && a[index] === b[index]) index++;
  const formatExcerpt = (maskedText: string): string =>
    quote(((index > 30 ? "…" : "") + maskedText.slice(Math.max(0, index - 30))).replaceAll(MASK, "*"), 160);
  return `expected ${formatExcerpt(a)}, and got ${formatExcerpt(b)}`;
}
