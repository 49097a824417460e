import { dirname, isAbsolute, join, relative } from "node:path";
import { tryLstat } from "../../platform/files.ts";
import { isInside, tryReadLink, tryRealPath } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import type { GitRunner, WorkingTree } from "./git_files.ts";

/** The user's directory that part of a snapshot comes from. */
export interface SnapshotSource {
  tree: WorkingTree;
  /** A symlink to a path outside this directory keeps its text, and so is dangling once it is installed. */
  boundary: string;
  /** The snapshot's path for `target`, which is in `boundary` and which the symlink at the snapshot's `link` names. */
  locateTarget(target: string, link: string): string;
}

/** The user's paths that a snapshot lacks. */
export interface OmittedPaths {
  ignoredPaths: string[];
  /** The symlinks that resolve only on this machine. */
  danglingLinks: string[];
}

/** A new git repository with one commit, which has copies of the user's files. */
export class Snapshot {
  /** The snapshot's path of each real path that was added. */
  readonly #paths = new Map<string, string>();

  constructor(readonly directory: string) {
    runtime.makeDirectory(directory);
  }

  /** Copies the file or directory at the real `path` to the absolute `destination`, with the targets of its symlinks. */
  async add(path: string, destination: string, source: SnapshotSource): Promise<OmittedPaths> {
    this.#paths.set(path, destination);
    const { files, ignoredPaths } = await source.tree.list(path);
    const omitted: OmittedPaths = { ignoredPaths, danglingLinks: [] };
    for (const file of files) {
      const copy = join(destination, relative(path, file));
      if (tryLstat(copy)) continue;
      runtime.makeDirectory(dirname(copy));
      const text = tryReadLink(file);
      if (text === undefined) {
        runtime.copyFile(file, copy);
        continue;
      }
      const target = tryRealPath(file);
      if (!target || isAbsolute(text) || !isInside(source.boundary, target)) {
        runtime.symlink(text, copy);
        if (target) omitted.danglingLinks.push(file);
        continue;
      }
      const existing = isInside(path, target) ? join(destination, relative(path, target)) : this.#findCopy(target);
      const targetCopy = existing ?? source.locateTarget(target, copy);
      if (targetCopy !== copy) runtime.symlink(relative(dirname(copy), targetCopy) || ".", copy);
      if (existing) continue;
      const { ignoredPaths, danglingLinks } = await this.add(target, targetCopy, source);
      omitted.ignoredPaths.push(...ignoredPaths);
      omitted.danglingLinks.push(...danglingLinks);
    }
    return omitted;
  }

  /** Writes a file at the relative `path`. It replaces a copy, and never writes through a symlink. */
  writeFile(path: string, text: string): void {
    const file = join(this.directory, path);
    runtime.makeDirectory(dirname(file));
    if (!isInside(this.directory, runtime.realPath(dirname(file)))) {
      throw new Error(`${dirname(path)} is a symlink to a directory outside the marketplace`);
    }
    if (tryLstat(file)) runtime.remove(file);
    runtime.writeText(file, text);
  }

  async commit(git: GitRunner): Promise<void> {
    await git(this.directory, "init", "--quiet", "--template=", "--initial-branch=main");
    await git(this.directory, "add", "--all", "--force");
    await git(this.directory, "commit", "--quiet", "--allow-empty", "--message=Snapshot");
  }

  #findCopy(target: string): string | undefined {
    const [path, copy] = this.#paths.entries().find(([path]) => isInside(path, target)) ?? [];
    return path && join(copy!, relative(path, target));
  }
}
