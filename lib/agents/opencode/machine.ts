import type { MachineProfile } from "../machine_profile.ts";

/** OpenCode's managed configuration. */
export const machine: MachineProfile = {
  policy: {
    directory: "/etc/opencode",
    darwinPaths: ["/Library/Application Support/opencode", "/Library/Managed Preferences/ai.opencode.managed.plist"],
    format: "jsonc",
    keys: [
      ...[
        "permission",
        "plugin",
        "provider",
        "enabled_providers",
        "disabled_providers",
        "share",
        "autoupdate",
        "agent",
      ],
      ...["model", "mcp", "tools", "instructions", "experimental", "skills", "lsp", "theme", "agents"],
    ],
  },
  configure({ policy }) {
    // These would override the run's model.
    const { model: _model, small_model: _small, enabled_providers: _providers, ...settings } = policy?.settings ?? {};
    return Promise.resolve(policy ? { policyFiles: { "opencode.json": settings } } : {});
  },
};
