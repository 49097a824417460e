import type { AgentAdapter } from "../agents/agent.ts";
import { loadCase, type Purpose } from "../case/load_case.ts";
import type { ParsedCase } from "../case/parse_case.ts";
import { InputError } from "../core/input_error.ts";
import type { Job } from "./run_job.ts";

/**
 * Loads a case for each of `agents`. What only one agent cannot do is that pair's `diagnostics`.
 * Throws an `InputError` if the case is invalid whatever the agent.
 */
export async function loadPairs(
  parsed: ParsedCase,
  purpose: Purpose,
  agents: readonly AgentAdapter[],
): Promise<Pick<Job, "loaded" | "diagnostics">[]> {
  const pairs = [];
  for (const agent of agents) {
    try {
      pairs.push({ loaded: await loadCase(parsed, purpose, agent) });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const loaded = await loadCase(parsed, purpose).catch((general) => {
        throw general instanceof InputError ? new InputError([...error.diagnostics, ...general.diagnostics]) : general;
      });
      pairs.push({ loaded, diagnostics: error.diagnostics });
    }
  }
  return pairs;
}
