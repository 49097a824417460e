import type { JsonObject } from "../../json/json_object.ts";
import { runtime } from "../../platform/runtime.ts";
import { COMMON_MARKETPLACE_FILE, type PluginInstaller } from "../plugin_installer.ts";

const SETTINGS_FILE = ".claude/settings.json";

/** Installs into `.claude/plugins/cache/MARKETPLACE/NAME/VERSION`. It copies the target of a link in the marketplace. */
export const installer: PluginInstaller = {
  marketplaceFiles: [COMMON_MARKETPLACE_FILE],
  usesMarketplace: () => true,
  reservedMarketplaceNames: [
    ...["claude-plugins-official", "claude-code-plugins", "claude-code-marketplace", "claude-community"],
    ...["anthropic-agent-skills", "knowledge-work-plugins", "life-sciences", "healthcare", "claude-for-legal"],
    ...["claude-for-financial-services", "financial-services-plugins"],
  ],
  installsDependencies: true,
  enablingFiles: { home: [SETTINGS_FILE], workspace: [SETTINGS_FILE, ".claude/settings.local.json"] },
  directories: [".claude/plugins"],
  settingsFiles: [SETTINGS_FILE],

  async install({ url, marketplace }, { home, run }) {
    const { name, entries, declaredSource } = marketplace!;
    const ids = entries.map((entry) => `${entry}@${name}`);
    await run("plugin", "marketplace", "add", url);
    for (const id of ids) await run("plugin", "install", id);
    // The set-up's own settings may declare this name. It fetches a marketplace again if their source differs from the
    // recorded one, and a policy may allow only theirs.
    editJson(`${home}/${SETTINGS_FILE}`, (settings) => delete settings.extraKnownMarketplaces);
    editJson(`${home}/.claude/plugins/known_marketplaces.json`, (marketplaces) => {
      if (declaredSource) Object(marketplaces[name]).source = declaredSource;
    });
    const { plugins } = JSON.parse(runtime.readText(`${home}/.claude/plugins/installed_plugins.json`));
    return ids.map((id) => plugins[id][0].installPath);
  },
};

function editJson(file: string, edit: (data: JsonObject) => void): void {
  const data = JSON.parse(runtime.readText(file));
  edit(data);
  runtime.writeText(file, JSON.stringify(data));
}
