// Finds hooks, servers and settings in files where the agent does not read them.
import { dirname, join } from "node:path";
import { tryStat } from "../../platform/files.ts";
import { AGENTS } from "../registry.ts";
import { listHooks, listServers } from "./config_tables.ts";
import type { Declaration, SetupRoot } from "./component.ts";
import { type ConfigFile, createDefect, getFileOrigin, tryReadConfig } from "./read_config.ts";

/** Files in which users declare one kind of component by mistake. */
export interface UnreadFiles {
  /** Relative to the workspace, or starting with `~/`. */
  paths: readonly string[];
  list(file: ConfigFile): Declaration[];
  /** Where the agent reads such a component. */
  expectedLocation: string;
}

/**
 * Returns `declarations`, and what only `unreadFiles` declare. Each of those has a `defect`, so it counts as dropped
 * unless the agent reports that it loaded it, as it does if an argument names the file.
 */
export function addUnreadComponents(
  declarations: readonly Declaration[],
  { workspace, home }: { workspace?: SetupRoot; home?: SetupRoot },
  ...unreadFiles: UnreadFiles[]
): Declaration[] {
  const unread = unreadFiles.flatMap(({ paths, list, expectedLocation }) =>
    paths.flatMap((path) =>
      tryReadConfig(path.startsWith("~/") ? home : workspace, path.replace("~/", ""), "jsonc") ?? []
    )
      .flatMap((file) => list(file))
      .filter(({ kind, name }) =>
        kind !== "settings" && !declarations.some((other) => other.kind === kind && other.name === name)
      )
      .map((each) => ({
        ...each,
        defect: `it does not read ${each.keyPath![0]} in ${each.path}: move it to ${expectedLocation}`,
      }))
      .filter(({ inactiveReason }) => !inactiveReason)
  );
  return [...declarations, ...unread];
}

/** The separate files for hooks and servers beside `settingsFile`, for an agent that reads both only from that file. */
export function listUnreadNeighbors(settingsFile: string, hookFormat: Parameters<typeof listHooks>[2]): UnreadFiles[] {
  const listPaths = (...names: string[]): string[] =>
    names.map((name) => `${dirname(settingsFile)}/${name}`).flatMap((path) => [path, `~/${path}`]);
  return [{
    paths: listPaths("hooks.json", "hooks/hooks.json"),
    list: (file) => listHooks(file, ["hooks"], hookFormat),
    expectedLocation: settingsFile,
  }, {
    paths: listPaths("mcp.json"),
    list: (file) => listServers(file, ["mcpServers"]),
    expectedLocation: settingsFile,
  }];
}

/** Detects a `home` that is the agent's own `directory`: it has one of its `entries`, and no agent's directory. */
export function listMisplacedHome(home: SetupRoot | undefined, directory: string, ...entries: string[]): Declaration[] {
  const directories = [directory, ".config/opencode", ...AGENTS.map(({ program }) => `.${program}`)];
  if (!home || directories.some((path) => tryStat(join(home.directory, path)))) return [];
  return entries.filter((entry) => tryStat(join(home.directory, entry))).slice(0, 1).map((entry) =>
    createDefect(
      getFileOrigin(home, entry),
      `it does not read ~/${entry}: home must be the directory that contains ${directory}`,
    )
  );
}
