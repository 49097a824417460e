import { listAwaitedServers } from "../../agents/inventory/awaited_servers.ts";
import { describeComponent } from "../../agents/inventory/describe.ts";
import { describeHook } from "../../trace/hook_identity.ts";
import { truncate } from "../../util/text.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";

/** Checks that the agent exited by itself, with the case's `exit_code`. */
export const exitAudit: Evaluator = {
  evaluate(_, { exit: { exitCode, stopped, failure }, trace, inventory, case: { data, playbook, compiled } }) {
    const expected = data.exit_code ?? 0;
    if (!stopped && exitCode === expected) return [];
    // An agent that exits because of an error in the case has not failed by itself.
    const isCaseError = playbook && trace.list("model_exchange").some(({ problem }) => problem) ||
      trace.list("turn_rejected").length > 0;
    if (isCaseError && compiled?.turnOffsets && !stopped) return [];
    const detail = failure && !isCaseError ? `: ${truncate(failure, 500)}` : "";
    const hooks = new Set(trace.list("hook_run").filter(({ status }) => status === "unfinished").map(describeHook));
    const activity = hooks.size > 0 ? `, while it ran ${[...hooks].join(" and ")}` : "";
    const servers = listAwaitedServers(inventory.filter(({ status }) => status === "not_observed"));
    const pending = servers.length > 0
      ? `, with no report of a connection to ${servers.map(describeComponent).join(", ")}`
      : "";
    if (stopped) return [createProblem("agent_stopped", `the agent ${stopped}${activity}${pending}${detail}`, "error")];
    const status = exitCode !== 0 && !isCaseError ? "error" : "failed";
    return [
      createProblem(
        "exit_code",
        `the agent exited with status ${exitCode}, not ${expected}${activity}${detail}`,
        status,
      ),
    ];
  },
};
