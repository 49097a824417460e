import { InputError } from "../core/input_error.ts";
import { LIMITS } from "../util/limits.ts";
import type { MockCall } from "../mocks/engine/declarations.ts";
import { tryParseJson } from "../json/parse_json.ts";
import { readSpyRecords } from "../mocks/formats/spy_log.ts";
import { readTextChunks, writeAll } from "../platform/files.ts";
import { MachineError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import type { Arguments } from "./command.ts";

/** The spy file that `--spy-file` or the environment names, if any. */
export function getSpyFilePath(args: Arguments): string | undefined {
  return args.getValue("spy-file") ?? (runtime.env("ONEHARNESS_SPY_FILE") || undefined);
}

/** Reads a spy file, a call at a time. */
function readSpyFile(path: string): Iterable<MockCall> {
  return readSpyRecords(readTextChunks(path, LIMITS.spyLogBytes), path);
}

/** Counts the calls in a spy file, or only those that `rule` matched. */
export function countCalls(path: string, rule?: number): number {
  let count = 0;
  for (const call of readSpyFile(path)) if (rule === undefined || call.rule === rule) count++;
  return count;
}

/** Appends a line for the result of `decide`. Set `exclusive` to lock the file if `decide` reads earlier lines. */
export function appendToSpyFile<T>(
  path: string,
  exclusive: boolean,
  decide: () => T,
  formatLine: (decision: T) => string,
): T {
  try {
    return runtime.withAppendedFile(path, exclusive, (file) => {
      const decision = decide();
      writeAll(file, formatLine(decision));
      return decision;
    });
  } catch (error) {
    throw error instanceof InputError || error instanceof RangeError
      ? error
      : new MachineError(`write the spy file ${path}`, error, "write_failed");
  }
}

/** Opens a spy file, and takes `workspace` and `harness` from its first event. The file is read once, because it may be a pipe. */
export function openSpyFile(
  path: string,
): { calls(check: Parameters<typeof readSpyRecords>[2]): Iterable<MockCall>; workspace?: string; harness?: unknown } {
  const chunks = readTextChunks(path, LIMITS.spyLogBytes);
  let head = "";
  for (let next; !head.trimStart().includes("\n") && !(next = chunks.next()).done;) head += next.value;
  const first = tryParseJson(head.trimStart().split("\n", 1)[0]) as
    | { harness?: unknown; event?: { cwd?: unknown } }
    | undefined;
  const cwd = first?.event?.cwd;
  function* readAllChunks(): Generator<string> {
    yield head;
    yield* chunks;
  }
  return {
    calls: (check) => readSpyRecords(readAllChunks(), path, check),
    harness: first?.harness,
    workspace: typeof cwd === "string" ? cwd : undefined,
  };
}
