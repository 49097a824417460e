// pi's plugins are packages. It loads what exists of one, and reports nothing about the rest.
import type { Diagnostic } from "../../core/diagnostic.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { tryStat } from "../../platform/files.ts";
import { quote } from "../../util/text.ts";
import { readSettingsFile } from "../settings_files.ts";

/** The keys of a manifest, and the directories of a package without one. */
export const RESOURCE_TYPES = ["extensions", "skills", "prompts"];
/** An entry that filters or globs, and so need not exist. */
export const PATTERN_ENTRY = /^[!+-]|[*?]/;

/** The `pi` object of the package.json in `directory`. */
export function readManifest(directory: string): JsonObject | undefined {
  const { pi } = Object(tryParseJson(readSettingsFile(directory, "package.json")));
  return isJsonObject(pi) ? pi : undefined;
}

/** Finds why `directory` is not a package, or a path in its manifest that does not exist. */
export function checkPackage(directory: string): Diagnostic | undefined {
  const exists = (path: unknown): boolean => tryStat(`${directory}/${path}`) !== undefined;
  const manifest = readManifest(directory);
  if (!manifest && !RESOURCE_TYPES.some(exists)) {
    const expected = `"pi" in a package.json, and no ${RESOURCE_TYPES.join(" or ")}`;
    return { code: "missing_manifest", message: `${directory} is no plugin for pi: it has no ${expected}` };
  }
  const missingPath = RESOURCE_TYPES.flatMap((type) => manifest?.[type] ?? []).map(String)
    .find((path) => !PATTERN_ENTRY.test(path) && !exists(path));
  return missingPath === undefined
    ? undefined
    : { code: "path_not_found", message: `its package.json lists ${quote(missingPath)}, which does not exist` };
}
