// The parts of the user's settings that select a tool's version or a cached package. The rest may hold credentials.
import { join } from "node:path";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { mapStrings } from "../../json/map_strings.ts";
import { readText, tryStat } from "../../platform/files.ts";
import { tryReadDirectory } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import { getErrorMessage } from "../../util/text.ts";
import { locateUserPath } from "./managers.ts";

/** The keys to keep of a table, or of each table in a list. `*` is any key, and `true` keeps a whole value. */
type KeyFilter = true | { [key: string]: KeyFilter };

const keepKeys = (keys: string): Record<string, true> => Object.fromEntries(keys.split(" ").map((key) => [key, true]));

const MISE_KEYS: KeyFilter = {
  ...keepKeys("alias tool_alias plugins"),
  tools: { "*": keepKeys("version path prefix ref os exe bin bin_path rename_exe") },
  settings: keepKeys("experimental idiomatic_version_file_enable_tools disable_tools enable_tools disable_backends"),
};

/** uv's cache is keyed by the index's URL, without its password. */
const UV_KEYS: KeyFilter = {
  ...keepKeys("cache-dir index-url extra-index-url index-strategy exclude-newer python-preference"),
  index: keepKeys("name url default explicit format"),
};

/** mise's files in a directory of a project or in HOME, in ascending precedence. */
export const MISE_FILES: readonly string[] = [".config/mise.toml", ".mise/config.toml", "mise.toml", ".mise.toml"];

/** Removes the user, the password and the query of each URL in `text`. */
export function removeUrlCredentials(text: string): string {
  return text.replace(/(?<=:\/\/)[^/\s]*@/g, "").replace(/(:\/\/[^?\s]*)\?\S*/g, "$1");
}

/** Reads uv's settings. `notify` receives the reason if they cannot be read. */
export function readUvSettings(notify: (message: string) => void): Promise<JsonObject> {
  return readSettings(locateUserPath(".config/uv/uv.toml", "UV_CONFIG_FILE"), UV_KEYS, notify);
}

/** Reads mise's settings at `path`. */
export function readMiseSettings(path: string, notify: (message: string) => void): Promise<JsonObject> {
  return readSettings(path, MISE_KEYS, notify);
}

/** mise's user-level files that exist, each with its default path under HOME. */
export function listMiseUserFiles(): [homePath: string, path: string][] {
  const directory = locateUserPath(".config/mise", "MISE_CONFIG_DIR");
  const fragments = tryReadDirectory(join(directory, "conf.d")).map(({ name }) => `conf.d/${name}`);
  const files = new Map([
    ...["config.toml", "mise.toml", ...fragments].map((name) =>
      [`.config/mise/${name}`, join(directory, name)] as const
    ),
    ...MISE_FILES.map((name) => [name, locateUserPath(name)] as const),
  ]);
  const globalFile = runtime.env("MISE_GLOBAL_CONFIG_FILE");
  if (globalFile) files.set(".config/mise/config.toml", globalFile);
  return [...files].filter(([homePath, path]) => homePath.endsWith(".toml") && tryStat(path)?.isFile);
}

/** The texts of the user's files that are not TOML, by their paths under HOME. */
export function readVersionFiles(): Record<string, string> {
  const readLines = (homePath: string, pattern: RegExp, variable?: string): [string, string][] => {
    const path = locateUserPath(homePath, variable);
    return tryStat(path)?.isFile ? [[homePath, `${readText(path).match(pattern)?.join("\n") ?? ""}\n`]] : [];
  };
  const uncommented = /^[^#\r\n]+/gm;
  return Object.fromEntries([
    ...readLines(".tool-versions", uncommented),
    ...readLines(".config/uv/.python-version", uncommented),
    ...readLines(".asdfrc", /^[ \t]*legacy_version_file\b[^#\r\n]*/gm, "ASDF_CONFIG_FILE"),
  ]);
}

async function readSettings(path: string, filter: KeyFilter, notify: (message: string) => void): Promise<JsonObject> {
  if (!tryStat(path)?.isFile) return {};
  const { parseSettings } = await import("../../agents/settings_text.ts");
  try {
    const { settings } = parseSettings(readText(path), path, "toml");
    return mapStrings(filterKeys(settings, filter) as JsonObject, removeUrlCredentials, removeUrlCredentials);
  } catch (error) {
    notify(`runs do not get the settings in ${path}: ${getErrorMessage(error)}`);
    return {};
  }
}

function filterKeys(value: unknown, filter: KeyFilter): unknown {
  if (Array.isArray(value)) return value.map((item) => filterKeys(item, filter));
  if (filter === true || !isJsonObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const itemFilter = Object.hasOwn(filter, key) ? filter[key] : filter["*"];
      return itemFilter ? [[key, filterKeys(item, itemFilter)]] : [];
    }),
  );
}
