import { delimiter, resolve } from "node:path";
import { tryStat } from "./files.ts";
import { MachineError } from "./machine_error.ts";
import { runtime } from "./runtime.ts";

/** The absolute path of a program, which is looked up on PATH unless it has a slash. */
export function findProgram(program: string): string | undefined {
  const directories = program.includes("/") ? ["."] : (runtime.env("PATH") ?? "").split(delimiter).filter(Boolean);
  return directories.map((directory) => resolve(directory, program)).find((path) => {
    const info = tryStat(path);
    return info?.isFile && (info.mode ?? 0) & 0o111;
  });
}

/** `findProgram`, but it throws a `MachineError` for a program that is not installed. */
export function locateProgram(program: string): string {
  const found = findProgram(program);
  if (found) return found;
  throw new MachineError(
    `start ${program}`,
    program.includes("/") ? "it is not an executable file" : "it is not on PATH",
    "program_not_found",
  );
}
