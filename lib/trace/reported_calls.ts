import type { Blocker, Outcome } from "../core/tool_call.ts";
import type { MockCall } from "../mocks/engine/declarations.ts";
import { getSequence, hasFields } from "./correlate_calls.ts";
import { isPrerequisite } from "./prerequisites.ts";
import { type ToolCallRecord, wasStopped } from "./run_record.ts";

/** A tool call or a program's invocation, as reports show it. */
export interface ReportedCall extends MockCall {
  /** Null if the evidence is insufficient. */
  outcome: Outcome | null;
  /** What blocked it. */
  blocked_by?: Blocker;
  /** The user was asked for permission. */
  asked?: true;
  /** The user denied it, whether or not that stopped it. */
  denied?: true;
  /** Its stub replaced the result in the next request to the model. */
  held?: boolean;
  /** The input that ran, if it differs from the input that the agent attempted. */
  ran?: unknown;
}

/** Converts a record to the reports' format. */
export function toReportedCall(
  { decision, outcome, blockedBy, preTool, postTool, mcpCall, prompt, isDeferredStub }: ToolCallRecord,
): ReportedCall {
  const hasRun = outcome === "ran" || outcome === "mocked" && preTool?.action?.kind === "rewrite";
  const isChanged = !mcpCall && postTool && hasRun && !hasFields(postTool.input, decision.input);
  return {
    ...decision,
    outcome,
    blocked_by: blockedBy,
    asked: prompt && true,
    denied: prompt?.allowed === false || undefined,
    held: isDeferredStub,
    ran: isChanged ? postTool.input : mcpCall?.rewrittenInput,
  };
}

/** The calls that evals count, in order. A call that ran without reaching our hook is left to the audits. */
export function listCountedCalls(calls: readonly ToolCallRecord[]): ReportedCall[] {
  return calls.filter(({ id }) => !isPrerequisite(id)).filter((call) =>
    call.preTool ?? call.mcpCall ?? call.programCall ?? wasStopped(call)
  )
    .sort((a, b) => getSequence(a) - getSequence(b)).map(toReportedCall);
}
