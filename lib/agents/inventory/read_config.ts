import { join, relative, resolve } from "node:path";
import type { Source } from "../../config/yaml/source.ts";
import { InputError } from "../../core/input_error.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { readText, tryStat } from "../../platform/files.ts";
import { tryReadLink } from "../../platform/paths.ts";
import type { Declaration, KeyPath, Origin, SetupRoot } from "./component.ts";
import { parseJsonSource, parseTomlSource } from "./parse_config.ts";

/** `jsonc` allows comments and trailing commas. */
export type ConfigFormat = "json" | "jsonc" | "toml";

/** A parsed settings file or manifest. */
export class ConfigFile {
  constructor(readonly root: SetupRoot, readonly path: string, readonly source: Source) {}

  /** The value at `keyPath`, if there is one. */
  getValue(keyPath: KeyPath): unknown {
    return this.source.getNodes(keyPath)[keyPath.length]?.value;
  }

  /** The object at `keyPath`, or an empty one. */
  getObject(keyPath: KeyPath): JsonObject {
    const value = this.getValue(keyPath);
    return isJsonObject(value) ? value : {};
  }

  getOrigin(keyPath: KeyPath): Origin {
    return { ...getFileOrigin(this.root, this.path), location: this.source.getLocation(keyPath), keyPath };
  }

  /** A declaration for the invalid value at `keyPath`. */
  createDefect(keyPath: KeyPath, defect: string): Declaration {
    return createDefect(this.getOrigin(keyPath), defect);
  }
}

/** A declaration for the invalid file or value at `origin`. */
export function createDefect(origin: Origin, defect: string): Declaration {
  const name = origin.keyPath?.length ? `${origin.path}#${origin.keyPath.join(".")}` : origin.path;
  return { ...origin, kind: "settings", name, defect };
}

/** The origin of a component that is the whole file at `path` in `root`. */
export function getFileOrigin({ directory, scope, plugin }: SetupRoot, path: string): Origin {
  const file = resolve(directory, path);
  return { location: { file, line: 1, column: 1 }, path: relative(directory, file), scope, plugin };
}

/**
 * Returns what `list` finds in the file at `path` in `root`. A missing or empty file has no declarations, and one that
 * cannot be parsed is one declaration with a `defect`.
 */
export function readConfig(
  root: SetupRoot | undefined,
  path: string,
  format: ConfigFormat,
  list: (file: ConfigFile) => Declaration[],
): Declaration[] {
  const file = root && parseConfigFile(root, path, format);
  return file instanceof ConfigFile ? list(file) : file ? [file] : [];
}

/** The file at `path` in `root`, if it exists and is valid. */
export function tryReadConfig(root: SetupRoot | undefined, path: string, format: ConfigFormat): ConfigFile | undefined {
  const file = root && parseConfigFile(root, path, format);
  return file instanceof ConfigFile ? file : undefined;
}

/** The defect of `path` in `root`, if it is a symbolic link without a target. */
export function findBrokenLink(root: SetupRoot, path: string): string | undefined {
  const file = resolve(root.directory, path);
  const target = tryStat(file) ? undefined : tryReadLink(file);
  return target && `it is a symbolic link to ${target}, which does not exist`;
}

function parseConfigFile(root: SetupRoot, path: string, format: ConfigFormat): ConfigFile | Declaration | undefined {
  const origin = getFileOrigin(root, path);
  const file = join(root.directory, origin.path);
  const defect = findBrokenLink(root, path);
  if (defect) return createDefect(origin, defect);
  if (!tryStat(file)?.isFile) return undefined;
  try {
    const text = readText(file);
    if (!text.trim()) return undefined;
    const source = format === "toml" ? parseTomlSource(text, file) : parseJsonSource(text, file, format);
    return new ConfigFile(root, origin.path, source);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const [{ message, location = origin.location }] = error.diagnostics;
    return createDefect({ ...origin, location }, message);
  }
}
