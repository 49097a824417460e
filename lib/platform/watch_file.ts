// Polling detects renames, symlink changes and edits in mounted directories, which file system events can miss.
import { tryStat } from "./files.ts";
import { getFileSignature } from "./file_signatures.ts";

/** A string that changes when any file in `paths` does. Follows symlinks. */
export function getCombinedSignature(paths: readonly string[]): string {
  return paths.map((path) => getFileSignature(tryStat(path))).join();
}

/** Polls `getSignature` until two consecutive results are equal and differ from `baseline`, or `signal` aborts. */
export async function waitForChange(
  getSignature: () => string,
  baseline: string,
  intervalMs: number,
  signal?: AbortSignal,
): Promise<string> {
  let previous = baseline;
  for (let delayMs = intervalMs; !signal?.aborted;) {
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    const start = performance.now();
    const current = getSignature();
    if (current === previous && current !== baseline) break;
    previous = current;
    // Limits polling to a fifth of one core, for large directories.
    delayMs = Math.max(intervalMs, 4 * (performance.now() - start));
  }
  return previous;
}

/** Calls `onChange` after each change to the file at `path`, until the process exits. */
export async function watchFile(path: string, onChange: () => void): Promise<never> {
  const getSignature = (): string => getCombinedSignature([path]);
  for (let signature = getSignature();; onChange()) signature = await waitForChange(getSignature, signature, 50);
}
