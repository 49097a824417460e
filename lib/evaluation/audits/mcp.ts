import { type ToolCallRecord, wasStopped } from "../../trace/run_record.ts";
import { truncate } from "../../util/text.ts";
import { type CheckResult, createProblem, type Evaluator } from "../evaluator.ts";
import { formatCall, formatOutputSuffix } from "./shared.ts";

/** Checks the case's MCP servers, and each call to one. */
export const mcpAudit: Evaluator = {
  evaluate: (_, { trace, calls, mcpNames, case: { compiled } }) => [
    ...trace.list("mcp_error").toSorted((a, b) => Number(b.isFatal) - Number(a.isFatal))
      .map(({ message, isFatal }) =>
        isFatal ? createProblem("mcp_server_failed", message, "error") : createProblem("mcp_request_rejected", message)
      ),
    ...calls.filter(({ call }) => mcpNames.isHosted(call.native.tool))
      .flatMap((record) => checkCall(record, compiled?.turnOffsets !== undefined) ?? []),
  ],
};

function checkCall(record: ToolCallRecord, hasSteps: boolean): CheckResult | undefined {
  const { mcpCall, preTool, outcome, reason = "", exchange } = record;
  const call = formatCall(record.call.native);
  if (outcome === "rejected") {
    const isReportedByStep = hasSteps && exchange && mcpCall?.error?.kind !== "unanswered";
    return isReportedByStep ? undefined : createProblem("call_rejected", `${call}: ${truncate(reason, 600)}`);
  }
  if (!mcpCall && !wasStopped(record)) {
    return createProblem("mcp_call_missing", `${call} never came to the case's server${formatOutputSuffix(record)}`);
  }
  const mock = preTool?.decision.mock;
  if (mcpCall && mock && mcpCall.record.mock === null) {
    return createProblem(
      "mock_overridden",
      `\`${mock}\` covers ${call}, but a hook changed it, and ${formatCall(mcpCall.record)} ran`,
    );
  }
}
