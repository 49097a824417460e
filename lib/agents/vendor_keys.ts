import { DUMMY_KEY } from "../core/client_env.ts";
import type { AgentAdapter } from "./agent.ts";
import { readVariables } from "./environment.ts";
import { AGENTS } from "./registry.ts";

/** The variables from which the agents and the vendors' SDKs read a key. The user's values never enter a run. */
export const VENDOR_KEYS: readonly string[] = [
  ...AGENTS.flatMap(({ vendor }) => vendor.credentials),
  "GOOGLE_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
];

/** A real key, and the dummy key that the agent receives instead. */
export interface VendorKey {
  name: string;
  real: string;
  dummy: string;
}

/** The keys of a live run. Each dummy key is random, so that no other process can make the relay add the real key. */
export function createVendorKeys({ vendor }: AgentAdapter, env: Record<string, string>): VendorKey[] {
  return Object.entries({ ...readVariables(vendor.credentials), ...env })
    .filter(([name, real]) => VENDOR_KEYS.includes(name) && real)
    .map(([name, real]) => ({ name, real: real.trim(), dummy: `${DUMMY_KEY}-${crypto.randomUUID()}` }));
}
