// Decides which plugins a case has on an agent, and how the agent gets each.
import { basename, join, resolve } from "node:path";
import type { AgentAdapter } from "../../agents/agent.ts";
import type { Component } from "../../agents/inventory/component.ts";
import {
  COMMON_MARKETPLACE_FILE,
  type PluginInstallation,
  type PluginInstaller,
} from "../../agents/plugin_installer.ts";
import { AGENTS } from "../../agents/registry.ts";
import { readSettingsFile } from "../../agents/settings_files.ts";
import type { ValidationIssue } from "../../config/schema/validate.ts";
import type { Diagnostic } from "../../core/diagnostic.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { resolveBeside, tryStat } from "../../platform/files.ts";
import { isInside, tryRealPath } from "../../platform/paths.ts";
import { quote, truncate } from "../../util/text.ts";
import type { ParsedCase } from "../parse_case.ts";
import { type EnabledPlugin, type PluginSettings, readPluginSettings, type SettingsPaths } from "./enabled_plugins.ts";
import { findEnclosingListing, findListing, type Listing, type Marketplace, readMarketplace } from "./marketplace.ts";
import { mapPluginPath, type PluginReference } from "./plugin_reference.ts";

/** The name of the marketplace that is generated for the plugins that none lists. */
const GENERATED_MARKETPLACE = "understudy";

/** One of a case's plugins. It is JSON data. */
export interface LoadedPlugin {
  /** The name in its manifest or its marketplace, or else the name of its directory. */
  name: string;
  /** The absolute path of the user's own directory, and not of a copy. */
  directory: string;
  /** `copy` is `install: false`. The agent loads a `workspace` plugin by itself, from a marketplace in the workspace. */
  mode: "install" | "copy" | "workspace";
  /** Present if the agent gets it from a marketplace. */
  marketplace?: {
    /** The name that the agent knows. */
    name: string;
    /** The plugin's name in it. */
    entry: string;
    /** The user's own marketplace. Without it, one is generated. `file` is relative to `directory`, and has the entry at `index`. */
    original?: { directory: string; file: string; index: number };
    /** The remote source that the settings declare for `name`. */
    declaredSource?: JsonObject;
  };
}

/** The plugins of a case on one agent. */
export interface LoadedPlugins {
  plugins: LoadedPlugin[];
  /** The plugins that settings enable, and that the run cannot have. Each has a `defect`. */
  missingPlugins?: Component[];
  /** The ids that settings enable, and that one of `plugins` replaces under another id. */
  replacedPluginIds?: string[];
  /** The runner adds this, if any of `plugins` is installed. */
  installation?: PluginInstallation;
}

/** Resolves a case's `plugins`, and those that its settings enable, for `agent`. Adds what is invalid to `issues`. */
export async function loadPlugins(
  { source, data }: ParsedCase,
  paths: SettingsPaths,
  agent: AgentAdapter | undefined,
  issues: ValidationIssue[],
): Promise<LoadedPlugins> {
  const references = (data.plugins ?? []).map((reference) =>
    mapPluginPath(reference, (path) => resolve(resolveBeside(source.file, path)))
  );
  if (references.length === 0 && !(paths.workspace ?? paths.home ?? paths.managedSettings)) return { plugins: [] };
  const installer = await agent?.setup.importInstaller?.() ?? NO_INSTALLER;
  // An agent without marketplaces still gets the directory that an entry names.
  const marketplaceFiles = installer.marketplaceFiles.length > 0 || references.length === 0
    ? installer.marketplaceFiles
    : await listAllMarketplaceFiles();
  const resolver = new PluginResolver(agent, installer, marketplaceFiles, await readPluginSettings(paths, installer));
  for (const [index, reference] of references.entries()) {
    const diagnostic = resolver.addReference(reference);
    if (diagnostic) issues.push({ ...diagnostic, path: ["plugins", index] });
  }
  return resolver.finish(paths.workspace);
}

const NO_INSTALLER: PluginInstaller = {
  ...{ marketplaceFiles: [], directories: [], settingsFiles: [] },
  usesMarketplace: () => false,
  install: () => Promise.resolve([]),
};

async function listAllMarketplaceFiles(): Promise<string[]> {
  const installers = await Promise.all(AGENTS.map(({ setup }) => setup.importInstaller?.()));
  return [...new Set([COMMON_MARKETPLACE_FILE, ...installers.flatMap((each) => each?.marketplaceFiles ?? [])])];
}

class PluginResolver {
  /** Each plugin, with the entry that it comes from. */
  readonly #plugins = new Map<LoadedPlugin, Listing | undefined>();

  constructor(
    readonly agent: AgentAdapter | undefined,
    readonly installer: PluginInstaller,
    readonly marketplaceFiles: readonly string[],
    readonly settings: PluginSettings,
  ) {}

