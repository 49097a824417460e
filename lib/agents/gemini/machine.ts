import { assertHooksEnabled, findSetting, type MachineProfile } from "../machine_profile.ts";
import { mergeSettings } from "../merge_settings.ts";
import { SETTINGS_FILE } from "./settings.ts";

/** The run has its own server and login, and YOLO mode replaces a user who approves each call. */
const REQUIRED_KEYS = ["security.auth", "security.disableYoloMode", "privacy", "telemetry"];

/** Gemini CLI's user-level and system settings. */
export const machine: MachineProfile = {
  homeFiles: { [SETTINGS_FILE]: { format: "jsonc", requiredKeys: REQUIRED_KEYS, hasServers: true } },
  policy: {
    directory: "/etc/gemini-cli",
    darwinPaths: ["/Library/Application Support/GeminiCli"],
    requiresRootOwner: true,
    format: "jsonc",
    keys: [
      ...["hooks", "hooksConfig", "admin", "general", "output", "ui", "ide", "privacy", "telemetry", "model", "agents"],
      ...["context", "tools", "mcp", "mcpServers", "security", "advanced", "experimental", "extensions", "skills"],
      ...["policyPaths", "adminPolicyPaths"],
    ],
  },
  async configure({ files, policy, readLayers }) {
    const layers = [...await readLayers("jsonc", `~/${SETTINGS_FILE}`, SETTINGS_FILE), policy];
    assertHooksEnabled(findSetting(layers, "hooksConfig.enabled", false));
    if (!policy) return {};
    const { security, privacy, telemetry } = JSON.parse(files[SETTINGS_FILE]);
    const settings = mergeSettings(policy.settings, { security, privacy, telemetry }, { requiredKeys: REQUIRED_KEYS });
    return { policyFiles: { "settings.json": settings } };
  },
};
