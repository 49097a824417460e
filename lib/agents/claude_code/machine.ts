import { assertHooksEnabled, findSetting, type MachineProfile } from "../machine_profile.ts";

const SETTINGS_FILES = ["~/.claude/settings.json", ".claude/settings.json", ".claude/settings.local.json"];

/** Claude Code's user-level and managed settings. */
export const machine: MachineProfile = {
  homeFiles: { ".claude/.claude.json": { userPath: ".claude.json" } },
  policy: {
    directory: "/etc/claude-code",
    darwinPaths: [
      "/Library/Application Support/ClaudeCode",
      "/Library/Managed Preferences/com.anthropic.claudecode.plist",
    ],
    format: "json",
    keys: [
      ...["hooks", "permissions", "env", "model", "sandbox", "agent", "theme", "statusLine", "apiKeyHelper"],
      ...["disableAllHooks", "allowManagedHooksOnly", "allowManagedPermissionRulesOnly", "allowedHttpHookUrls"],
      ...["allowedMcpServers", "deniedMcpServers", "allowManagedMcpServersOnly", "strictPluginOnlyCustomization"],
      ...["enabledPlugins", "extraKnownMarketplaces", "strictKnownMarketplaces", "forceLoginMethod", "claudeMd"],
      ...["companyAnnouncements", "cleanupPeriodDays", "availableModels", "remoteControl"],
    ],
  },
  async configure({ files, hookUrl, policy, readLayers }) {
    assertHooksEnabled(findSetting([policy], "disableAllHooks", true));
    const layers = [...await readLayers("json", ...SETTINGS_FILES), policy];
    const { hooks, ...own } = JSON.parse(files["settings.json"]);
    // The lists of all layers are concatenated. Without any list, every URL is allowed.
    const allowlist = layers.some((layer) => layer?.settings.allowedHttpHookUrls) && { allowedHttpHookUrls: [hookUrl] };
    // Outside the policy, this setting disables all but the managed hooks.
    const cause = findSetting(layers, "disableAllHooks", true);
    if (!policy && !cause) return { files: { "settings.json": { ...own, hooks, ...allowlist } } };
    // These reject the run's API key.
    const { forceLoginMethod: _method, forceLoginOrgUUID: _organisation, ...settings } = policy?.settings ?? {};
    // The policy's `sandbox` overrides ours, without which that sandbox cannot start inside the run's.
    const sandbox = policy?.settings.sandbox !== undefined && { sandbox: own.sandbox };
    return {
      cause,
      files: { "settings.json": own },
      policyFiles: {
        ...policy && { "managed-settings.json": settings },
        // A policy's `env` could select another provider.
        "managed-settings.d/understudy.json": { hooks, env: own.env, ...sandbox, ...allowlist },
      },
    };
  },
};
