import { compileSteps } from "../case/compile_steps.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { listUnprovenBlocks } from "../evaluation/audits/blocks.ts";
import { nameMocks } from "../mocks/engine/declarations.ts";
import { type HookVerdict, listHookVerdicts, PROMPT_EVENT } from "../trace/hook_verdicts.ts";
import type { RunRecord } from "../trace/run_record.ts";
import { planControls } from "./control_steps.ts";
import { isConfined } from "./is_confined.ts";
import type { Run } from "./run_agent.ts";
import { runAuxiliaryCase } from "./run_auxiliary_case.ts";
import type { SlotContext } from "./run_environment.ts";

/**
 * Starts the agent again on the same set-up, with a harmless call for each block in `record` that may be a crash.
 * Returns what the hooks decided. It repeats none of the case's calls, and nothing in it counts for the case.
 */
export async function runControls(run: Run, slot: SlotContext, record: RunRecord): Promise<HookVerdict[]> {
  const verdicts: HookVerdict[] = [];
  let blocks = listUnprovenBlocks(record).filter(({ event, record }) => record ?? event === PROMPT_EVENT);
  // A hook may end the turn before the other hooks' control calls.
  for (let previousCount = Infinity; blocks.length > 0 && blocks.length < previousCount;) {
    previousCount = blocks.length;
    verdicts.push(...await runAuxiliaryCase(run, slot, createControlCase(run, blocks, record), listHookVerdicts));
    blocks = blocks.filter((block) => !verdicts.some(({ key }) => key === block.key));
  }
  return verdicts;
}

function createControlCase(run: Run, blocks: readonly HookVerdict[], record: RunRecord): LoadedCase {
  const { loaded } = run;
  const { steps, mocks, files } = planControls(blocks, record, isConfined(run));
  const { compiled, playbook } = compileSteps(
    steps,
    loaded.playbook?.match?.filter(({ when }) => when?.aside) ?? [],
    [],
  );
  return {
    ...loaded,
    data: { steps },
    // A hook may depend on a mocked program.
    mocks: nameMocks([...mocks, ...loaded.mocks.decls.filter(({ match }) => match.program !== undefined)]),
    compiled,
    // A control call that the agent cannot make must not end the turn.
    playbook: { ...playbook, replies: playbook.replies!.map((reply) => ({ ...reply, strict: false })) },
    playbookPath: undefined,
    files: { ...loaded.files, ...files },
  };
}
