import { stripControlCharacters } from "../util/text.ts";
import { writeAll } from "../platform/files.ts";
import { wrapSystemError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";

/** Writes results to stdout, with a final newline. */
export function print(text: string): void {
  wrapSystemError("write to stdout", () => writeAll(runtime.output("stdout"), `${text}\n`));
}

/** Writes a message to stderr, with a final newline. */
export function warn(text: string): void {
  writeStderr(`${stripControlCharacters(text)}\n`);
}

/** Writes `text` to stderr unchanged. */
export function writeStderr(text: string): void {
  try {
    writeAll(runtime.output("stderr"), text);
  } catch {
    // A failure to write to stderr cannot be reported.
  }
}

/** Whether stdout should have colour. */
export function isColorEnabled(): boolean {
  return runtime.output("stdout").isTerminal() && !runtime.env("NO_COLOR");
}
