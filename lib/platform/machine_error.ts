import { getErrorMessage } from "../util/text.ts";

/** A failure of the operating system or the environment, as opposed to invalid input. */
export class MachineError extends Error {
  override name = "MachineError";

  /** The message is `cannot ACTION: CAUSE`. `code` is a `Diagnostic` code. */
  constructor(action: string, cause: unknown, readonly code: string = "system_error") {
    super(`cannot ${action}: ${describeSystemError(cause)}`);
  }
}

/** An operating system's error, without the code, the call and the path that Deno and Node add to it. */
export function describeSystemError(error: unknown): string {
  return getErrorMessage(error).replace(/ \(os error \d+\).*/s, "")
    .replace(/^(?:\w+ )?E[A-Z]+: (.)([^,]*).*/s, (_, first, rest) => first.toUpperCase() + rest);
}

/** Runs `operation`, and rethrows any error as a `MachineError` for `action`. */
export function wrapSystemError<T>(action: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    throw new MachineError(action, error);
  }
}
