// Reads the settings that a workspace or a plugin has for an agent.
import type { Diagnostic } from "../core/diagnostic.ts";
import { readText, tryStat } from "../platform/files.ts";

/** The text of `file` in `directory`, or "" if it is not a regular file. */
export function readSettingsFile(directory: string, file: string): string {
  return tryStat(`${directory}/${file}`)?.isFile ? readText(`${directory}/${file}`) : "";
}

/** A diagnostic for a workspace's `file` that disables all hooks, including ours. */
export function createHooksDisabled(file: string, agent: string): Diagnostic {
  return { code: "hooks_disabled", message: `its ${file} turns hooks off, so ${agent} would run mocked calls` };
}