  /** Adds an item of `plugins`, whose path is absolute, or returns why it is invalid. */
  addReference(reference: PluginReference): Diagnostic | undefined {
    if (typeof reference === "string") return this.addReference({ path: reference });
    if ("marketplace" in reference) {
      const marketplace = readMarketplace(reference.marketplace, this.marketplaceFiles);
      const listing = typeof marketplace === "string" ? marketplace : findListing(marketplace, reference.name);
      return typeof listing === "string"
        ? { code: "invalid_marketplace", message: listing }
        : this.#addChecked(listing.entry.directory, "install", listing);
    }
    const { path, install = true } = reference;
    if (!tryStat(path)?.isDirectory) return { code: "path_not_found", message: `there is no folder at ${path}` };
    if (install) {
      const name = String(this.#readManifest(path).name ?? basename(path));
      return this.#addChecked(path, "install", findEnclosingListing(path, name, this.installer.marketplaceFiles));
    }
    const limitation = this.installer.findInPlaceLimitation?.(path);
    return limitation
      ? { code: "unsupported_feature", message: `install: false cannot be used on ${this.agent!.name}: ${limitation}` }
      : this.#addChecked(path, "copy");
  }

  /** Adds the plugins that the settings enable, and those that any plugin depends on. */
  finish(workspace?: string): LoadedPlugins {
    const missingPlugins: Component[] = [];
    const replacedPluginIds: string[] = [];
    const casePlugins = [...this.#plugins.keys()];
    for (const enabled of this.settings.enabledPlugins) {
      const id = `${enabled.name}@${enabled.marketplace}`;
      const supplied = casePlugins.find((plugin) => hasName(plugin, enabled.name));
      const conflict = supplied && this.#findIdConflict(supplied, enabled);
      if (supplied && !conflict) {
        this.#adoptMarketplaceName(supplied, enabled.marketplace);
        if (`${supplied.marketplace?.entry}@${supplied.marketplace?.name}` !== id) replacedPluginIds.push(id);
        continue;
      }
      const defect = conflict ?? this.#addEnabled(enabled, casePlugins, workspace);
      if (defect) missingPlugins.push({ ...enabled.origin, id: `plugin:${id}`, kind: "plugin", name: id, defect });
    }
    // The iteration includes the plugins that it adds.
    for (const [plugin, listing] of this.#plugins) if (listing) this.#addDependencies(plugin, listing);
    const plugins = [...this.#plugins.keys()];
    for (const { marketplace } of plugins) {
      const declared = marketplace && this.settings.marketplaces.get(marketplace.name);
      if (declared && !declared.directory) marketplace.declaredSource = declared.source;
    }
    return { plugins, missingPlugins, replacedPluginIds };
  }

  #addChecked(directory: string, mode: LoadedPlugin["mode"], listing?: Listing): Diagnostic | undefined {
    const { pluginManifests, checkPlugin } = this.agent?.setup ?? {};
    const installerDecides = listing || mode === "install" && this.installer.requiresManifest;
    if (!installerDecides && pluginManifests?.every((file) => !tryStat(`${directory}/${file}`))) {
      const cause = adviseOnMarketplace(directory, this.marketplaceFiles) ??
        `it has no ${pluginManifests.join(" or ")}`;
      return { code: "missing_manifest", message: `${directory} is no plugin for ${this.agent!.name}: ${cause}` };
    }
    const previous = [...this.#plugins.keys()];
    const { name } = this.#add(directory, mode, listing);
    const duplicate = previous.find((plugin) => plugin.name === name);
    return duplicate
      ? { code: "duplicate_name", message: `${duplicate.directory} has the name ${quote(name)} too: list one of them` }
      : checkPlugin?.(directory);
  }

  #add(directory: string, mode: LoadedPlugin["mode"], listing?: Listing): LoadedPlugin {
    const name = String(this.#readManifest(directory).name ?? listing?.entry.name ?? basename(directory));
    const plugin: LoadedPlugin = { name, directory, mode };
    if (mode !== "copy" && this.installer.usesMarketplace(directory, listing !== undefined)) {
      // An entry's name is part of an id and of a path.
      plugin.marketplace = { name: GENERATED_MARKETPLACE, entry: name.replace(/[^\w.-]+/g, "-") };
      if (listing) {
        const { marketplace: { name, directory, file }, entry } = listing;
        plugin.marketplace = {
          name: this.#getAllowedName(name),
          entry: entry.name,
          original: { directory, file, index: entry.index },
        };
      }
    }
    this.#plugins.set(plugin, plugin.marketplace && listing);
    return plugin;
  }

  /** Returns why `enabled` cannot be added, if it cannot. */
  #addEnabled(enabled: EnabledPlugin, casePlugins: LoadedPlugin[], workspace?: string): string | undefined {
    const { source, directory } = this.settings.marketplaces.get(enabled.marketplace) ?? {};
    // A marketplace that the case installs from replaces the declared one of its name.
    const installed = casePlugins.map((plugin) => this.#plugins.get(plugin)?.marketplace)
      .find((marketplace) => marketplace?.name === enabled.marketplace);
    const marketplace = installed ?? (directory && readMarketplace(directory, this.marketplaceFiles));
    if (!marketplace) {
      const cause = source ? `is remote (${JSON.stringify(source)})` : "is not in extraKnownMarketplaces";
      return `its marketplace ${cause}, and a run fetches none: clone the plugin, and add its directory to plugins`;
    }
    if (typeof marketplace === "string") return marketplace;
    if (marketplace.name !== enabled.marketplace) {
      return `the marketplace in ${marketplace.directory} has the name ${quote(marketplace.name)}`;
    }
    const listing = findListing(marketplace, enabled.name);
    if (typeof listing === "string") return listing;
    const isInWorkspace = !installed && source!.source !== "git" && workspace !== undefined &&
      enabled.origin.scope === "workspace" && isInside(tryRealPath(workspace)!, tryRealPath(directory!)!);
    const isInPlace = isInWorkspace && !this.installer.findInPlaceLimitation?.(listing.entry.directory);
    this.#add(listing.entry.directory, isInPlace ? "workspace" : "install", listing);
  }

  /** Returns the evidence that users who have the id of `enabled` do not get `plugin`, if there is any. */
  #findIdConflict(plugin: LoadedPlugin, { name, marketplace: marketplaceName }: EnabledPlugin): string | undefined {
    const { marketplaces } = this.settings;
    const hasId = (marketplace: Marketplace): boolean =>
      marketplace.name === marketplaceName && marketplace.entries.some((entry) => entry.name === name);
    const listing = this.#plugins.get(plugin) ?? findEnclosingListing(plugin.directory, name, this.marketplaceFiles);
    if (listing && hasId(listing.marketplace)) return undefined;
    const directory = marketplaces.get(marketplaceName)?.directory;
    if (directory) {
      const declared = readMarketplace(directory, this.marketplaceFiles);
      if (typeof declared === "string") return declared;
      if (hasId(declared)) return undefined;
      return declared.name === marketplaceName
        ? findListing(declared, name) as string
        : `the marketplace in ${directory} has the name ${quote(declared.name)}`;
    }
    if (listing) {
      const { marketplace, entry } = listing;
      return `the plugin in plugins has the id ${quote(`${entry.name}@${marketplace.name}`)} in ` +
        `${join(marketplace.directory, marketplace.file)}, and not ${quote(`${name}@${marketplaceName}`)}`;
    }
    const { reservedMarketplaceNames = [], defaultMarketplaceNames = [] } = this.installer;
    const knownNames = [...marketplaces.keys(), ...reservedMarketplaceNames, ...defaultMarketplaceNames];
    if (marketplaces.size === 0 || knownNames.includes(marketplaceName)) return undefined;
    const declaredNames = Array.from(marketplaces.keys(), (name) => quote(name)).join(", ");
    return `extraKnownMarketplaces declares ${declaredNames}, and not ${quote(marketplaceName)}`;
  }

  /** Gives a plugin that no marketplace lists the id by which the settings configure it, unless that is in use. */
  #adoptMarketplaceName({ marketplace }: LoadedPlugin, name: string): void {
    const isInUse = this.settings.marketplaces.get(name)?.directory ||
      this.#plugins.values().some((listing) => listing?.marketplace.name === name);
    if (marketplace && !marketplace.original && !isInUse) marketplace.name = this.#getAllowedName(name);
  }

  /** The installer reports a dependency that is not in the same marketplace. */
  #addDependencies({ directory, mode }: LoadedPlugin, { marketplace, entry }: Listing): void {
    if (!this.installer.installsDependencies) return;
    for (const dependency of [entry.data.dependencies ?? [], this.#readManifest(directory).dependencies ?? []].flat()) {
      const name = String(isJsonObject(dependency) ? dependency.name : dependency).split("@")[0];
      const listing = findListing(marketplace, name);
      if (typeof listing === "string" || this.#plugins.keys().some((plugin) => hasName(plugin, name))) continue;
      this.#add(listing.entry.directory, mode, listing);
    }
  }

  #getAllowedName(name: string): string {
    const { reservedMarketplaceNames, prefersDeclaredDirectory } = this.installer;
    const isTaken = reservedMarketplaceNames?.includes(name) ||
      prefersDeclaredDirectory && this.settings.marketplaces.get(name)?.directory;
    return isTaken ? `${GENERATED_MARKETPLACE}-${name}` : name;
  }

  /** The first of the agent's manifests in `directory` that has a name. */
  #readManifest(directory: string): JsonObject {
    const files = (this.agent?.setup.pluginManifests ?? []).filter((file) => /(plugin|extension)\.json$/.test(file));
    return files.map((file) => tryParseJson(readSettingsFile(directory, file))).filter(isJsonObject)
      .find(({ name }) => typeof name === "string" && name) ?? {};
  }
}

/** If `directory` is a marketplace, shows the item of `plugins` that installs one of its entries. */
function adviseOnMarketplace(directory: string, files: readonly string[]): string | undefined {
  const marketplace = readMarketplace(directory, files);
  if (typeof marketplace === "string") return undefined;
  const names = marketplace.entries.map(({ name }) => name);
  return `it is a marketplace, so write { marketplace: DIR, name: NAME }. It lists ${truncate(names.join(", "), 300)}`;
}

function hasName(plugin: LoadedPlugin, name: string): boolean {
  return plugin.name === name || plugin.marketplace?.entry === name;
}
