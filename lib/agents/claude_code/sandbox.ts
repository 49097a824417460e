// Claude Code's own sandbox.
import { dirname } from "node:path";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import type { LaunchContext } from "../agent.ts";

/** The control request that reports the sandbox's state. */
export const SANDBOX_REQUEST = "get_sandbox_dialog";

/** Our part of the `sandbox` setting, which does not turn it on. */
export function createSandboxSettings({ prelude, isProcLocked }: LaunchContext): JsonObject {
  return {
    failIfUnavailable: true,
    filesystem: { allowRead: [dirname(prelude)] },
    ...isProcLocked && { enableWeakerNestedSandbox: true },
  };
}

/** Throws if the response to `SANDBOX_REQUEST` says that commands would run without the sandbox that the settings ask for. */
export function assertSandboxAvailable({ unavailable_reason }: JsonObject): void {
  if (unavailable_reason) throw new Error(`its own sandbox cannot start: ${unavailable_reason}`);
}

/** Whether `messages` have a response to `SANDBOX_REQUEST` that says that the sandbox is on. */
export function isSandboxEnabled(messages: readonly JsonObject[]): boolean {
  return messages.some(({ response }) => {
    const state = isJsonObject(response) && response.response;
    return isJsonObject(state) && state.enabled_in_settings && state.enabled;
  });
}
