// Reads the user's marketplaces: directories with a file that lists plugins.
import { join, resolve } from "node:path";
import { readSettingsFile } from "../../agents/settings_files.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { tryStat } from "../../platform/files.ts";
import { listSelfAndAncestors, tryRealPath } from "../../platform/paths.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";

/** A parsed marketplace. */
export interface Marketplace {
  name: string;
  directory: string;
  /** The path of its file, relative to `directory`. */
  file: string;
  entries: MarketplaceEntry[];
}

/** A plugin that a marketplace lists. */
export interface MarketplaceEntry {
  name: string;
  /** Absent if its source is remote. */
  directory?: string;
  /** Its position in the list. */
  index: number;
  data: JsonObject;
}

/** An entry that can be installed offline, and its marketplace. */
export interface Listing {
  marketplace: Marketplace;
  entry: Required<MarketplaceEntry>;
}

/** Reads the first of `files` that `directory` has. Returns a message if there is none, or if it is invalid. */
export function readMarketplace(directory: string, files: readonly string[]): Marketplace | string {
  if (!tryStat(directory)?.isDirectory) return `there is no folder at ${directory}`;
  const file = files.find((file) => tryStat(join(directory, file))?.isFile);
  if (!file) return `${directory} is no marketplace: it has no ${files.join(" or ")}`;
  const data = tryParseJson(readSettingsFile(directory, file));
  if (!isJsonObject(data) || typeof data.name !== "string" || !Array.isArray(data.plugins)) {
    return `${join(directory, file)} must be valid JSON, with a name and a list of plugins`;
  }
  const entries = data.plugins.map((entry): JsonObject => Object(entry)).map((entry, index) => {
    const path = getLocalSource(entry.source, Object(data.metadata).pluginRoot);
    return {
      name: String(entry.name),
      directory: path === undefined ? path : resolve(directory, path),
      index,
      data: entry,
    };
  });
  return { name: data.name, directory, file, entries };
}

/** Finds the entry `name`. Returns a message if there is none, or if its files are not in `marketplace`. */
export function findListing(marketplace: Marketplace, name: string): Listing | string {
  const file = join(marketplace.directory, marketplace.file);
  const entry = marketplace.entries.find((entry) => entry.name === name);
  if (!entry) {
    const names = marketplace.entries.map(({ name }) => name);
    return `${file} lists no plugin ${quote(name)}${names.length > 0 ? `: ${formatSuggestion(name, names)}` : ""}`;
  }
  const { directory, data } = entry;
  if (directory === undefined) {
    return `${file} gives ${quote(name)} the remote source ${JSON.stringify(data.source ?? null)}, ` +
      "which a run does not fetch: clone it, and add its directory to plugins";
  }
  return tryStat(directory)?.isDirectory
    ? { marketplace, entry: { ...entry, directory } }
    : `${file} gives ${quote(name)} the source ${directory}, which is not a directory`;
}

/**
 * Finds the nearest marketplace, in the repository of `directory`, that lists it. Of several entries for that directory,
 * only the one named `name` counts.
 */
export function findEnclosingListing(directory: string, name: string, files: readonly string[]): Listing | undefined {
  const realPath = tryRealPath(directory);
  for (const ancestor of listSelfAndAncestors(directory)) {
    const marketplace = readMarketplace(ancestor, files);
    if (typeof marketplace !== "string") {
      const entries = marketplace.entries.filter((entry) =>
        entry.directory && tryRealPath(entry.directory) === realPath
      );
      const entry = entries.length === 1 ? entries[0] : entries.find((entry) => entry.name === name);
      if (entry) return { marketplace, entry: { ...entry, directory } };
    }
    // A submodule's `.git` is a file.
    if (tryStat(join(ancestor, ".git"))?.isDirectory) return undefined;
  }
}

/** The directory of a git source whose `url` is a path or a `file:` URL. A `url` such as `owner/repo` is remote. */
export function getLocalGitSource({ source, url, path }: JsonObject): string | undefined {
  if (source !== "url" && source !== "git-subdir" || typeof url !== "string") return undefined;
  if (!/^(file:\/\/\/|\/|\.\.?(\/|$))/.test(url)) return undefined;
  return join(
    url.startsWith("file:") ? decodeURIComponent(new URL(url).pathname) : url,
    typeof path === "string" ? path : ".",
  );
}

function getLocalSource(source: unknown, pluginRoot: unknown): string | undefined {
  if (isJsonObject(source)) {
    return source.source === "local" ? getLocalSource(source.path, undefined) : getLocalGitSource(source);
  }
  if (typeof source !== "string" || /^(\w+:\/\/|git@)/.test(source)) return undefined;
  return typeof pluginRoot === "string" && !/^\.(\/|$)/.test(source) ? join(pluginRoot, source) : source;
}
