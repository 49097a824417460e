import { basename, join, normalize, relative, resolve } from "node:path";
import { InputError } from "../core/input_error.ts";
import { bindSchema } from "../config/schema/bind_schema.ts";
import { forbidTogether, nonEmptyTextSchema, type Schema, textSchema } from "../config/schema/schema_parts.ts";
import { assertValidSource, validateSource, type ValidationIssue } from "../config/schema/validate.ts";
import { parseYaml } from "../config/yaml/parse_yaml.ts";
import type { Path, Source } from "../config/yaml/source.ts";
import type { MockDecl } from "../mocks/engine/declarations.ts";
import { declarationsSchema } from "../mocks/formats/declaration_schema.ts";
import { findShadowedMocks } from "../mocks/formats/shadowed_mocks.ts";
import { readStubs } from "../mocks/formats/stub_files.ts";
import { createRelativeReader, readText, resolveBeside, tryStat } from "../platform/files.ts";
import { listSelfAndAncestors } from "../platform/paths.ts";
import { agentsSchema, type MachineSettings, machineShape, restoreHomeTilde } from "./machine_settings.ts";
import { loadMocks } from "./mocks_file.ts";
import { mapPluginPath, type PluginReference, pluginsSchema } from "./plugins/plugin_reference.ts";
import * as z from "zod/mini";

/** The accepted names of a defaults file. */
export const DEFAULTS_FILES = ["understudy.yaml", "understudy.yml"];

/** The content of an `understudy.yaml`. Its paths are relative to the file. */
interface DefaultsFile extends MachineSettings {
  cases?: string[];
  agents?: string[];
  command?: string[];
  mocks?: MockDecl[] | string;
  workspace?: string;
  plugins?: PluginReference[];
  timeout?: number;
}

/** The defaults for the cases under a directory, with mocks loaded. Paths are resolved, except in its `MachineSettings`. */
export interface Defaults extends Omit<DefaultsFile, "mocks"> {
  file: string;
  source: Source;
  cases: string[];
  mocks: MockDecl[];
  /** The path in `mocks`, if it is one. */
  mocksFile?: string;
}

const nonEmptyListSchema = z.array(nonEmptyTextSchema).check(z.minLength(1));

/** A run's timeout, in seconds. */
export const timeoutSchema: Schema<number> = z.number().check(z.gte(0.001), z.lte(86_400));

/** An `understudy.yaml`. */
export const defaultsSchema: Schema<DefaultsFile> = bindSchema<DefaultsFile>()(
  z.strictObject({
    cases: z.optional(nonEmptyListSchema),
    agents: z.optional(agentsSchema),
    command: z.optional(z.array(textSchema).check(z.minLength(1))),
    mocks: z.optional(z.union([nonEmptyTextSchema, declarationsSchema])),
    workspace: z.optional(nonEmptyTextSchema),
    plugins: z.optional(pluginsSchema),
    timeout: z.optional(timeoutSchema),
    ...machineShape,
    $schema: z.optional(z.string()),
  }).check(forbidTogether("command", ["agents"])),
);

/** Whether `file` has the name of a defaults file. */
export function isDefaultsFile(file: string): boolean {
  return DEFAULTS_FILES.includes(basename(file));
}

/** Finds the nearest defaults file in `directory` or an ancestor, stopping at a repository's root. */
export function findDefaultsFile(directory: string): string | undefined {
  for (const each of listSelfAndAncestors(directory)) {
    const found = DEFAULTS_FILES.map((name) => relative(".", join(each, name))).filter(tryStat);
    if (found.length > 1) {
      throw new InputError({ code: "duplicate_defaults_file", message: `${found.join(" and ")} both exist: keep one` });
    }
    if (found.length > 0 || tryStat(join(each, ".git"))) return found[0];
  }
}

/** Loads a defaults file, or throws an `InputError`. */
export function loadDefaults(file: string): Defaults {
  const source = parseYaml(readText(file), file);
  if (source.root.value == null) {
    throw new InputError({ code: "empty_file", message: `${file}: is empty: for no defaults, write {}` });
  }
  restoreHomeTilde(source);
  const { mocks = [], ...data } = validateSource(defaultsSchema, source);
  const issues: ValidationIssue[] = [];
  const resolvePath = (
    relativePath: string,
    expectedKind: "folder" | "file" | "folder or file",
    ...path: Path
  ): string => {
    const resolvedPath = normalize(resolveBeside(file, relativePath));
    const info = tryStat(resolvedPath);
    if (!info || !expectedKind.includes(info.isDirectory ? "folder" : "file")) {
      issues.push({
        code: "path_not_found",
        path,
        message: `there is no ${expectedKind} at ${resolvedPath}${
          resolvedPath.includes("*") ? ": wildcards are not expanded" : ""
        }`,
      });
    }
    return resolvedPath;
  };
  const found = {
    cases: (data.cases ?? ["."]).map((path, i) => resolvePath(path, "folder or file", "cases", i)),
    workspace: data.workspace && resolve(resolvePath(data.workspace, "folder", "workspace")),
    plugins: data.plugins?.map((plugin, i) =>
      mapPluginPath(plugin, (path) => resolve(resolvePath(path, "folder", "plugins", i)))
    ),
    mocksFile: typeof mocks === "string" ? resolvePath(mocks, "file", "mocks") : undefined,
    mocks: typeof mocks === "string" ? [] : readStubs(mocks, createRelativeReader(file), ["mocks"], issues),
  };
  assertValidSource(source, [...issues, ...findShadowedMocks([], found.mocks, ["mocks"])]);
  return { ...data, ...found, file, source, mocks: [...found.mocks, ...loadMocks(found.mocksFile)] };
}
