import { dirname, join, relative, resolve } from "node:path";
import { tryLstat, tryStat } from "../platform/files.ts";
import { isInside, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { detachRepository } from "./git_directory.ts";
import type { DirectoryScan } from "./scan_directory.ts";
import type { RunDirectory } from "./run_directory.ts";

/** What a run provides for copying its files. */
export interface CopyContext {
  directory: RunDirectory;
  /** The run has a mount namespace, and needs no real copies. */
  allowsOverlay?: boolean;
  /** `scanDirectory`, cached for the invocation. */
  scan(root: string): Promise<DirectoryScan>;
  /** Runs `command`, and returns its stderr if it fails. Throws if the run is interrupted. */
  execute(command: string[]): Promise<string | undefined>;
  /** Prints `message` for the user, once in an invocation. */
  notify(message: string): void;
}

/** What a relocated copy contains and depends on. */
export interface CopyResult {
  /** As in `DirectoryScan`, relative to the copy. */
  executables: string[];
  /** The git object directories that must be readable. */
  alternates: string[];
}

/** Copies `scan.root` to `target`, with times, modes and symlinks as they are. Unreadable entries are left out. */
export async function copyTree(scan: DirectoryScan, target: string, context: CopyContext): Promise<void> {
  const { root, unreadablePaths } = scan;
  if (isInside(root, target)) throw new Error(`${root} contains the temporary directory, so the copy would never end`);
  runtime.makeDirectory(target);
  // GNU cp clones files by default, and that of macOS with -c. As root, `ownership` would keep a foreign owner.
  const preserve = runtime.os() === "darwin"
    ? "-pc"
    : `--preserve=mode,timestamps,links${scan.hasForeignOwner ? "" : ",ownership"}`;
  // The shell starts a program sooner, but cannot be interrupted.
  const execute = (...command: string[]): Promise<string | undefined> =>
    scan.isSmall ? context.directory.shell.run(command.map(shellQuote).join(" ")) : context.execute(command);
  const output = await execute("cp", "-RP", preserve, `${root}/.`, target);
  const error = output?.split("\n").find((line) => !/Permission denied$|\(not copied\)\.?$/.test(line));
  if (error !== undefined) throw new Error(error || `cp failed on ${root}`);
  // A directory that is read-only from its root down is so because of where it is stored, and an agent must work in it.
  if (!isOwnerWritable(root)) await execute("chmod", "-R", "u+w", target);
  for (const path of unreadablePaths) context.notify(`${join(root, path)} is unreadable, so runs do not have it`);
  await removeEntries(target, unreadablePaths, context);
}

/** Removes sockets and pipes from `target`, a copy or overlay of `scan.root`, and detaches its repositories. */
export async function isolateTree(
  scan: DirectoryScan,
  target: string,
  context: CopyContext,
  isRelocated: boolean,
): Promise<string[]> {
  await removeEntries(target, scan.specialFiles, context);
  return scan.gitPaths.filter((path) => tryLstat(join(target, path)))
    .flatMap((path) => detachRepository(join(scan.root, path), join(target, path), scan.root, isRelocated));
}

/**
 * Copies `source` for use at another path, so that no write in `target` reaches the original. A symlink within `source`
 * points into the copy. Any other is replaced by a copy of its target, if that exists. `parents` are being copied already.
 */
export async function copyRelocated(
  source: string,
  target: string,
  context: CopyContext,
  parents: readonly string[] = [],
): Promise<CopyResult> {
  const root = runtime.realPath(source);
  if (parents.some((parent) => isInside(root, parent))) {
    throw new Error(`${parents.at(-1)} has a symlink to ${root}, a directory that contains it`);
  }
  const scan = await context.scan(root);
  await copyTree(scan, target, context);
  const result = { executables: [...scan.executables], alternates: await isolateTree(scan, target, context, true) };
  for (const path of scan.symlinks) {
    const [link, copy] = [join(root, path), join(target, path)];
    if (!tryLstat(copy)?.isSymlink) continue;
    const destination = tryRealPath(link) ?? resolve(dirname(link), runtime.readLink(copy));
    const info = tryStat(destination);
    if (!info && !isInside(root, destination)) continue;
    await withWritableParent(copy, async () => {
      runtime.remove(copy);
      if (isInside(root, destination)) runtime.symlink(relative(dirname(link), destination) || ".", copy);
      else if (info!.isFile) {
        runtime.copyFile(destination, copy);
        runtime.chmod(copy, info!.mode! & 0o777 | (isOwnerWritable(root) ? 0 : 0o200));
      } else if (info!.isDirectory) {
        const { executables, alternates } = await copyRelocated(destination, copy, context, [...parents, root]);
        result.executables.push(...executables.map((executable) => join(path, executable)));
        result.alternates.push(...alternates);
      }
    });
  }
  return result;
}

/** Whether the owner has write permission on `path`. */
export function isOwnerWritable(path: string): boolean {
  return (runtime.stat(path).mode! & 0o200) !== 0;
}

async function removeEntries(target: string, paths: readonly string[], { directory }: CopyContext): Promise<void> {
  for (const path of paths.map((path) => join(target, path)).filter(tryLstat)) {
    await withWritableParent(path, () => directory.shell.run(`remove ${shellQuote(path)}`));
  }
}

async function withWritableParent(path: string, change: () => Promise<unknown>): Promise<void> {
  const mode = runtime.stat(dirname(path)).mode! & 0o7777;
  runtime.chmod(dirname(path), mode | 0o200);
  await change();
  runtime.chmod(dirname(path), mode);
}
