import type { Diagnostic } from "./diagnostic.ts";
import { InputError } from "./input_error.ts";

/** Maps `items` sequentially. If any throw an `InputError`, throws one with all their distinct diagnostics. */
export async function mapCollectingErrors<T, R>(items: readonly T[], map: (item: T) => R | Promise<R>): Promise<R[]> {
  const results: R[] = [];
  const diagnostics = new Map<string, Diagnostic>();
  for (const item of items) {
    try {
      results.push(await map(item));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      for (const diagnostic of error.diagnostics) diagnostics.set(diagnostic.message, diagnostic);
    }
  }
  if (diagnostics.size > 0) throw new InputError([...diagnostics.values()]);
  return results;
}
