import type { Diagnostic } from "./diagnostic.ts";

/**
 * Invalid input. `message` has one line for each diagnostic.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { InputError, parseMocks } from "@understudy/understudy";
 *
 * assert.throws(() => parseMocks("- match: {}"), InputError);
 * ```
 */
export class InputError extends Error {
  /** The class's name. */
  override name = "InputError";
  /** Each problem in the input. */
  readonly diagnostics: readonly Diagnostic[];
  /** The `message` of each diagnostic. */
  readonly faults: readonly string[];

  /** @param problems One or more diagnostics. A string becomes a diagnostic with the code `invalid_input`. */
  constructor(problems: string | Diagnostic | readonly (string | Diagnostic)[]) {
    const diagnostics = [problems].flat()
      .map((problem) => typeof problem === "string" ? { code: "invalid_input", message: problem } : problem);
    const messages = diagnostics.map(({ message }) => message);
    super(messages.join("\n"));
    this.diagnostics = diagnostics;
    this.faults = messages;
  }
}
