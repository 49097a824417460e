import { dirname, join } from "node:path";
import { tryLstat, tryStat } from "../platform/files.ts";
import { isInside, listSelfAndAncestors, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { type CopyContext, copyRelocated } from "./copy_directory.ts";
import { preparePlugins, type RunPlugins } from "./plugins/prepare_plugins.ts";
import { getTempDirectory } from "./run_directory.ts";
import { seedHome } from "./seed_home.ts";

/** A Unix socket's path has at most 108 bytes, and agents create theirs some levels below the run's directory. */
const MAX_PARENT_BYTES = 60;

/** The directories of a run, as the agent finds them. */
export interface RunPaths {
  home: string;
  workspace: string;
  skill: string;
  plugins: RunPlugins;
}

/**
 * The parent for a run's directory: the user's temporary directory if it is suitable, and else /tmp. Agents read
 * instructions and plugins from their workspace's ancestors, so none may be visible. `isVisible` is the sandbox's, if any.
 */
export function chooseParentDirectory({ workspace, mocks }: LoadedCase, isVisible?: (path: string) => boolean): string {
  const parent = getTempDirectory();
  if (parent === "/tmp") return parent;
  // A shim's `#!` line names a file in the run's directory, and cannot contain whitespace.
  const isUnusablePath = new TextEncoder().encode(parent).length > MAX_PARENT_BYTES ||
    /\s/.test(parent) && mocks.decls.some(({ match }) => match.program);
  const isUnsuitable = isVisible
    ? isVisible(parent) || isUnusablePath && tryStat(parent)
    : listSelfAndAncestors(parent).some((directory) => tryStat(join(directory, ".git")));
  return isUnsuitable || workspace && isInside(tryRealPath(workspace) ?? workspace, parent) ? "/tmp" : parent;
}

/** Creates a run's subdirectories, and copies the case's home, skill and plugins. `dependencies` are the git alternates of those. */
export async function prepareRunDirectory(
  loaded: LoadedCase,
  workspace: string,
  context: CopyContext,
): Promise<Omit<RunPaths, "workspace"> & { dependencies: string[] }> {
  const [home, skill] = ["home", "skill"].map((name) => join(context.directory.path, name));
  const homeAlternates = await seedHome(loaded.home, home, context);
  // A mount table drops the paths that do not exist yet.
  for (const name of ["home/tmp", "tmp", "kit"]) runtime.makeDirectory(join(context.directory.path, name));
  for (const name of ["shims.log", "processes.log"]) runtime.writeText(join(context.directory.path, name), "");
  const copies = loaded.skill ? [await copyRelocated(loaded.skill.directory, skill, context)] : [];
  const { alternates, ...plugins } = await preparePlugins(loaded, { home, workspace }, context);
  const dependencies = [...homeAlternates, ...copies.flatMap(({ alternates }) => alternates), ...alternates];
  return { home, skill, plugins, dependencies };
}

/** Adds `files` to the workspace in `directory`, except those that a symlink would put outside it. */
export function addFiles(directory: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    const parent = tryRealPath(listSelfAndAncestors(join(directory, name)).find(tryLstat)!);
    const isWritable = parent && tryStat(parent)!.isDirectory && isInside(runtime.realPath(directory), parent);
    if (isWritable) writeFiles(directory, { [name]: text });
  }
}

/** Writes `files`, by their paths under `directory`. One that starts with `#!` is executable. */
function writeFiles(directory: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    runtime.makeDirectory(dirname(join(directory, name)));
    runtime.writeText(join(directory, name), text, text.startsWith("#!") ? 0o755 : undefined);
  }
}
