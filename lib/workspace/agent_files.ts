// Reads an agent's files. This process is not sandboxed, so the agent's symlinks must not expose what it cannot read.
import { dirname, join, resolve } from "node:path";
import { LIMITS } from "../util/limits.ts";
import { quote } from "../util/text.ts";
import { tryLstat, tryStat } from "../platform/files.ts";
import { describeSystemError } from "../platform/machine_error.ts";
import { isInside, MAX_SYMLINK_COUNT, tryReadDirectory, tryReadLink, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";

/** The agent's file system. */
export interface AgentFileSystem {
  /** Where this process finds the agent's symlink-free `path`, or `undefined` if the host has nothing for it. */
  toHostPath(path: string): string | undefined;
  /** The symlinks that exist only for the agent. */
  listSymlinks(): [path: string, text: string][];
}

const HOST_FILE_SYSTEM: AgentFileSystem = { toHostPath: (path) => path, listSymlinks: () => [] };

/** Resolves the absolute `path` as the agent does. Returns the host's path for it, or why it cannot be observed. */
export function locateAgentFile(path: string, fileSystem = HOST_FILE_SYSTEM): { path: string } | { error: string } {
  const location = resolveAgentPath(path, fileSystem);
  return "error" in location ? location : { path: location.hostPath };
}

/** `locateAgentFile`, which also returns the agent's own symlink-free `path`. */
export function resolveAgentPath(
  path: string,
  fileSystem = HOST_FILE_SYSTEM,
): { path: string; hostPath: string } | { error: string } {
  let linkCount = 0;
  function resolvePath(base: string, path: string): string {
    return path.split("/").reduce((directory, name) => {
      const next = join(directory, name);
      const hostPath = fileSystem.toHostPath(next);
      const ownText = hostPath && tryReadLink(hostPath);
      const text = ownText ?? fileSystem.listSymlinks().find(([link]) => link === next)?.[1];
      if (text === undefined) return next;
      const target = ++linkCount <= MAX_SYMLINK_COUNT && resolvePath(dirname(next), text);
      if (target && (!ownText || tryLstat(fileSystem.toHostPath(target) ?? ""))) return target;
      throw new Error(`it goes through a link to ${quote(text)}, which cannot be followed`);
    }, path.startsWith("/") ? "/" : base);
  }

  let hostPath: string | undefined;
  try {
    hostPath = fileSystem.toHostPath(path = resolvePath("/", path));
    if (hostPath === undefined) return { error: "it is outside the sandbox" };
    runtime.stat(hostPath);
  } catch (error) {
    const cause = describeSystemError(error);
    if (hostPath === undefined) return { error: cause };
    if (!/No such file|Not a directory/.test(cause)) return { error: `cannot look at it: ${cause}` };
  }
  return { path, hostPath };
}

/** The text of the regular file at `path`, "" for anything else that exists, and `undefined` otherwise. */
export function readTextIfFile(path: string): string | undefined {
  const info = tryStat(path);
  return info && (info.isFile && info.size <= LIMITS.bodyBytes ? runtime.readText(path) : "");
}

/** `readTextIfFile` for a `path` that resolves inside `directory`. */
export function readAgentFile(directory: string, path: string): string | undefined {
  const real = tryRealPath(resolve(directory, path));
  return real && isInside(directory, real) ? readTextIfFile(real) : undefined;
}

/** The text of all the files that `globs` match. A glob is relative to `home`, and a segment may start with `*`. */
export function readLogs(home: string, globs: readonly string[] = []): string {
  return listLogs(home, globs).map((path) => readAgentFile(home, path) ?? "").join("\n");
}

/** The relative paths that `readLogs` reads. */
export function listLogs(home: string, globs: readonly string[] = []): string[] {
  const expandSegment = (paths: string[], segment: string): string[] =>
    paths.flatMap((path) =>
      segment.startsWith("*")
        ? tryReadDirectory(join(home, path)).filter(({ name, isSymlink }) =>
          !isSymlink && name.endsWith(segment.slice(1))
        )
          .map(({ name }) => join(path, name))
        : join(path, segment)
    );
  return globs.flatMap((glob) => glob.split("/").reduce(expandSegment, [""]));
}
