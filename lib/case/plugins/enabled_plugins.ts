// Reads `enabledPlugins` and `extraKnownMarketplaces` from a set-up's settings.
import { basename, dirname, join, resolve } from "node:path";
import type { Origin, SetupRoot } from "../../agents/inventory/component.ts";
import type { PluginInstaller } from "../../agents/plugin_installer.ts";
import { tryStat } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";

/** The suffixes of the ids of plugins that come from no marketplace. */
const PSEUDO_MARKETPLACES = ["builtin", "inline", "skills-dir", "synced"];

/** The paths that may hold settings. All are absolute. */
export interface SettingsPaths {
  workspace?: string;
  home?: string;
  managedSettings?: string;
}

/** A key `NAME@MARKETPLACE` of `enabledPlugins`. */
export interface EnabledPlugin {
  name: string;
  marketplace: string;
  origin: Origin;
}

/** A key of `extraKnownMarketplaces`. */
export interface DeclaredMarketplace {
  source: JsonObject;
  /** Absent if `source` is remote. */
  directory?: string;
}

/** What all the settings say, with each key taken from the file of the highest priority. */
export interface PluginSettings {
  enabledPlugins: EnabledPlugin[];
  marketplaces: Map<string, DeclaredMarketplace>;
}

/** Reads the settings that `installer` names. An invalid file counts as empty, and the inventory reports it. */
export async function readPluginSettings(
  { workspace, home, managedSettings }: SettingsPaths,
  { enablingFiles }: PluginInstaller,
): Promise<PluginSettings> {
  const listFiles = (scope: SetupRoot["scope"], directory = "", paths: readonly string[] = []): [SetupRoot, string][] =>
    directory ? paths.map((path) => [{ scope, directory }, path]) : [];
  const files = [
    ...listFiles("home", home, enablingFiles?.home),
    ...listFiles("workspace", workspace, enablingFiles?.workspace),
    ...enablingFiles && managedSettings
      ? listFiles("managed", dirname(managedSettings), [basename(managedSettings)])
      : [],
  ];
  const plugins = new Map<string, EnabledPlugin>();
  const marketplaces = new Map<string, DeclaredMarketplace>();
  for (const [root, path] of files.filter(([{ directory }, path]) => mentionsPlugins(join(directory, path)))) {
    const file = (await import("../../agents/inventory/read_config.ts")).tryReadConfig(root, path, "jsonc");
    if (!file) continue;
    for (const [id, isEnabled] of Object.entries(file.getObject(["enabledPlugins"]))) {
      const [, name, marketplace] = /^(.+)@([^@]+)$/.exec(id) ?? [];
      if (!isEnabled || !name || PSEUDO_MARKETPLACES.includes(marketplace)) plugins.delete(id);
      else plugins.set(id, { name, marketplace, origin: file.getOrigin(["enabledPlugins", id]) });
    }
    for (const [name, value] of Object.entries(file.getObject(["extraKnownMarketplaces"]))) {
      const { source } = Object(value);
      if (!isJsonObject(source)) continue;
      const path = getLocalPath(source)?.replace(/^~(?=\/)/, () => home ?? "~");
      const candidates = path === undefined ? [] : [workspace ?? root.directory, root.directory]
        .map((base) => resolve(base, path));
      marketplaces.set(name, { source, directory: candidates.find(tryStat) ?? candidates[0] });
    }
  }
  return { enabledPlugins: [...plugins.values()], marketplaces };
}

/** Spares the other set-ups the import of the parsers. */
function mentionsPlugins(file: string): boolean {
  return tryStat(file)?.isFile === true && /enabledPlugins|extraKnownMarketplaces/.test(runtime.readText(file));
}

function getLocalPath({ source, path, url }: JsonObject): string | undefined {
  if (source === "directory" && typeof path === "string") return path;
  if (source === "file" && typeof path === "string") return dirname(path).replace(/(^|\/)\.claude-plugin$/, "$1.");
  if (source === "git" && typeof url === "string" && url.startsWith("file:///")) {
    return decodeURIComponent(new URL(url).pathname);
  }
}
