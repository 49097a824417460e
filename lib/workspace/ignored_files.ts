import { dirname, join } from "node:path";
import { tryLstat } from "../platform/files.ts";
import { listSelfAndAncestors, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { readTextStream, startProgram } from "../platform/start_program.ts";

/** Those of the absolute `files` that git ignores. Without git, or outside a repository, there are none. */
export async function findIgnoredFiles(files: readonly string[]): Promise<Set<string>> {
  // git rejects a path that goes through a symlink.
  const filesByRealPath = Map.groupBy(new Set(files), (file) => tryRealPath(file) ?? file);
  const pathsByRepository = Map.groupBy(
    filesByRealPath.keys(),
    (path) => listSelfAndAncestors(dirname(path)).find((directory) => tryLstat(join(directory, ".git"))),
  );
  const ignoredPaths = await Promise.all(
    Array.from(pathsByRepository, ([repository, paths]) => repository ? checkIgnore(repository, paths) : []),
  );
  return new Set(ignoredPaths.flat().flatMap((path) => filesByRealPath.get(path) ?? []));
}

async function checkIgnore(repository: string, paths: readonly string[]): Promise<string[]> {
  // This runs outside the sandbox, and a repository's `core.fsmonitor` names a program.
  const command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-z", "--stdin"];
  // Inside a git hook, these variables name another repository.
  const { GIT_DIR: _, GIT_WORK_TREE: __, GIT_INDEX_FILE: ___, ...env } = runtime.allEnv();
  const child = await startProgram(command, repository, env).catch(() => undefined);
  if (!child) return [];
  child.write(paths.map((path) => `${path}\0`).join(""));
  child.endStdin();
  const [stdout] = await Promise.all([readTextStream(child.stdout), readTextStream(child.stderr), child.status]);
  return stdout.split("\0");
}
