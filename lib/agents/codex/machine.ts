import { basename } from "node:path";
import { assertHooksEnabled, findSetting, type MachineProfile, type SettingsLayer } from "../machine_profile.ts";

const HOOKS_FILE = ".codex/hooks.json";
const CONFIG_FILE = ".codex/config.toml";
const REQUIREMENTS_FILE = "requirements.toml";
/** It has the format of `CONFIG_FILE`, and overrides that. */
const MANAGED_CONFIG = "managed_config.toml";

/** Keys that only one of the two formats has. Codex silently ignores them in the other. */
const CONFIG_KEY = /^(approval_policy|sandbox_mode|sandbox_workspace_write|shell_environment_policy|model|web_search)$/;
const REQUIREMENTS_KEY = /^(allowed_\w+|allow_managed_hooks_only|rules|enforce_residency)$/;

/** Codex's user-level and managed settings. */
export const machine: MachineProfile = {
  homeFiles: {
    [CONFIG_FILE]: {
      requiredKeys: ["model_provider", "check_for_update_on_startup", "analytics"],
      appendedKeys: ["developer_instructions"],
      hasServers: true,
    },
  },
  policy: {
    directory: "/etc/codex",
    darwinPaths: ["/etc/codex", "/Library/Managed Preferences/com.openai.codex.plist"],
    format: "toml",
    keys: ["hooks", "permissions", "model", "tools", "skills", "agents", "instructions", "features", "mcp_servers"],
    findIgnoredKey(policy) {
      const isRequirements = getPolicyName(policy) === REQUIREMENTS_FILE;
      const key = Object.keys(policy.settings).find((key) =>
        (isRequirements ? CONFIG_KEY : REQUIREMENTS_KEY).test(key)
      );
      const expectedName = isRequirements ? MANAGED_CONFIG : REQUIREMENTS_FILE;
      if (key) return [key, `codex ignores it in ${getPolicyName(policy)}: name the file ${expectedName}`];
    },
  },
  async configure({ files, policy, readLayers }) {
    const layers = [...await readLayers("toml", `~/${CONFIG_FILE}`, CONFIG_FILE), policy];
    assertHooksEnabled(findSetting(layers, "features.hooks", false));
    if (!policy) return {};
    // These would replace or forbid the run's model server.
    const { model_provider: _provider, allowed_model_providers: _providers, ...settings } = policy.settings;
    const policyFiles = { [getPolicyName(policy)]: settings };
    if (!findSetting([policy], "allow_managed_hooks_only", true)) return { policyFiles };
    return {
      files: { [HOOKS_FILE]: {} },
      policyFiles: { ...policyFiles, "hooks.json": JSON.parse(files[HOOKS_FILE]) },
    };
  },
};

function getPolicyName({ file }: SettingsLayer): string {
  return basename(file) === MANAGED_CONFIG ? MANAGED_CONFIG : REQUIREMENTS_FILE;
}
