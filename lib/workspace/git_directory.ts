import { dirname, isAbsolute, join, resolve } from "node:path";
import { tryLstat, tryStat } from "../platform/files.ts";
import { isInside, tryReadDirectory, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";

/** The entries of a repository's common directory that belong only to its main working tree. */
const PER_WORKTREE_ENTRY = /^([A-Z_]+|index(\.lock)?|rebase-.*|sequencer|config\.worktree|worktrees|modules)$/;

/**
 * Makes `target`, the copy of the `.git` at `source` in the directory `root`, a repository that cannot change the
 * original. Returns the object directories that it uses as alternates, which must be readable. Unless the copy
 * `isRelocated`, the agent finds it at `root`, so absolute paths inside `root` stay valid.
 */
export function detachRepository(source: string, target: string, root: string, isRelocated: boolean): string[] {
  const gitDirectories = findGitDirectories(source, root);
  if (!isRelocated && gitDirectories.every((directory) => isInside(root, directory))) gitDirectories.length = 0;
  const alternates: string[] = [];
  const setAlternates = (objects: string, paths: string[]): void => {
    runtime.makeDirectory(join(objects, "info"));
    runtime.writeText(join(objects, "info/alternates"), paths.map((path) => `${path}\n`).join(""));
    alternates.push(...paths);
  };
  const copyMetadata = (from: string, to: string, isIncluded = (_name: string) => true): void => {
    runtime.makeDirectory(to);
    for (const { name } of tryReadDirectory(from).filter(({ name }) => isIncluded(name))) {
      const [path, info] = [join(from, name), tryStat(join(from, name))];
      if (info?.isFile) runtime.copyFile(path, join(to, name));
      else if (!info?.isDirectory) continue;
      else if (name === "objects" && tryStat(join(from, "refs"))) setAlternates(join(to, name), listObjectStores(path));
      else copyMetadata(path, join(to, name));
    }
  };

  if (gitDirectories.length > 0) runtime.remove(target);
  for (const directory of gitDirectories) {
    copyMetadata(directory, target, (name) => directory === gitDirectories.at(-1) || !PER_WORKTREE_ENTRY.test(name));
  }
  // A symlink below `target` may lead to the original, so nothing is changed through one.
  const isOwn = (name: string): boolean => tryRealPath(join(target, name)) === join(target, name);
  if (!tryLstat(target)?.isDirectory) return [];
  if (gitDirectories.length === 0 && isOwn("objects/info/alternates")) {
    setAlternates(join(target, "objects"), listObjectStores(join(source, "objects")).slice(1));
  }
  if (!isRelocated && gitDirectories.length === 0) return alternates;
  for (const name of ["worktrees", "commondir", "gitdir", "locked"].filter(isOwn)) runtime.remove(join(target, name));
  const settings = gitDirectories.length > 0
    ? /^[ \t]*(worktree|bare)[ \t]*=.*\n?/gim
    : /^[ \t]*worktree[ \t]*=.*\n?/gim;
  for (const path of ["config", "config.worktree"].filter(isOwn).map((name) => join(target, name))) {
    const text = runtime.readText(path);
    if (text.match(settings)) runtime.writeText(path, text.replace(settings, ""));
  }
  return alternates;
}

/**
 * The directories of the repository that the file or symlink `dotGit` points to: the common directory of its worktrees,
 * if any, and then its own. Empty if `dotGit` is a directory, or is valid in a copy of `root` at any path.
 */
function findGitDirectories(dotGit: string, root: string): string[] {
  const info = tryStat(dotGit);
  if (info?.isDirectory) return [runtime.realPath(dotGit)].filter((path) => !isInside(root, path));
  const pointer = info?.isFile && /^gitdir: (.*)/.exec(runtime.readText(dotGit))?.[1];
  if (!pointer) return [];
  const directory = resolve(dirname(dotGit), pointer);
  const commonPointer = join(directory, "commondir");
  if (tryStat(commonPointer)) return [resolve(directory, runtime.readText(commonPointer).trim()), directory];
  if (!isAbsolute(pointer) && isInside(root, directory)) return [];
  if (tryStat(directory)) return [directory];
  throw new Error(`${dotGit} points to the repository ${directory}, which does not exist`);
}

/** The object directory `objects`, and then its alternates, transitively. */
function listObjectStores(objects: string): string[] {
  const stores = new Set([objects]);
  for (const store of stores) {
    const file = join(store, "info/alternates");
    for (const line of tryStat(file) ? runtime.readText(file).split("\n") : []) {
      if (/^[^#]/.test(line) && tryStat(resolve(store, line))) stores.add(resolve(store, line));
    }
  }
  return [...stores];
}
