import { Channel } from "../agents/session/channel.ts";
import { formatMebibytes, LIMITS } from "../util/limits.ts";
import { getErrorMessage } from "../util/text.ts";
import { killProcessTree } from "../platform/process_tree.ts";
import { startProgram } from "../platform/start_program.ts";
import type { ChildProcess } from "../platform/runtime_interface.ts";
import { RUN_ID } from "../core/run_id.ts";

/** A process to run until it exits. */
export interface ProcessSpec {
  command: string[];
  cwd: string;
  env: Record<string, string>;
  /** The value of `RUN_ID`, by which its processes are found. */
  id: string;
  /** The text for stdin, or a conversation over it. Either way it is then closed. */
  stdin: string | ((channel: Channel) => Promise<void>);
  /** Counted from `since`, a `performance.now()` value that defaults to the present. */
  timeoutSeconds: number;
  since?: number;
  signal?: AbortSignal;
  /** Receives the id of the started process. In a sandbox, that is the sandbox's program. */
  onStart?(pid: number): void;
}

/** How a process ended. */
export interface ProcessExit {
  /** Null if it did not exit by itself. */
  exitCode: number | null;
  /** Why `exitCode` is null. */
  stopped?: string;
  /** The error that `stdin`'s conversation threw. An agent that serves a client still exits with 0. */
  failure?: string;
  stdout: string;
  stderr: string;
}

/** How `runProcess` starts and cleans up a process. */
export interface ProcessOptions {
  /** Replaces `startProgram`. */
  start?(command: string[], cwd: string, env: Record<string, string>): Promise<ChildProcess>;
  /** The command exits only after all its descendants, so no search for them follows a normal exit. */
  reapsDescendants?: boolean;
}

/** How long to keep reading pipes that an untracked process still has open. */
const DRAIN_TIMEOUT_MS = 1000;

/** Runs `command` with only the variables in `env`, and then kills its remaining descendants. */
export async function runProcess(
  { command, cwd, env, id, stdin, timeoutSeconds, since = performance.now(), signal, onStart }: ProcessSpec,
  { start = startProgram, reapsDescendants = false }: ProcessOptions = {},
): Promise<ProcessExit> {
  const child = await start(command, cwd, { ...env, [RUN_ID]: id });
  onStart?.(child.pid);
  const stop = Promise.withResolvers<string>();
  const interrupt = (): void => stop.resolve("was interrupted");
  const timer = setTimeout(
    () => stop.resolve(`timed out after ${timeoutSeconds} s`),
    Math.max(0, since + timeoutSeconds * 1000 - performance.now()),
  );
  signal?.addEventListener("abort", interrupt);
  if (signal?.aborted) interrupt();
  const channel = typeof stdin === "string" ? undefined : new Channel(child.write);
  let failure: string | undefined;
  (async () => typeof stdin === "string" ? child.write(stdin) : await stdin(channel!))()
    .catch((error) => failure = getErrorMessage(error)).then(child.endStdin);
  let overflowReason: string | undefined;
  const readers = [child.stdout.getReader(), child.stderr.getReader()];
  const output = Promise.all(
    readers.map((reader, i) =>
      readStream(
        reader,
        i === 0 ? channel : undefined,
        () => stop.resolve(overflowReason = `printed more than the limit of ${formatMebibytes(LIMITS.bodyBytes)}`),
      )
    ),
  );

  const reason = await Promise.race([stop.promise, child.status.then(() => undefined)]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", interrupt);
  if (reason || !reapsDescendants) await killProcessTree(child.pid, reason !== undefined, `${RUN_ID}=${id}`);
  const status = await child.status;
  const drain = setTimeout(() => readers.forEach((reader) => reader.cancel()), DRAIN_TIMEOUT_MS);
  const [stdout, stderr] = await output;
  clearTimeout(drain);
  const stopped = reason ?? overflowReason ?? (status.signal ? `was killed by ${status.signal}` : undefined);
  return { exitCode: stopped ? null : status.code, stopped, failure, stdout, stderr };
}

async function readStream(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  channel: Channel | undefined,
  onOverflow: () => void,
): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  for (let size = 0, chunk; (chunk = (await reader.read()).value);) {
    if ((size += chunk.length) > LIMITS.bodyBytes) onOverflow();
    else {
      const chunkText = decoder.decode(chunk, { stream: true });
      text += chunkText;
      channel?.receive(chunkText);
    }
  }
  return text + decoder.decode();
}
