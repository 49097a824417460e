import type { MachineProfile } from "../machine_profile.ts";

/** pi's user-level settings. It has no managed ones. */
export const machine: MachineProfile = {
  homeFiles: { ".pi/agent/models.json": { format: "jsonc" }, ".pi/agent/mcp.json": { hasServers: true } },
};
