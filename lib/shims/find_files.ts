import { basename } from "node:path";
import { MachineError } from "../platform/machine_error.ts";
import { isInside } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { readTextStream, startProgram } from "../platform/start_program.ts";

/** The depth to which a directory of installed software is searched. A full search of `/usr` can take a minute. */
const MAX_INSTALLATION_DEPTH = 6;

/** The large directories of installed software that contain no commands. */
const PRUNED_NAMES = ["include", "src", "doc", "man", "locale", "icons", "__pycache__", "*-packages"];

/** A search for files by name. */
export interface FileQuery {
  /** Real paths. */
  roots: readonly string[];
  /** Each also matches with a suffix, as `python` does `python3.13` and `git` does `git-push`. */
  names: readonly string[];
  /** The roots contain installed software, so the search is limited in depth and skips `PRUNED_NAMES`. */
  isInstallation: boolean;
}

/** The paths of the files and symlinks that match `query`. It follows no symlink. */
export async function findFiles({ roots, names, isInstallation }: FileQuery): Promise<string[]> {
  if (roots.length === 0) return [];
  const matchAny = (patterns: readonly string[]): string[] => {
    return ["(", ...patterns.flatMap((pattern) => ["-o", "-name", pattern]).slice(1), ")"];
  };
  const patterns = names.map((name) => name.replace(/[*?[\\]/g, "\\$&")).flatMap((name) => [name, `${name}[-0-9]*`]);
  const limits = isInstallation
    ? ["-maxdepth", `${MAX_INSTALLATION_DEPTH}`, "-type", "d", ...matchAny(PRUNED_NAMES), "-prune", "-o"]
    : [];
  const command = ["find", ...roots, ...limits, ...matchAny(patterns), "!", "-type", "d", "-print0"];
  const child = await startProgram(command, "/", { PATH: `/usr/bin:/bin:${runtime.env("PATH")}` });
  child.endStdin();
  const [output, errors, { signal }] = await Promise.all([
    readTextStream(child.stdout),
    readTextStream(child.stderr),
    child.status,
  ]);
  const error = errors.split("\n").find((line) => !/^$|(Permission denied|No such file or directory)$/.test(line));
  if (error || signal) throw new MachineError("find the mocked programs", error ?? `find was killed by ${signal}`);
  return output.split("\0").slice(0, -1);
}

/** Creates a `findFiles` that searches each root for each name only once. */
export function createCachedFileFinder(): typeof findFiles {
  const searches = new Map<string, Promise<string[]>>();
  return async ({ roots, names, isInstallation }) => {
    const pairs = roots.flatMap((root) =>
      names.map((name) => ({ root, name, key: `${isInstallation}${root}\0${name}` }))
    );
    const missing = pairs.filter(({ key }) => !searches.has(key));
    const search = findFiles({
      roots: [...new Set(missing.map(({ root }) => root))],
      names: [...new Set(missing.map(({ name }) => name))],
      isInstallation,
    });
    for (const { key } of missing) searches.set(key, search);
    const paths = (await Promise.all(new Set(pairs.map(({ key }) => searches.get(key)!)))).flat();
    return [...new Set(paths)].filter((path) =>
      roots.some((root) => isInside(root, path)) && names.some((name) => basename(path).startsWith(name))
    );
  };
}
