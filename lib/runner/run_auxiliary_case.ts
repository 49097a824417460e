import type { LoadedCase } from "../case/load_case.ts";
import type { RunRecord } from "../trace/run_record.ts";
import { type Run, runAgent } from "./run_agent.ts";
import { type SlotContext, withRunEnvironment } from "./run_environment.ts";

/** Runs the scripted case `loaded` with the agent and options of `original`, and returns what `read` takes from it. */
export function runAuxiliaryCase<T>(
  original: Run,
  slot: SlotContext,
  loaded: LoadedCase,
  read: (record: RunRecord) => T,
): Promise<T> {
  // `keys` stays, since it replaces the real keys in the case's `env` with dummy keys.
  const run = { ...original, loaded, keep: false, upstream: undefined, recorder: undefined, bodies: undefined };
  return withRunEnvironment(run, slot, async (environment) => read(await runAgent(run, environment)));
}
