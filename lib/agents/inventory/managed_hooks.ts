import type { Component, InventoryEvidence, Observation } from "./component.ts";
import { type ConfigFormat, tryReadConfig } from "./read_config.ts";

/** The status of a hook that a policy excludes. */
export const EXCLUDED_BY_POLICY: Observation = {
  status: "inactive",
  reason: "the managed settings allow only managed hooks",
};

/** Whether `hook` is not a managed one, and the policy's `key` allows only those. */
export function isExcludedByPolicy(
  hook: Component,
  { roots: { managed } }: InventoryEvidence,
  format: ConfigFormat,
  key: string,
): boolean {
  return hook.scope !== "managed" && tryReadConfig(managed, managed?.file ?? "", format)?.getValue([key]) === true;
}
