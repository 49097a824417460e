import { basename, dirname, join, relative } from "node:path";
import { tryStat } from "../platform/files.ts";
import { isInside, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { type CopyContext, copyRelocated, copyTree, isolateTree, isOwnerWritable } from "./copy_directory.ts";
import { type DirectoryScan, scanDirectory } from "./scan_directory.ts";

/** The files that an agent works on. */
export interface Workspace {
  /** Where the agent finds it. */
  path: string;
  /** Where this process finds it. */
  directory: string;
  /** The overlay's upper directory, if it is an overlay. */
  upperDirectory?: string;
  /** The host's paths that it depends on: symlinks' targets and git's alternates. */
  dependencies: string[];
  /** For a relocated workspace: the relative paths of the executables in its `bin` and `.bin` directories. */
  executables: string[];
}

/** Creates a workspace that the agent finds in the run's directory: a copy of `original`, or else an empty one. */
export async function createRelocatedWorkspace(original: string | undefined, context: CopyContext): Promise<Workspace> {
  const path = join(context.directory.path, "workspace");
  runtime.makeDirectory(path);
  const { executables = [], alternates = [] } = original ? await copyRelocated(original, path, context) : {};
  const ownExecutables = resolveDirectories(executables.map((executable) => join(path, executable)))
    .map((executable) => relative(path, executable));
  return { path, directory: path, dependencies: alternates, executables: ownExecutables };
}

/**
 * Creates a workspace for the sandbox to mount at `original`'s own path. It is an overlay, unless `mustCopy` is set, a copy
 * is as cheap, or an overlay cannot work. No symlink's target for which `isPrivate` holds becomes a dependency.
 */
export async function createMountedWorkspace(
  original: string,
  context: CopyContext,
  isPrivate: (path: string) => boolean,
  mustCopy: boolean,
): Promise<Workspace> {
  const scan = await context.scan(runtime.realPath(original));
  const overlay = scan.isSmall || mustCopy ? undefined : await tryMountOverlay(scan, context);
  const directory = overlay?.merged ?? join(context.directory.path, "workspace");
  if (!overlay) await copyTree(scan, directory, context);
  const dependencies = await isolateTree(scan, directory, context, false);
  const scans = [scan];
  for (const { root, symlinks } of scans) {
    for (const link of symlinks.map((path) => join(root, path))) {
      const target = tryRealPath(link);
      const info = target && tryStat(target);
      if (!info || !info.isFile && !info.isDirectory || /^\/(dev|proc)(\/|$)/.test(target)) continue;
      if (isPrivate(target) && !isInside(scan.root, target)) {
        context.notify(`${link} is a symlink to ${target}, which stays hidden unless sandbox.read names it`);
        continue;
      }
      // Node resolves a package's dependencies from its real path, as pnpm's layout requires.
      const packages = /^.*?\/node_modules(?=\/)/s.exec(target)?.[0];
      const tree = packages && !isInside(packages, scan.root) ? packages : target;
      // With the link itself, the sandbox recreates each symlink on the way to its target.
      dependencies.push(link, tree);
      if (tryStat(tree)!.isDirectory && !scans.some(({ root }) => isInside(root, tree))) {
        scans.push(await context.scan(tree));
      }
    }
  }
  return {
    path: scan.root,
    directory,
    upperDirectory: overlay?.upper,
    dependencies: [...new Set(dependencies)],
    executables: [],
  };
}

/** Updates the `executables` of a relocated `workspace` whose files have changed. */
export async function refreshExecutables(workspace: Workspace, signal: AbortSignal): Promise<void> {
  const { root, executables } = await scanDirectory(workspace.directory, signal);
  workspace.executables = resolveDirectories(executables.map((executable) => join(root, executable)))
    .filter((executable) => isInside(root, executable)).map((executable) => relative(root, executable));
}

/** Replaces the directory of each of `paths` by its real path, and removes duplicates. */
function resolveDirectories(paths: readonly string[]): string[] {
  return [...new Set(paths.map((path) => join(tryRealPath(dirname(path)) ?? dirname(path), basename(path))))];
}

async function tryMountOverlay(
  { root, hasForeignOwner }: DirectoryScan,
  { directory, notify }: CopyContext,
): Promise<{ merged: string; upper: string } | undefined> {
  const overlay = hasForeignOwner
    ? { error: "some of its files have another owner or group" }
    : !isOwnerWritable(root) || isInside(root, directory.path)
    ? { error: "it is read-only, or contains the temporary directory" }
    : await directory.mountOverlay(root);
  if (!("error" in overlay)) return overlay;
  notify(`each run copies ${root}, since it cannot be an overlay: ${overlay.error.split("\n")[0]}`);
}
