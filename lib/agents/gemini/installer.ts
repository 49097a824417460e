import { findAddedDirectory, type PluginInstaller } from "../plugin_installer.ts";

const EXTENSION_DIRECTORY = ".gemini/extensions";

/** Clones an extension into `.gemini/extensions/NAME`. */
export const installer: PluginInstaller = {
  marketplaceFiles: [],
  usesMarketplace: () => false,
  requiresManifest: true,
  directories: [EXTENSION_DIRECTORY],
  settingsFiles: [],

  async install({ url }, { home, run }) {
    // It would prompt for each of the extension's settings.
    const install = (): Promise<string> => run("extensions", "install", url, "--consent", "--skip-settings");
    return [await findAddedDirectory(`${home}/${EXTENSION_DIRECTORY}`, install)];
  },
};
