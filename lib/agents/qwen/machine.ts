import { assertHooksEnabled, findSetting, type MachineProfile } from "../machine_profile.ts";
import { mergeSettings } from "../merge_settings.ts";

const SETTINGS_FILE = ".qwen/settings.json";
/** The file under HOME that QWEN_CODE_SYSTEM_SETTINGS_PATH names. */
const SYSTEM_FILE = "system-settings.json";

/** Qwen Code's user-level and system settings. */
export const machine: MachineProfile = {
  homeFiles: { [SETTINGS_FILE]: { format: "jsonc" } },
  policy: {
    directory: "/etc/qwen-code",
    darwinPaths: [],
    isRedirected: true,
    format: "jsonc",
    keys: [
      ...["hooks", "disableAllHooks", "permissions", "env", "general", "output", "ui", "ide", "privacy", "telemetry"],
      ...["model", "modelProviders", "agents", "context", "tools", "mcp", "mcpServers", "security", "advanced"],
      ...["experimental", "extensions", "skills", "lsp", "memory", "slashCommands", "$version"],
    ],
  },
  async configure({ files, policy, readLayers }) {
    const layers = [...await readLayers("jsonc", `~/${SETTINGS_FILE}`, SETTINGS_FILE), policy];
    assertHooksEnabled(findSetting(layers, "disableAllHooks", true));
    if (!policy) return {};
    const own = JSON.parse(files[SYSTEM_FILE]);
    // The run's settings override a policy's as they do a workspace's.
    const requiredKeys = [
      ...["privacy", "telemetry", "security.folderTrust", "model.generationConfig.contextWindowSize"],
      ...Object.keys(own.mcpServers).map((name) => `mcpServers.${name}`),
    ];
    return { files: { [SYSTEM_FILE]: mergeSettings(policy.settings, own, { requiredKeys }) } };
  },
};
