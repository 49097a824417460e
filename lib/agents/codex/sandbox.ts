// Codex's own sandbox.
import { dirname } from "node:path";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { getErrorMessage } from "../../util/text.ts";
import type { LaunchContext } from "../agent.ts";
import type { RpcClient } from "../session/json_rpc.ts";

/** The keys of its configuration, and of an organisation's requirements, by which a set-up configures the sandbox. */
const CONFIG_KEYS = ["sandbox_mode", "sandbox_workspace_write", "default_permissions"];
const REQUIREMENT_KEYS = ["allowedSandboxModes", "allowedPermissionProfiles", "defaultPermissions", "network"];

/** What our scripts need in the sandbox. Where it cannot mount a new `/proc`, it keeps ours only if that is readable. */
export function listReadablePaths({ prelude, isProcLocked }: LaunchContext): string[] {
  return [dirname(prelude), ...isProcLocked ? ["/proc"] : []];
}

/**
 * Starts a thread with the sandbox that the set-up configures, and returns the response. A set-up that configures none gets
 * none, as on the other agents. `readablePaths` stay readable. Throws if the sandbox cannot start a command.
 */
export async function startThread(
  call: RpcClient,
  settings: JsonObject,
  readablePaths: readonly string[],
): Promise<JsonObject> {
  const { cwd } = settings;
  const responses = await Promise.all([call("config/read", { cwd }), call("configRequirements/read", {})]);
  const [config, requirements] = [responses[0].config, responses[1].requirements]
    .map((value) => isJsonObject(value) ? value : {});
  const isConfigured = CONFIG_KEYS.some((key) => config[key]) || REQUIREMENT_KEYS.some((key) => requirements[key]);
  // A permission profile may hide all that it does not list.
  const profiles = Object.keys(isJsonObject(config.permissions) ? config.permissions : {});
  const filesystem = Object.fromEntries(readablePaths.map((path) => [path, "read"]));
  const permissions = profiles.map((name) => [name, { filesystem }]);
  const thread = await call("thread/start", {
    ...settings,
    ...!isConfigured && { sandbox: "danger-full-access" },
    config: {
      ...settings.config as JsonObject,
      ...profiles.length > 0 && { permissions: Object.fromEntries(permissions) },
    },
  });
  const sandboxPolicy = thread.sandbox as JsonObject;
  if (sandboxPolicy.type === "dangerFullAccess") return thread;
  // Otherwise each command would fail, as if the sandbox had denied it.
  const { exitCode, stderr } = await call("command/exec", { command: ["/bin/sh", "-c", ":"], cwd, sandboxPolicy })
    .catch((error): JsonObject => ({ stderr: getErrorMessage(error) }));
  if (exitCode !== 0) throw new Error(`its own sandbox cannot start: ${String(stderr).trim()}`);
  return thread;
}
