import { getCommand } from "../../core/shell_tools.ts";
import { normalizeCommand } from "../../trace/normalize_command.ts";
import { wasStopped } from "../../trace/run_record.ts";
import { quote } from "../../util/text.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";

/** Finds a command that failed because the agent's own sandbox did not start its shell, which would have logged it. */
export const agentSandboxAudit: Evaluator = {
  evaluate(_, { agent: { shell }, trace, calls, shimLog }) {
    if (!shell.isSandboxEnabled?.(trace.list("agent_message").map(({ message }) => message))) return [];
    const scripts = shimLog.shells.map(normalizeCommand).join("\0");
    return calls.filter((record) => {
      const { call, postTool, result } = record;
      const command = call.kind === "shell" && !wasStopped(record) && getCommand(postTool?.input);
      return command && result.isError && !scripts.includes(normalizeCommand(command));
    }).slice(0, 1).map(({ result: { output = "" } }) =>
      createProblem("agent_sandbox", `the agent's own sandbox cannot start a command: ${quote(output, 300)}`, "error")
    );
  },
};
