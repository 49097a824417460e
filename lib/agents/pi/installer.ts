import { tryParseJson } from "../../json/parse_json.ts";
import { runtime } from "../../platform/runtime.ts";
import type { PluginInstaller } from "../plugin_installer.ts";
import { readSettingsFile } from "../settings_files.ts";

const GIT_DIRECTORY = ".pi/agent/git";
const SETTINGS_FILE = ".pi/agent/settings.json";

/** The scripts that `npm install` runs. */
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepublish", "prepare"];

/** Clones a package into `.pi/agent/git/HOST/PATH`, and runs `npm install --omit=dev` there. */
export const installer: PluginInstaller = {
  marketplaceFiles: [],
  usesMarketplace: () => false,
  directories: [GIT_DIRECTORY],
  settingsFiles: [SETTINGS_FILE],

  async install({ url, directory }, { home, run }) {
    const { packages } = Object(tryParseJson(readSettingsFile(home, SETTINGS_FILE)));
    const writeSettings = (settings: object): void =>
      runtime.writeText(`${home}/${SETTINGS_FILE}`, JSON.stringify(settings));
    runtime.makeDirectory(`${home}/${GIT_DIRECTORY}`);
    // npm asks the registry about development dependencies, even though it omits them.
    writeSettings({ packages, npmCommand: needsNpm(directory) ? undefined : ["true"] });
    await run("install", url);
    writeSettings({ packages: JSON.parse(readSettingsFile(home, SETTINGS_FILE)).packages });
    const { host, pathname } = new URL(url);
    return [`${home}/${GIT_DIRECTORY}/${host}${pathname.replace(/\.git$/, "")}`];
  },
};

/** Whether `npm install --omit=dev` has an effect on the package in `directory`, or fails on its package.json. */
function needsNpm(directory: string): boolean {
  const manifest = tryParseJson(readSettingsFile(directory, "package.json"));
  const { dependencies, optionalDependencies, workspaces, scripts } = Object(manifest);
  return manifest === undefined ||
    Object.keys({ ...dependencies, ...optionalDependencies, ...workspaces }).length > 0 ||
    INSTALL_SCRIPTS.some((name) => scripts?.[name]);
}
