import { InputError } from "./input_error.ts";

/** Throws an `InputError` with the code `usage`, for an invalid command line. */
export function throwUsageError(message: string): never {
  throw new InputError({ code: "usage", message: `understudy: ${message}` });
}
