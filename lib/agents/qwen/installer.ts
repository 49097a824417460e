import { tryStat } from "../../platform/files.ts";
import { COMMON_MARKETPLACE_FILE, findAddedDirectory, type PluginInstaller } from "../plugin_installer.ts";

const EXTENSION_DIRECTORY = ".qwen/extensions";
const MANIFEST = "qwen-extension.json";

/** Installs into `.qwen/extensions/NAME`, and converts the other agents' formats to its own. */
export const installer: PluginInstaller = {
  marketplaceFiles: [COMMON_MARKETPLACE_FILE],
  // It converts a marketplace's entry as a Claude Code plugin, whatever other manifest that has.
  usesMarketplace: (directory, isListed) =>
    isListed && ![MANIFEST, "gemini-extension.json"].some((file) => tryStat(`${directory}/${file}`)),
  requiresManifest: true,
  findInPlaceLimitation: (directory) =>
    tryStat(`${directory}/${MANIFEST}`) ? undefined : `it must convert a plugin that has no ${MANIFEST}`,
  directories: [EXTENSION_DIRECTORY, ".qwen/extension-store"],
  settingsFiles: [],

  async install({ url, marketplace }, { home, run }) {
    const directories: string[] = [];
    for (const source of marketplace?.entries.map((entry) => `${url}:${entry}`) ?? [url]) {
      const install = (): Promise<string> => run("extensions", "install", source, "--consent");
      directories.push(await findAddedDirectory(`${home}/${EXTENSION_DIRECTORY}`, install));
    }
    return directories;
  },
};
