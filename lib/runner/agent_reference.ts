import type { AgentAdapter } from "../agents/agent.ts";
import { createCommandAdapter } from "../agents/command/adapter.ts";
import { findAgent } from "../agents/registry.ts";

/** The JSON data from which any process can create an adapter: an agent's name, or the user's command. */
export type AgentReference = { name: string } | { command: string[]; directory: string };

/** Creates the adapter for `reference`. Throws an `InputError` for an unknown name. */
export function createAdapter(reference: AgentReference): AgentAdapter {
  return "name" in reference ? findAgent(reference.name) : createCommandAdapter(reference.command, reference.directory);
}
