// What an agent's `installer.ts` implements.
import { join } from "node:path";
import type { JsonObject } from "../json/json_object.ts";
import { tryReadDirectory } from "../platform/paths.ts";

/** The marketplace file that every agent with marketplaces reads. */
export const COMMON_MARKETPLACE_FILE = ".claude-plugin/marketplace.json";

/** How one agent installs plugins. Paths are relative to HOME, unless their comment says otherwise. */
export interface PluginInstaller {
  /** The files that it reads in a marketplace, by priority. Empty if it has no marketplaces. */
  marketplaceFiles: readonly string[];
  /** Whether it gets the plugin in `directory` from a marketplace. `isListed` is true if the user has one that lists it. */
  usesMarketplace(directory: string, isListed: boolean): boolean;
  /** The marketplace names that it accepts only from its vendor's own repositories. */
  reservedMarketplaceNames?: readonly string[];
  /** The other marketplace names that it knows without `extraKnownMarketplaces`. */
  defaultMarketplaceNames?: readonly string[];
  /** If settings declare a directory as a marketplace, it ignores the files installed under that name. */
  prefersDeclaredDirectory?: boolean;
  /** It rejects a directory that is no plugin. The other installers install an empty plugin from any directory. */
  requiresManifest?: boolean;
  /** It also installs the plugins in the `dependencies` of a manifest or an entry. */
  installsDependencies?: boolean;
  /** Why it cannot load `directory` without an installation, if it cannot. */
  findInPlaceLimitation?(directory: string): string | undefined;
  /** The settings that may have `enabledPlugins`, from the lowest priority. `workspace` paths are relative to that. */
  enablingFiles?: { home: readonly string[]; workspace: readonly string[] };
  /** The directories that hold an installation. */
  directories: readonly string[];
  /** The settings files that record an installation. A run merges them with its other settings. */
  settingsFiles: readonly string[];
  /** Installs the plugins of `repository`, and returns the absolute directory of each. */
  install(repository: PluginRepository, context: InstallerContext): Promise<string[]>;
}

/** A git repository that is one plugin, or a marketplace. */
export interface PluginRepository {
  /** An HTTPS URL, which git's configuration redirects to `directory`. */
  url: string;
  /** Its working tree. */
  directory: string;
  marketplace?: {
    name: string;
    /** The names of the entries to install. */
    entries: string[];
    /** The remote source that the set-up's settings declare for this name. */
    declaredSource?: JsonObject;
  };
}

/** Where an installer runs. */
export interface InstallerContext {
  home: string;
  /** Runs the agent's program, and returns its stdout. Throws with its output if it fails. */
  run(...args: string[]): Promise<string>;
}

/** The result of an installer, which each run gets a copy of. It is JSON data. Relative paths are relative to HOME. */
export interface PluginInstallation {
  /** Holds the installed files, by their paths under HOME. No run uses it directly. */
  directory: string;
  /** The installer's HOME, which no longer exists. */
  home: string;
  /** The relative paths of the directories that the installer wrote. */
  roots: string[];
  /** The relative path of each plugin, by its name. */
  pluginPaths: Record<string, string>;
  /** The relative paths of the files whose text has `home`. */
  relocatedFiles: string[];
  /** The relative paths of the files that have a marketplace's entry with MCP servers. */
  marketplaceFiles: string[];
  /** The source of each marketplace, by its name, as `extraKnownMarketplaces` has it. */
  marketplaces: Record<string, JsonObject>;
  /** The text of each settings file, by its relative path. */
  settings: Record<string, string>;
}

/** Runs `install`, and returns the one subdirectory that it adds to `parent`. */
export async function findAddedDirectory(parent: string, install: () => Promise<string>): Promise<string> {
  const listNames = (): string[] =>
    tryReadDirectory(parent).filter((entry) => entry.isDirectory).map(({ name }) => name);
  const previousNames = listNames();
  const output = await install();
  const name = listNames().find((name) => !previousNames.includes(name));
  if (name === undefined) {
    throw new Error(`the installer exited with status 0, and installed nothing: ${output.trim()}`);
  }
  return join(parent, name);
}
