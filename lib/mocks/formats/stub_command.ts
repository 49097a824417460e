import { InputError } from "../../core/input_error.ts";
import { shellQuote } from "../../util/shell_quote.ts";

/** Linux allows 128 KiB in one argument. The margin is for an agent that quotes the command again in a wrapper. */
const MAX_OUTPUT_BYTES = 120 * 1024;

/**
 * Builds the shell command that replaces a stubbed one: it prints `output` and a newline, then exits with `exitCode`.
 * @throws {InputError} If `output` is too long or unprintable, or `exitCode` is not an integer from 0 to 255.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { stubCommand } from "@understudy/understudy";
 *
 * assert.equal(stubCommand("it's down", 2), String.raw`printf '%s\n' 'it'\''s down'; exit 2`);
 * ```
 */
export function stubCommand(output: string, exitCode = 0): string {
  const issue = checkPrintable(output) ?? checkOutputLength(output);
  if (issue) throw new InputError({ code: "invalid_stub", message: `Cannot stub: the output ${issue}` });
  if (!Number.isInteger(exitCode) || exitCode < 0 || exitCode > 255) {
    throw new InputError({
      code: "invalid_stub",
      message: `Cannot stub: the exit code is ${exitCode}, and a shell takes 0 to 255`,
    });
  }
  return `printf '%s\\n' ${shellQuote(output)}${exitCode === 0 ? "" : `; exit ${exitCode}`}`;
}

/** `stubCommand` with control characters as octal escapes, because Claude Code rejects them in a command. */
export function createVisibleStubCommand(output: string, exitCode: number): string {
  if (!/[^\P{Cc}\n\t]/u.test(output)) return stubCommand(output, exitCode);
  const toOctalEscapes = (char: string): string =>
    Array.from(new TextEncoder().encode(char), (byte) => `\\0${byte.toString(8).padStart(3, "0")}`).join("");
  return stubCommand(output.replace(/[^\P{Cc}\n\t]|\\/gu, toOctalEscapes), exitCode).replace("%s", "%b");
}

/** Returns a message if a shell command cannot print `output`. */
export function checkPrintable(output: string): string | undefined {
  if (output.includes("\0")) return "holds a NUL, which a shell cannot carry";
  if (/[\ud800-\udfff]/u.test(output)) return "holds half of a surrogate pair, which UTF-8 cannot carry";
}

/** Returns a message if `output` does not fit in a shell command. */
export function checkOutputLength(output: string): string | undefined {
  if (output.length * 4 > MAX_OUTPUT_BYTES && new TextEncoder().encode(shellQuote(output)).length > MAX_OUTPUT_BYTES) {
    return `is past the ${
      MAX_OUTPUT_BYTES / 1024
    } KiB that fit in a shell command: use understudy run, or rewrite the call to cat a file`;
  }
}

/** The message for a command's stub that has a block of `mediaType`. */
export function describeTextOnlyStub(mediaType: string): string {
  return `a command prints only text, and this stub has a block of the type ${mediaType}`;
}

/** A shell line that sleeps for `delayMs`, or "". */
export function createSleepCommand(delayMs?: number): string {
  return delayMs ? `/bin/sleep ${delayMs / 1000}\n` : "";
}
