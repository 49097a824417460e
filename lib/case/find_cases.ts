import { join, relative, resolve } from "node:path";
import { InputError } from "../core/input_error.ts";
import type { Source } from "../config/yaml/source.ts";
import { readFirstChunk, tryStat } from "../platform/files.ts";
import { describeSystemError } from "../platform/machine_error.ts";
import { isInside } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { DirectoryEntry } from "../platform/runtime_interface.ts";
import { isReport } from "../core/is_report.ts";
import { findDefaultsFile, isDefaultsFile } from "./defaults.ts";
import { detectFileKind } from "./file_kind.ts";
import { getReferencedPaths, readSource } from "./referenced_paths.ts";

/** Directories that contain none of the user's own files. */
export const NEVER_SEARCHED = [".git", "node_modules", "site-packages"];

/** In an excluded directory, a file of this size or larger is assumed to be data and is not read. */
const MAX_EXCLUDED_FILE_BYTES = 64 * 1024;

/** The cases at a path. An unparsable file might be a case, so its error is included. */
export interface DiscoveryResult {
  cases: (Source | InputError)[];
  /** `path: reason` for each skipped file that could be mistaken for a case. */
  skipped: string[];
}

/**
 * Finds the case at `path`, or the cases in that directory's tree. Excludes hidden directories, and paths that cases or
 * defaults reference as a workspace, skill, plugin or playbook.
 */
export function findCases(path: string): DiscoveryResult {
  if (isDefaultsFile(path) && tryStat(path)) {
    return {
      cases: [new InputError({ code: "not_a_case", message: `${path}: is no case: name its folder, or nothing` })],
      skipped: [],
    };
  }
  if (!tryStat(path)?.isDirectory) return { cases: [readSource(path)], skipped: [] };
  const referencedPaths: string[] = [];
  const getExclusionReason = (file: string): string | undefined => {
    if (/(^|\/)\.[^./]/.test(relative(path, file))) return "it is hidden";
    if (referencedPaths.some((other) => isInside(other, resolve(file)))) return "a case names it, or its folder";
  };
  const result: DiscoveryResult = { cases: [], skipped: [] };
  const defaultsFile = findDefaultsFile(path);
  if (defaultsFile) {
    referencedPaths.push(
      ...getReferencedPaths(readSource(defaultsFile)).filter((target) => !isInside(target, resolve(path))),
    );
  }
  const files = Array.from(walkDataFiles(path, getExclusionReason, result.skipped), (file) => {
    if (isDefaultsFile(file) && !getExclusionReason(file)) referencedPaths.push(...getExcludedPaths(readSource(file)));
    if (isDefaultsFile(file) || isReport(readFirstChunk(file) ?? "")) return [];
    const source = readSource(file);
    if (isCase(source) && !getExclusionReason(file)) referencedPaths.push(...getExcludedPaths(source as Source));
    return { file, source };
  }).flat();
  for (const { file, source } of files) {
    const exclusionReason = getExclusionReason(file);
    if (source instanceof InputError && isForeignFile(file, source)) {
      if (!exclusionReason) result.skipped.push(`${file}: it is another tool's file`);
    } else if (!exclusionReason && (source instanceof InputError || isCase(source))) result.cases.push(source);
    else if (exclusionReason ? isCase(source) : !detectFileKind(source as Source).hasFormatKey) {
      result.skipped.push(`${file}: ${exclusionReason ?? "it has no steps, input, llm or evals"}`);
    }
  }
  if (result.cases.length === 0) {
    result.cases.push(
      new InputError({
        code: "no_cases",
        message: `${path}: holds no case: no YAML or JSON file in it has steps, input, llm or evals`,
      }),
    );
  }
  return result;
}

/** Yields the YAML and JSON files under `path`, breadth first. Does not follow excluded symlinks. */
function* walkDataFiles(
  path: string,
  getExclusionReason: (file: string) => unknown,
  skipped: string[],
): Generator<string> {
  const directories = [path];
  const visited = new Set<string>();
  for (const directory of directories) {
    const realPath = runtime.realPath(directory);
    if (visited.has(realPath)) continue;
    visited.add(realPath);
    let entries: DirectoryEntry[] = [];
    try {
      entries = runtime.readDirectory(directory);
    } catch (error) {
      skipped.push(`${directory}: ${describeSystemError(error)}`);
    }
    for (const { name, isSymlink } of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
      const file = join(directory, name);
      if (NEVER_SEARCHED.includes(name) || isSymlink && getExclusionReason(file)) continue;
      const info = tryStat(file);
      if (info?.isDirectory) directories.push(file);
      else if (
        /\.(ya?ml|json)$/i.test(name) &&
        (!getExclusionReason(file) || info?.isFile && info.size < MAX_EXCLUDED_FILE_BYTES)
      ) yield file;
      else if (/\.(ymal|yalm|yam|ya?ml\.txt)$/i.test(name) && !getExclusionReason(file)) {
        skipped.push(`${file}: its name does not end in .yaml, .yml or .json`);
      }
    }
  }
}

function isCase(source: Source | InputError): boolean {
  return !(source instanceof InputError) && detectFileKind(source).kind === "case";
}

/** Whether an unparsable file is another tool's: multi-document, tagged or a tsconfig, and with no case key. */
function isForeignFile(file: string, { diagnostics: [{ code }] }: InputError): boolean {
  return (code === "multiple_documents" || code === "unsupported_tag" || /(^|\/)[jt]sconfig[^/]*$/.test(file)) &&
    !/^["']?(steps|input|llm|evals)["']?\s*:/m.test(readFirstChunk(file) ?? "steps:");
}

/** The paths that `source` references, except those that contain it: a case may be inside its own workspace. */
function getExcludedPaths(source: Source | InputError): string[] {
  return getReferencedPaths(source).filter((target) => !isInside(target, resolve((source as Source).file)));
}
