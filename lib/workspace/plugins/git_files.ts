// Lists the files that a commit of a working tree would have. No command here writes to the user's repository.
import { basename, dirname, join } from "node:path";
import { tryLstat } from "../../platform/files.ts";
import { isInside, tryRealPath } from "../../platform/paths.ts";

/** Runs git in `cwd`, and returns its stdout. Throws with its stderr if it fails. */
export type GitRunner = (cwd: string, ...args: string[]) => Promise<string>;

/** A directory whose ignore rules apply to the paths in it. */
export interface WorkingTree {
  /** The root of its repository, if it has one. */
  repository?: string;
  /** The absolute paths of the files and symlinks at the real `path`, and of what git ignores there. */
  list(path: string): Promise<{ files: string[]; ignoredPaths: string[] }>;
}

/**
 * Opens the working tree of the real path `directory`. If no repository has a file of it, as with a build's output, only
 * its own `.gitignore` files apply. `emptyRepository` is a git directory with no index.
 */
export async function openWorkingTree(
  directory: string,
  git: GitRunner,
  emptyRepository: string,
): Promise<WorkingTree> {
  const root = await git(directory, "rev-parse", "--show-toplevel").catch((error) => {
    if (!error.message.includes("not a git repository")) throw error;
  });
  const isShipped = root && await git(directory, "ls-files", "--cached", "--others", "--exclude-standard");
  const repository = isShipped ? root.replace(/\n$/, "") : undefined;
  return {
    repository,
    list(path) {
      const workTree = isInside(directory, path) ? directory : dirname(path);
      return listFiles(path, git, repository ? [] : [`--git-dir=${emptyRepository}`, `--work-tree=${workTree}`]);
    },
  };
}

async function listFiles(path: string, git: GitRunner, options: string[]): ReturnType<WorkingTree["list"]> {
  const [cwd, pathspec] = tryLstat(path)!.isDirectory ? [path, "."] : [dirname(path), basename(path)];
  const runList = async (...args: string[]): Promise<string[]> => {
    const command = ["--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", ...args];
    const names = (await git(cwd, ...options, ...command, "--", pathspec)).split("\0").filter(Boolean);
    return [...new Set(names)].map((name) => join(cwd, name.replace(/\/$/, "")));
  };
  const files: string[] = [];
  const ignoredPaths = await runList("--ignored", "--directory");
  for (const entry of await runList("--cached")) {
    // The index also has deleted files, and those whose directory is now a symlink.
    const info = tryRealPath(dirname(entry)) === dirname(entry) ? tryLstat(entry) : undefined;
    if (info?.isFile || info?.isSymlink) files.push(entry);
    else if (info?.isDirectory && entry !== path && tryLstat(join(entry, ".git"))) {
      const submodule = await listFiles(entry, git, []);
      files.push(...submodule.files);
      ignoredPaths.push(...submodule.ignoredPaths);
    }
  }
  return { files, ignoredPaths };
}
