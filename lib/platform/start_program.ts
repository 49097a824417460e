import { concatBytes } from "../util/concat_bytes.ts";
import { MachineError } from "./machine_error.ts";
import { runtime } from "./runtime.ts";
import type { ChildProcess } from "./runtime_interface.ts";

/** Starts `command` with only the variables in `env`, or throws a `MachineError`. */
export async function startProgram(command: string[], cwd: string, env: Record<string, string>): Promise<ChildProcess> {
  try {
    return await runtime.spawn(command, cwd, env);
  } catch (error) {
    throw new MachineError(`start ${command[0]}`, error);
  }
}

/** Reads a child's pipe to its end. `Response` does the same, but takes Node 10 ms to load. */
export async function readTextStream(stream: AsyncIterable<Uint8Array>): Promise<string> {
  return new TextDecoder().decode(concatBytes(await Array.fromAsync(stream)));
}
