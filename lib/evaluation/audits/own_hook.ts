import { listToolCalls } from "../../trace/run_record.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";
import { formatCall, listMatchingMocks } from "./shared.ts";

/** Every agent CLI runs its hooks before these kinds of call. */
const HOOKED_KINDS = ["shell", "write", "edit"];

/** Finds a call that did not reach our hook, though no mock covers it and no hook of the set-up crashed on it. */
export const ownHookAudit: Evaluator = {
  evaluate(_, run) {
    const { agent, trace } = run;
    const lastEvent = trace.list("pre_tool").at(-1)?.sequence ?? -1;
    const unhooked = !agent.command &&
      listToolCalls(run).find(({ id, call, exchange, preTool, outcome, result }) =>
        (outcome ?? "ran") === "ran" && !preTool && exchange && exchange.sequence > lastEvent &&
        HOOKED_KINDS.includes(call.kind) && !trace.list("hook_run").some(({ callId, failure }) =>
          id && callId === id && failure
        ) &&
        !agent.tools.unhookedTools?.[call.native.tool!] && (call.kind === "shell" || !result.isError)
      );
    // The calls audit reports a call that a mock covers.
    if (!unhooked || listMatchingMocks(run.case.mocks, unhooked.call.native).length > 0) return [];
    const message = `${formatCall(unhooked.call.native)} did not reach Understudy's hook: ` +
      `a setting, a variable or an argument may turn the hooks of ${agent.name} off`;
    return [createProblem("hooks_disabled", message)];
  },
};
