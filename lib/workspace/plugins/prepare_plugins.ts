import { basename, join, relative } from "node:path";
import type { LoadedCase } from "../../case/load_case.ts";
import { runtime } from "../../platform/runtime.ts";
import { type CopyContext, copyRelocated } from "../copy_directory.ts";
import { copyInstallation } from "./copy_installation.ts";

/** The plugins of one run. Paths are absolute, and as the agent sees them. */
export interface RunPlugins {
  /** The directory of each of the case's plugins. */
  directories: string[];
  /** The directories in HOME that have a plugin's files. */
  copies: string[];
  /** The marketplace files whose entries may declare MCP servers. */
  marketplaceFiles: string[];
  /** The settings that record the installation, by their paths under HOME. */
  settings: Record<string, string>;
}

/** Gives a run its own copy of each plugin. `alternates` are the git object directories that those need. */
export async function preparePlugins(
  { plugins, installation, workspace: originalWorkspace }: LoadedCase,
  { home, workspace }: { home: string; workspace: string },
  context: CopyContext,
): Promise<RunPlugins & { alternates: string[] }> {
  const toHomePaths = (paths: string[] = []): string[] => paths.map((path) => join(home, path));
  const toWorkspacePath = (path: string): string =>
    join(workspace, relative(runtime.realPath(originalWorkspace!), runtime.realPath(path)));
  const result: RunPlugins & { alternates: string[] } = {
    directories: [],
    alternates: [],
    copies: toHomePaths(installation?.roots),
    marketplaceFiles: toHomePaths(installation?.marketplaceFiles),
    settings: installation ? await copyInstallation(installation, home, context) : {},
  };
  for (const [index, { name, directory, mode, marketplace }] of plugins.entries()) {
    if (mode === "install") result.directories.push(join(home, installation!.pluginPaths[name]));
    else if (mode === "workspace") {
      result.directories.push(toWorkspacePath(directory));
      const original = marketplace!.original!;
      result.marketplaceFiles.push(join(toWorkspacePath(original.directory), original.file));
    } else {
      // A plugin with no manifest is named after its directory.
      const copy = join(home, "plugins", String(index), basename(directory));
      result.alternates.push(...(await copyRelocated(directory, copy, context)).alternates);
      result.directories.push(copy);
      result.copies.push(copy);
    }
  }
  return result;
}
