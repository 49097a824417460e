import { resolve } from "node:path";
import { listPolicyResources } from "../agents/policy_resources.ts";
import { InputError } from "../core/input_error.ts";
import { isJsonObject } from "../json/json_object.ts";
import { mapStrings } from "../json/map_strings.ts";
import { parseYaml } from "../config/yaml/parse_yaml.ts";
import type { Source } from "../config/yaml/source.ts";
import { readText, resolveBeside, tryStat } from "../platform/files.ts";
import { containsUserHome, resolveUserPath } from "./machine_settings.ts";

/** Reads and parses `file`. Returns an `InputError` instead of throwing it. */
export function readSource(file: string): Source | InputError {
  try {
    return parseYaml(readText(file), file);
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** The absolute paths that a case or defaults file references. The file need not be valid. */
export function getReferencedPaths(source: Source | InputError): string[] {
  if (source instanceof InputError || !isJsonObject(source.root.value)) return [];
  const { workspace, skill, llm, plugins, mocks, mcp, home, managed_settings } = source.root.value;
  const pluginPaths = [plugins].flat().map((item) => isJsonObject(item) ? item.path ?? item.marketplace : item);
  const [homes, policies] = [[home], listValues(managed_settings)].map((values) =>
    values.flatMap((path) => typeof path === "string" && path ? resolveUserPath(source, path) : [])
  );
  return [
    ...resolvePaths(source, [workspace, skill, llm, pluginPaths, mocks, listValues(mcp)].flat()),
    // The real HOME is refused, so it must not be scanned.
    ...homes.filter((path) => !containsUserHome(path)),
    ...policies.flatMap((file) => [file, ...listPolicyResources(file)]),
  ];
}

/** Collects `file`, its `getReferencedPaths` recursively, and the files in its `file` and `command` values. */
export function collectDependencies(file: string, dependencies: Set<string> = new Set()): Set<string> {
  if (dependencies.has(resolve(file))) return dependencies;
  dependencies.add(resolve(file));
  const source = /\.(ya?ml|json)$/i.test(file) && tryStat(file)?.isFile && readSource(file);
  if (!source || source instanceof InputError) return dependencies;
  const [files, commandWords]: string[][] = [[], []];
  mapStrings(source.root.value, (text, path) => {
    if (path.at(-1) === "file") files.push(text);
    else if (path.at(-2) === "command") commandWords.push(text);
    return text;
  });
  for (const path of getReferencedPaths(source)) collectDependencies(path, dependencies);
  for (const path of resolvePaths(source, files)) dependencies.add(path);
  for (const path of resolvePaths(source, commandWords)) if (tryStat(path)?.isFile) dependencies.add(path);
  return dependencies;
}

function listValues(value: unknown): unknown[] {
  return isJsonObject(value) ? Object.values(value) : [value];
}

function resolvePaths({ file }: Source, values: unknown[]): string[] {
  return values.filter((path) => typeof path === "string" && path).map((path) =>
    resolve(resolveBeside(file, path as string))
  );
}
