// Points the MCP servers that a case replaces at our URLs, in the run's copies of the plugins and the workspace.
import { basename, dirname, join } from "node:path";
import type { SetupProfile } from "../agents/agent.ts";
import { AGENTS } from "../agents/registry.ts";
import type { LoadedPlugin } from "../case/plugins/load_plugins.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../json/json_object.ts";
import { toJson } from "../json/to_json.ts";
import { tryParseJson } from "../json/parse_json.ts";
import { runtime } from "../platform/runtime.ts";
import { readAgentFile } from "../workspace/agent_files.ts";
import type { RunEnvironment } from "./run_environment.ts";

/** The files in which a plugin may declare servers, or reference other files that do. Agents read each other's. */
const DECLARATION_FILES = [".mcp.json", "mcp.json", ...AGENTS.flatMap(({ setup }) => setup.pluginManifests ?? [])]
  .filter((file) => /(mcp|plugin|extension)\.json$/.test(file));

/**
 * Removes the servers in `urls` from the run's plugins, and returns the URLs that the agent's own settings must declare.
 * With `createPluginServer`, our server stays in the plugin, so that the plugin's hooks still match its tools' names.
 */
export function replacePluginServers(
  { plugins: { directories, marketplaceFiles }, locateFile }: RunEnvironment,
  plugins: readonly LoadedPlugin[],
  urls: Record<string, string>,
  { createPluginServer }: SetupProfile,
): Record<string, string> {
  const remaining = { ...urls };
  if (Object.keys(urls).length === 0) return remaining;
  const toHostPath = (path: string): string[] => [locateFile(path)].flatMap((each) => "path" in each ? each.path : []);
  /** Edits `file` in `directory`. Returns the relative paths of the other files that its declarations reference. */
  const replaceInFile = (
    directory: string,
    file: string,
    listDeclarations: (data: JsonObject) => unknown,
  ): string[] => {
    const data = tryParseJson(readAgentFile(directory, file) ?? "");
    const declarations = isJsonObject(data) ? [listDeclarations(data)].flat(2) : [];
    for (const servers of declarations.filter(isJsonObject)) {
      for (const name of Object.keys(urls).filter((name) => Object.hasOwn(servers, name))) {
        servers[name] = createPluginServer?.(urls[name]);
        if (createPluginServer) delete remaining[name];
        runtime.writeText(join(directory, file), toJson(data));
      }
    }
    return declarations.filter((path) => typeof path === "string").map((path) =>
      join(".", path.replace(/^\$\{\w+\}/, ""))
    );
  };
  for (const [index, { marketplace }] of plugins.entries()) {
    const listEntryServers = (data: JsonObject): unknown =>
      marketplace ? listEntries(data, marketplace).map(({ mcpServers }) => mcpServers) : [];
    const entryFiles = marketplaceFiles.flatMap(toHostPath)
      .flatMap((path) => replaceInFile(dirname(path), basename(path), listEntryServers));
    for (const directory of toHostPath(directories[index])) {
      const files = new Set([...DECLARATION_FILES, ...entryFiles]);
      for (const file of files) {
        const isServerFile = !file.endsWith("plugin.json") && !file.endsWith("extension.json");
        replaceInFile(directory, file, (data) => data.mcpServers ?? (isServerFile ? data : [])).forEach((path) =>
          files.add(path)
        );
      }
    }
  }
  return remaining;
}

/** A plugin's entry in a marketplace's file, or the copy in Claude Code's record of its installations. */
function listEntries({ plugins }: JsonObject, { name, entry }: { name: string; entry: string }): JsonObject[] {
  return isJsonObject(plugins)
    ? filterObjects(filterObjects(plugins[`${entry}@${name}`]).map(({ entryDeclarations }) => entryDeclarations))
    : filterObjects(plugins).filter(({ name }) => name === entry);
}

/** Replaces the servers in `urls` in the workspace, for an agent whose workspace settings override ours. */
export function replaceWorkspaceServers(
  environment: RunEnvironment,
  urls: Record<string, string>,
  { workspaceServers }: SetupProfile,
): void {
  const original = workspaceServers && Object.keys(urls).length > 0 && environment.readFile(workspaceServers.file);
  if (!original) return;
  const replaced = Object.entries(urls).reduce(
    (text, [name, url]) => workspaceServers.replace(text, name, url),
    original,
  );
  if (replaced !== original) environment.writeFile(workspaceServers.file, replaced);
}
