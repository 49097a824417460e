import { join, resolve } from "node:path";
import { minimatch } from "minimatch";
import { listFiles } from "./markdown_files.ts";

/** The files and non-empty directories that match the glob `pattern`. It and the results are relative to `directory`. */
export function listMatchingPaths(directory: string, pattern: string): string[] {
  const segments = join(pattern).split("/").filter(Boolean);
  const globSegments = segments.splice(segments.findIndex((segment) => /[*?[{]/.test(segment)));
  const maxDepth = globSegments.includes("**") ? Infinity : globSegments.length;
  const paths = listFiles(resolve(directory, ...segments), maxDepth)
    .flatMap((path) => path.split("/").map((_, index, names) => names.slice(0, index + 1).join("/")));
  return minimatch.match([...new Set(paths)], globSegments.join("/")).map((path) => join(...segments, path));
}
