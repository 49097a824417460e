import { UNICODE_SPACE } from "./invalid_spaces.ts";

/** Patterns for mistakes that the parser's message does not identify, each with its advice. */
const COMMON_MISTAKES: [RegExp, string][] = [
  [/^```/m, "take out the ``` lines of the Markdown fence"],
  [/^\s*\/[/*]/m, "a comment starts with #, not with // or /*"],
  [/^ *\t/m, "indent with spaces, not tabs"],
  [new RegExp(`(^|[:,{[-]) *${UNICODE_SPACE.source}`, "m"), "replace the no-break spaces with plain ones"],
];

/** Appends advice to `reason` if a common mistake is on the line at `offset` or the four lines before it. */
export function describeSyntaxError(reason: string, text: string, offset: number): string {
  if (/escape|hexadecimal/.test(reason)) return `${reason}: write a regex or a Windows path in 'single quotes'`;
  const context = text.slice(Math.max(0, offset - 500), offset).split("\n").slice(-5).join("\n") +
    /.{0,100}/.exec(text.slice(offset))![0];
  const advice = COMMON_MISTAKES.find(([pattern]) => pattern.test(context))?.[1];
  return advice ? `${reason}: ${advice}` : reason;
}
