import { resolvePlaceholders, WORKSPACE_PLACEHOLDER } from "../../config/placeholders.ts";
import { readText } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import type { Playbook } from "./playbook.ts";
import { getBuiltInScript } from "./scripts.ts";

/** Loads a built-in script or `file:PATH`. */
export async function loadScript(script: string, workspace?: string): Promise<Playbook> {
  if (!script.startsWith("file:")) return getBuiltInScript(script);
  const path = script.slice("file:".length);
  const { parsePlaybook } = await import("./parse_playbook.ts");
  return resolvePlaybookPlaceholders(parsePlaybook(readText(path), path), workspace);
}

/** Resolves a playbook's placeholders. `workspace` defaults to the current directory, which is read only if used. */
export function resolvePlaybookPlaceholders(playbook: Playbook, workspace?: string): Playbook {
  return resolvePlaceholders(
    playbook,
    workspace ?? (JSON.stringify(playbook).includes(WORKSPACE_PLACEHOLDER) ? runtime.cwd() : ""),
  );
}
