import type { JsonObject } from "../../json/json_object.ts";
import { findSetting, type MachineProfile } from "../machine_profile.ts";

const SETTINGS_FILES = [
  "~/.copilot/config.json",
  "~/.copilot/settings.json",
  ...[".claude", ".github/copilot"].flatMap((path) => [`${path}/settings.json`, `${path}/settings.local.json`]),
];
const HOOKS_FILE = "understudy/hooks.json";

/** Copilot CLI's user-level and managed settings. */
export const machine: MachineProfile = {
  homeFiles: { ".copilot/config.json": { format: "jsonc" }, ".copilot/settings.json": { format: "jsonc" } },
  policy: {
    directory: "/etc/github-copilot",
    darwinPaths: ["/etc/github-copilot", "/Library/Application Support/GitHubCopilot"],
    requiresRootOwner: true,
    format: "json",
    keys: [
      ...["version", "hooks", "permissions", "model", "sandbox", "telemetry", "remoteControl", "allowManagedHooksOnly"],
      ...["allowedMcpServers", "deniedMcpServers", "allowManagedMcpServersOnly", "strictPluginOnlyCustomization"],
      ...["enabledPlugins", "extraKnownMarketplaces", "strictKnownMarketplaces"],
    ],
  },
  async configure({ files, policy, readLayers }) {
    const { version = 1, hooks, ...settings } = policy?.settings ?? {};
    const policyFiles: Record<string, JsonObject> = {
      ...policy && { "managed-settings.json": settings },
      ...hooks ? { "policy.d/policy.json": { version, hooks } } : {},
    };
    const cause = findSetting([policy], "allowManagedHooksOnly", true) ??
      findSetting(await readLayers("jsonc", ...SETTINGS_FILES), "disableAllHooks", true);
    if (!cause) return policy ? { policyFiles } : {};
    // Policy hooks run in the order of their files' names, and a guard must see the original call.
    return {
      cause,
      files: { [HOOKS_FILE]: { version: 1, hooks: {} } },
      policyFiles: { ...policyFiles, "policy.d/understudy.json": JSON.parse(files[HOOKS_FILE]) },
    };
  },
};
