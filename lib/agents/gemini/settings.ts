// Reads and changes a workspace's settings for Gemini CLI.
import type { Diagnostic } from "../../core/diagnostic.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { tryStat } from "../../platform/files.ts";
import { tryReadDirectory } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import type { LaunchContext } from "../agent.ts";
import { createHooksDisabled, readSettingsFile } from "../settings_files.ts";

/** The path of its settings, in a workspace and in HOME. */
export const SETTINGS_FILE = ".gemini/settings.json";

/** A workspace's settings override all that we can write, and with hooks disabled every mocked command would run. */
export function checkWorkspace(directory: string): Diagnostic | undefined {
  const settings = stripComments(readSettingsFile(directory, SETTINGS_FILE));
  if (/"hooksConfig"\s*:\s*\{[^}]*"enabled"\s*:(?!\s*true)/.test(settings)) {
    return createHooksDisabled(SETTINGS_FILE, "gemini");
  }
}

/** Points the server `name` in the settings `text` at `httpUrl`, and keeps its tool filters. */
export function replaceServer(text: string, name: string, httpUrl: string): string {
  const settings = tryParseJson(stripComments(text));
  const servers = isJsonObject(settings) && settings.mcpServers;
  if (!isJsonObject(servers) || !isJsonObject(servers[name])) return text;
  const { includeTools, excludeTools } = servers[name];
  servers[name] = { httpUrl, includeTools, excludeTools };
  return toJson(settings);
}

/** It silently drops a workspace's subagent unless HOME has the hash of the subagent's file. */
export async function createTrustFiles(
  { workspace }: LaunchContext,
): Promise<Record<string, string>> {
  const directory = `${workspace}/.gemini/agents`;
  const hashes: Record<string, string> = {};
  for (const { name } of tryReadDirectory(directory)) {
    if (!tryStat(`${directory}/${name}`)?.isFile) continue;
    const text = runtime.readText(`${directory}/${name}`);
    const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
    hashes[/^name:\s*["']?([\w-]+)/m.exec(text)?.[1] ?? name] = new Uint8Array(hash).toHex();
  }
  return { ".gemini/acknowledgments/agents.json": JSON.stringify({ [workspace]: hashes }) };
}

function stripComments(json: string): string {
  return json.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[^]*?\*\//g, "$1");
}
