// The files that a path in a negative assertion missed only by its spelling.
import { basename, dirname, join, relative, resolve } from "node:path";
import { findNearText } from "../../matching/near_miss.ts";
import { isRootedPath } from "../../matching/path_predicate.ts";
import { tryStat } from "../../platform/files.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { expandGlob, type GlobMatch } from "./expand_glob.ts";

/** A copy of a file may have a less precise time. */
const MTIME_TOLERANCE_MS = 1;
/** Directories in which tools create files of any name. */
const TOOL_DIRECTORIES = [".git", "node_modules", ".venv"];

/** The relative `path` from the workspace, if it starts at the case file's directory or with the workspace's name. */
export function rebasePath(path: string, { case: { workspace, source } }: RunRecord): string | undefined {
  if (workspace === undefined || isRootedPath(path) || path.startsWith("./")) return undefined;
  const prefix = `${basename(resolve(workspace))}/`;
  const rebased = path.startsWith(prefix)
    ? !tryStat(join(workspace, prefix)) && path.slice(prefix.length)
    : relative(workspace, resolve(dirname(source.file), path)) + (path.endsWith("/") ? "/" : "");
  // A case file inside the workspace has ordinary relative paths.
  return rebased && !rebased.startsWith("..") && (path.startsWith("..") || !rebased.endsWith(path))
    ? rebased
    : undefined;
}

/**
 * An existing file that `pattern` matches from another base directory, a new or changed one with a near name, or a new
 * one in a subdirectory or with the other YAML extension.
 */
export function findNearFile(pattern: string, run: RunRecord): string | undefined {
  const { locateFile, case: { workspace, files = {} } } = run;
  if (isRootedPath(pattern) || pattern.startsWith("./")) return undefined;
  const rebased = rebasePath(pattern, run);
  const [rebasedMatch] = rebased ? expandGlob(rebased, locateFile) : [];
  if (rebasedMatch) return rebasedMatch.path;

  const statOriginal = (path: string) => workspace === undefined ? undefined : tryStat(join(workspace, path));
  const isCreated = ({ path }: GlobMatch): boolean =>
    !statOriginal(path) && !Object.keys(files).some((file) => `${file}/`.startsWith(`${path}/`));
  const isChanged = (match: GlobMatch): boolean =>
    isCreated(match) ||
    Number(tryStat(match.hostPath)?.mtime) > Number(statOriginal(match.path)?.mtime) + MTIME_TOLERANCE_MS;
  const isNearName = (segment: string, name: string): boolean =>
    findNearText(`${segment}/`, `${name}/`, { isWhole: true }) !== undefined;
  const isRecursive = pattern.includes("**") || pattern.startsWith("..");
  const widerPattern = (isRecursive ? pattern : `**/${pattern.replace(/(?<=\/)[^/]+\/?$/, "**/$&")}`).replace(
    /\.ya?ml$/,
    ".{yml,yaml}",
  );
  const nearFile = expandGlob(pattern, locateFile, { isNearName }).find(isChanged) ??
    listWiderMatches(widerPattern, run).find(isCreated);
  // A path that existed before the run is spelled correctly.
  const hasExisted = (): boolean =>
    Object.hasOwn(files, pattern) ||
    workspace !== undefined && expandGlob(pattern, (path) => ({ path: join(workspace, path) })).length > 0;
  return nearFile && !hasExisted() ? nearFile.path : undefined;
}

/** A path that cannot be observed ends the search without a failure, since the assertion as written does not cover it. */
function listWiderMatches(pattern: string, { locateFile }: RunRecord): GlobMatch[] {
  try {
    return expandGlob(pattern, locateFile, { excludedNames: TOOL_DIRECTORIES });
  } catch {
    return [];
  }
}
