import { braceExpand, Minimatch } from "minimatch";
import { tryStat } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { quote } from "../../util/text.ts";

const SEGMENT_OPTIONS = { dot: true, nobrace: true, nocomment: true, noext: true, nonegate: true };

/** A file or directory that exists. */
export interface GlobMatch {
  /** Its path in the form of the pattern: relative, absolute or from `~`. */
  path: string;
  hostPath: string;
}

interface GlobOptions {
  isNearName?(segment: string, name: string): boolean;
  excludedNames?: readonly string[];
}

/**
 * Lists what matches `pattern` among the agent's files, which only `locateFile` can map to the host's. A wildcard matches
 * dotfiles. A name with brackets is literal if it exists. Throws if a path cannot be observed. With `isNearName`,
 * a literal segment that does not exist stands for each name that satisfies it. `**` does not enter `excludedNames`.
 */
export function expandGlob(
  pattern: string,
  locateFile: RunRecord["locateFile"],
  { isNearName, excludedNames = [] }: GlobOptions = {},
): GlobMatch[] {
  function findExisting(path: string): GlobMatch[] {
    const location = locateFile(path);
    if ("error" in location) throw new Error(path === pattern ? location.error : `${quote(path)}: ${location.error}`);
    return tryStat(location.path) ? [{ path, hostPath: location.path }] : [];
  }

  /** `directory` is empty or ends with a slash. */
  function expand(directory: string, [segment, ...rest]: string[]): GlobMatch[] {
    const descend = (name: string): GlobMatch[] =>
      rest.length > 0 ? expand(`${directory}${name}/`, rest) : findExisting(directory + name);
    const isLiteral = !/[*?[]/.test(segment);
    if (isLiteral && (!isNearName || findExisting(directory + segment).length > 0)) return descend(segment);
    const [parent] = findExisting(directory || ".");
    if (!parent || !tryStat(parent.hostPath)!.isDirectory) return [];
    const entries = runtime.readDirectory(parent.hostPath);
    if (segment === "**") {
      const nested = entries.filter(({ name, isDirectory }) => isDirectory && !excludedNames.includes(name))
        .flatMap(({ name }) => expand(`${directory}${name}/`, [segment, ...rest]));
      return [...expand(directory, rest.length > 0 ? rest : ["*"]), ...nested];
    }
    const names = entries.map(({ name }) => name).sort();
    if (isLiteral) return names.filter((name) => isNearName!(segment, name)).flatMap(descend);
    if (segment.includes("[") && names.includes(segment)) return descend(segment);
    const matcher = new Minimatch(segment, SEGMENT_OPTIONS);
    return names.filter((name) => matcher.match(name)).flatMap(descend);
  }

  const matches = [...new Set([...braceExpand(pattern), pattern])].flatMap((each) => expand("", each.split("/")));
  return [...new Map(matches.map((match) => [match.path, match])).values()];
}
