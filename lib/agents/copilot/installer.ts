import { tryStat } from "../../platform/files.ts";
import { COMMON_MARKETPLACE_FILE, findAddedDirectory, type PluginInstaller } from "../plugin_installer.ts";

const PLUGIN_DIRECTORY = ".copilot/installed-plugins";
const SETTINGS_FILE = ".copilot/settings.json";
const MANIFESTS = ["plugin.json", ".plugin/plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json"];

/** Installs into `.copilot/installed-plugins/MARKETPLACE/NAME`. It copies the target of a link in the marketplace. */
export const installer: PluginInstaller = {
  marketplaceFiles: [
    ...["marketplace.json", ".plugin/marketplace.json", ".github/plugin/marketplace.json"],
    COMMON_MARKETPLACE_FILE,
  ],
  usesMarketplace: () => true,
  defaultMarketplaceNames: ["awesome-copilot"],
  prefersDeclaredDirectory: true,
  findInPlaceLimitation: (directory) =>
    MANIFESTS.some((file) => tryStat(`${directory}/${file}`))
      ? undefined
      : "it must install a plugin that has no plugin.json",
  enablingFiles: {
    home: [SETTINGS_FILE],
    workspace: [".claude", ".github/copilot"]
      .flatMap((directory) => [`${directory}/settings.json`, `${directory}/settings.local.json`]),
  },
  directories: [PLUGIN_DIRECTORY, ".copilot/.cache/copilot/marketplaces"],
  settingsFiles: [SETTINGS_FILE, ".copilot/config.json"],

  async install({ url, marketplace }, { home, run }) {
    const { name, entries } = marketplace!;
    await run("plugin", "marketplace", "add", url);
    const directories: string[] = [];
    for (const entry of entries) {
      const install = (): Promise<string> => run("plugin", "install", `${entry}@${name}`);
      directories.push(await findAddedDirectory(`${home}/${PLUGIN_DIRECTORY}/${name}`, install));
    }
    return directories;
  },
};
