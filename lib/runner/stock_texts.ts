import type { AgentAdapter } from "../agents/agent.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { nameMocks } from "../mocks/engine/declarations.ts";
import { listSentTexts } from "../trace/model_exchanges.ts";
import { truncate } from "../util/text.ts";
import type { Run } from "./run_agent.ts";
import { runAuxiliaryCase } from "./run_auxiliary_case.ts";
import type { SlotContext } from "./run_environment.ts";

/** The texts of a session with none of the user's files or settings. */
interface Baseline {
  texts: string[];
  workspace: string;
}

/** One invocation has one model, so each agent needs one baseline. */
const baselines = new WeakMap<AgentAdapter, Promise<Baseline>>();

/** The texts that the agent of `run` sends in every session whose working directory is `workspace`. */
export async function getStockTexts(run: Run, slot: SlotContext, workspace: string): Promise<string[]> {
  if (!baselines.has(run.agent)) baselines.set(run.agent, runBaseline(run, slot));
  const baseline = await baselines.get(run.agent)!;
  // Agents also derive directory names from the path.
  const slugify = (path: string): string => path.replace(/[^a-zA-Z\d]/g, "-");
  return baseline.texts.map((text) =>
    text.replaceAll(baseline.workspace, () => workspace).replaceAll(slugify(baseline.workspace), slugify(workspace))
  );
}

async function runBaseline(original: Run, slot: SlotContext): Promise<Baseline> {
  const { name, source, access } = original.loaded;
  const loaded: LoadedCase = {
    ...{ name, source, access, env: {}, secrets: {}, args: {}, setup: [], untested: [], plugins: [], servers: {} },
    data: { input: "Understudy" },
    mocks: nameMocks([]),
    playbook: { replies: [{ tool_calls: [{ shell: "true" }] }, {}] },
    // Agents send more text in a git repository.
    files: { ".git/HEAD": "ref: refs/heads/main\n", ".git/objects/.keep": "", ".git/refs/.keep": "" },
  };
  return await runAuxiliaryCase(original, slot, loaded, ({ trace, exit, workspace }) => {
    if (trace.list("model_exchange").length > 1) {
      return { texts: listSentTexts(trace), workspace };
    }
    throw new Error(
      `cannot find what ${original.agent.name} says in every session: ${truncate(exit.stopped ?? exit.stderr, 300)}`,
    );
  });
}
