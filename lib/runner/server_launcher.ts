import type { Launcher } from "../mcp/real/real_backend.ts";
import { type ProcessExit, type ProcessSpec, runProcess } from "../sandbox/run_process.ts";
import { truncate } from "../util/text.ts";

/** A `Launcher` that starts the real MCP server in `spec` through `run`, and describes how it exited. */
export function createLauncher(
  spec: Pick<ProcessSpec, "command" | "cwd" | "env" | "id">,
  run: (spec: ProcessSpec) => Promise<ProcessExit> = runProcess,
): Launcher {
  return async (session, signal) => {
    const exit = await run({ ...spec, stdin: session, signal, timeoutSeconds: 2 ** 21 });
    const stderr = exit.stderr.trim();
    // The cause of a crash is at the start or at the end.
    const excerpt = stderr.length > 1200 ? `${truncate(stderr, 600)}${stderr.slice(-600)}` : stderr;
    return (exit.stopped ?? `exited with status ${exit.exitCode}`) + (stderr && `, after printing:\n${excerpt}`);
  };
}
