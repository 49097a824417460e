import { COMMON_MARKETPLACE_FILE, type PluginInstaller } from "../plugin_installer.ts";

/** Installs into `.codex/plugins/cache/MARKETPLACE/NAME/VERSION`. It leaves out symlinks. */
export const installer: PluginInstaller = {
  marketplaceFiles: [
    ...[".agents/plugins/marketplace.json", ".agents/plugins/api_marketplace.json"],
    ...[COMMON_MARKETPLACE_FILE, ".cursor-plugin/marketplace.json"],
  ],
  usesMarketplace: () => true,
  findInPlaceLimitation: () => "it loads only the plugins that it has installed",
  directories: [".codex/plugins", ".codex/.tmp/marketplaces"],
  settingsFiles: [".codex/config.toml"],

  async install({ url, marketplace }, { run }) {
    const { name, entries } = marketplace!;
    await run("plugin", "marketplace", "add", url);
    const directories: string[] = [];
    for (const entry of entries) {
      directories.push(JSON.parse(await run("plugin", "add", `${entry}@${name}`, "--json")).installedPath);
    }
    return directories;
  },
};
