import { basename, dirname, isAbsolute, join, normalize } from "node:path";
import { tryLstat } from "../platform/files.ts";
import { findProgram } from "../platform/find_program.ts";
import { tryReadDirectory, tryReadLink } from "../platform/paths.ts";
import { MachineError } from "../platform/machine_error.ts";
import { tryKill } from "../platform/process_tree.ts";
import { runtime } from "../platform/runtime.ts";
import { readTextStream, startProgram } from "../platform/start_program.ts";
import { mayHoldSecrets, SECRET_FILE_GLOBS } from "./workspace_secrets.ts";

/** A copy, which has none of an overlay's limits, takes about 20 ms at these sizes. */
const MAX_SMALL_ENTRY_COUNT = 300;
const MAX_SMALL_BYTES = 8 * 1024 * 1024;

/** The executables that tools put on PATH. Of a node_modules only `.bin` counts, since Node loads the other files. */
const BIN_ENTRY = /^(?!(.*\/)?(\.git\/|node_modules\/(?!\.bin\/)))(.*\/)?\.?bin\/[^/]+$/s;

/** What a directory contains that a plain copy or overlay gets wrong. Paths are relative to `root`. */
export interface DirectoryScan {
  /** The directory's real path. */
  root: string;
  isSmall: boolean;
  /** Some readable entry has another owner or group than this process. */
  hasForeignOwner: boolean;
  /** The symlinks whose text is absolute, or may lead outside `root`. */
  symlinks: string[];
  /** Sockets, pipes and devices. */
  specialFiles: string[];
  unreadablePaths: string[];
  /** The files that may hold credentials. */
  secretFiles: string[];
  /** Each `.git`. */
  gitPaths: string[];
  /** The executables in each `bin` and `.bin`, which may be a symlink. */
  executables: string[];
}

/** Scans the directory at the real path `root`. Entries that need no handling never reach this process. */
export async function scanDirectory(root: string, signal: AbortSignal): Promise<DirectoryScan> {
  const [uid, gid] = [runtime.uid(), runtime.gid()];
  const tests = `! -type f ! -type d -o ! -user ${uid} -o ! -group ${gid} -o ! -perm -400 -o -type d ! -perm -100` +
    ` -o -name .git -o -path *bin/*${SECRET_FILE_GLOBS.map((glob) => ` -o -name ${glob}`).join("")}`;
  const env = { PATH: `/usr/bin:/bin:${runtime.env("PATH")}` };
  const child = await startProgram(["find", ".", "(", ...tests.split(" "), ")", "-print0"], root, env);
  child.endStdin();
  const scan: DirectoryScan = {
    ...{ root, isSmall: isSmallDirectory(root), hasForeignOwner: false },
    ...{ symlinks: [], specialFiles: [], unreadablePaths: [], secretFiles: [], gitPaths: [], executables: [] },
  };
  const addExecutable = (path: string): void => {
    if (BIN_ENTRY.test(join(basename(root), path)) && findProgram(join(root, path))) scan.executables.push(path);
  };
  const classify = (path: string): void => {
    const absolutePath = join(root, path);
    const info = tryLstat(absolutePath);
    if (!info) return;
    if (!info.isFile && !info.isDirectory && !info.isSymlink) scan.specialFiles.push(path);
    else if (!info.isSymlink && !isReadable(absolutePath, info.isDirectory)) scan.unreadablePaths.push(path);
    else {
      scan.hasForeignOwner ||= info.uid !== uid || info.gid !== gid;
      if (info.isSymlink && !isInternalLink(path, tryReadLink(absolutePath) ?? "")) scan.symlinks.push(path);
      if (mayHoldSecrets(path)) scan.secretFiles.push(path);
      if (basename(path) === ".git") scan.gitPaths.push(path);
      addExecutable(path);
      // `find` does not follow a symlink.
      if (info.isSymlink && /^\.?bin$/.test(basename(path))) {
        for (const { name } of tryReadDirectory(absolutePath)) addExecutable(join(path, name));
      }
    }
  };
  const abort = (): void => tryKill(child.pid);
  signal.addEventListener("abort", abort);
  const pendingErrors = readTextStream(child.stderr);
  const decoder = new TextDecoder();
  let partialPath = "";
  for await (const chunk of child.stdout) {
    const paths = (partialPath + decoder.decode(chunk, { stream: true })).split("\0");
    partialPath = paths.pop()!;
    for (const path of paths) classify(normalize(path));
  }
  signal.removeEventListener("abort", abort);
  const [status, errors] = await Promise.all([child.status, pendingErrors]);
  // An unreadable directory is in `find`'s stdout too, and a file may be removed during the scan.
  const error = errors.split("\n").find((line) => !/^$|(Permission denied|No such file or directory)$/.test(line));
  if (error || status.signal) throw new MachineError(`scan ${root}`, error ?? `find was killed by ${status.signal}`);
  return scan;
}

function isSmallDirectory(root: string): boolean {
  const directories = [root];
  let [entryCount, bytes] = [0, 0];
  for (const directory of directories) {
    for (const { name, isDirectory } of tryReadDirectory(directory)) {
      if (isDirectory) directories.push(join(directory, name));
      else bytes += tryLstat(join(directory, name))?.size ?? 0;
      if (++entryCount > MAX_SMALL_ENTRY_COUNT || bytes > MAX_SMALL_BYTES) return false;
    }
  }
  return true;
}

function isReadable(path: string, isDirectory: boolean): boolean {
  try {
    runtime.open(isDirectory ? `${path}/.` : path).close();
    return true;
  } catch {
    return false;
  }
}

/** Whether the symlink at the relative `path` stays inside the root. A `..` after a name may follow another symlink. */
function isInternalLink(path: string, text: string): boolean {
  return !isAbsolute(text) && !/(^|\/)(?!\.\.?\/)[^/]+\/+\.\.(\/|$)/.test(text) &&
    !/^\.\.(\/|$)/.test(join(dirname(path), text));
}
