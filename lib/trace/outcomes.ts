import type { ReportedOutcome } from "../agents/report.ts";
import { toToolCall } from "../agents/tool_profile.ts";
import { getCommand } from "../core/shell_tools.ts";
import type { JsonObject } from "../json/json_object.ts";
import { createInterceptions } from "../mocks/engine/declarations.ts";
import { createInterceptor } from "../mocks/engine/interceptor.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { containsWords } from "./contains_words.ts";
import {
  type CallEvents,
  correlateCalls,
  correlateMcpCalls,
  correlatePostToolEvents,
  getSequence,
  hasFields,
} from "./correlate_calls.ts";
import type { TraceEvent } from "./events.ts";
import { listOfferedTools } from "./model_exchanges.ts";
import { addProgramCalls } from "./program_calls.ts";
import { type Evidence, type ToolCallRecord, wasStopped } from "./run_record.ts";

type Resolution = Omit<ReportedOutcome, "outcome"> & Pick<ToolCallRecord, "outcome" | "isDeferredStub">;

/** Correlates the events of a run into calls, and determines the outcome of each. */
export function resolveCalls(evidence: Evidence): ToolCallRecord[] {
  const { agent, trace, mcpNames } = evidence;
  const calls = correlateCalls(trace, agent.tools);
  const mayHaveRun = (call: CallEvents): boolean =>
    !findStubDelivery(call, evidence) && (getReportedOutcome(call, evidence)?.outcome ?? "ran") === "ran";
  correlatePostToolEvents(calls, trace, mayHaveRun);
  calls.push(...correlateMcpCalls(calls, trace, mayHaveRun));
  for (const { id, tool, input, messageIndex } of evidence.report.stoppedNestedCalls ?? []) {
    const call = toToolCall({ tool: mcpNames.normalize(tool), input }, agent.tools);
    calls.push({ call, id, agentMessage: trace.list("agent_message")[messageIndex] });
  }
  const intercept = createInterceptor(createInterceptions(evidence.case.mocks.decls));
  const toolCalls = calls.map((call): ToolCallRecord => {
    const { output, ...events } = call;
    const { isError = false, isPlaceholder, ...resolution } = events.mcpCall
      ? resolveMcpOutcome(events.mcpCall)
      : resolveOutcome(call, evidence);
    const { native } = events.call;
    const decision = events.mcpCall?.record ?? (isPlaceholder ? undefined : events.preTool?.decision) ??
      (wasStopped(resolution)
        ? intercept(mcpNames.createTarget(native)).record
        : { ...native, action: "allow", rule: null, mock: null });
    return { ...events, ...resolution, result: { output, isError }, decision };
  });
  return addProgramCalls(toolCalls, evidence);
}

function resolveMcpOutcome({ record, result, error }: TraceEvent<"mcp_call">): Resolution {
  if (error) return { outcome: "rejected", reason: error.message };
  return record.action === "allow" ? { outcome: "ran", isError: !result || result.isError } : { outcome: "mocked" };
}

function resolveOutcome(call: CallEvents, evidence: Evidence): Resolution {
  const delivery = !call.postTool && findStubDelivery(call, evidence);
  if (delivery) {
    const reason = delivery.blockReason;
    return reason === undefined
      ? { outcome: "mocked", isDeferredStub: true }
      : { outcome: "blocked", blockedBy: "hook", reason };
  }
  const reported = getReportedOutcome(call, evidence);
  const stopped = reported !== undefined && reported.outcome !== "ran";
  const ran = !stopped && Boolean(reported ?? call.postTool ?? ranAsNestedShell(call, evidence));
  if (hasMockTakenEffect(call, evidence, stopped, ran)) {
    return { outcome: "mocked", postToolBlock: reported?.postToolBlock };
  }
  const hasDeniedChild = stopped &&
    evidence.trace.list("pre_tool").some(({ parentId, action }) =>
      parentId !== undefined && parentId === call.id && action?.kind === "deny" &&
      containsWords(call.output ?? "", action.message)
    );
  if (hasDeniedChild) return { outcome: "mocked" };
  return { outcome: ran ? "ran" : null, isError: call.postTool?.error !== undefined, ...reported };
}

function findStubDelivery({ preTool }: CallEvents, { trace }: Evidence): TraceEvent<"stub_delivered"> | undefined {
  return trace.list("stub_delivered").find(({ receipt }) => receipt === preTool?.receipt);
}

function getReportedOutcome(events: CallEvents, evidence: Evidence): ReportedOutcome | undefined {
  const { id, call, exchange, preTool, postTool, prompt, output } = events;
  if (evidence.agent.limitations.outcomes) {
    const names = exchange && !preTool ? listOfferedTools(evidence.trace).map(({ name }) => name) : [];
    if (names.length === 0 || names.includes(call.native.tool!)) return undefined;
    return { outcome: "rejected", reason: `there is no such tool: ${formatSuggestion(call.native.tool!, names)}` };
  }
  const query = (result?: string): ReportedOutcome | undefined =>
    evidence.report.resolveOutcome({
      id,
      result,
      reachedHook: preTool !== undefined,
      postTool,
      deniedByUser: prompt?.allowed === false,
    });
  if (exchange) return query(output);
  // A nested call shares its parent's result, which is evidence only of a block.
  return listPossibleResults(events, evidence).slice(0, 1).map(query).find((reported) =>
    reported?.outcome === "blocked"
  ) ?? query();
}

function hasMockTakenEffect(call: CallEvents, evidence: Evidence, stopped: boolean, ran: boolean): boolean {
  const { preTool, postTool } = call;
  if (!preTool?.action) return false;
  const { action, receipt, replacement, decision } = preTool;
  if (action.kind === "deny") {
    return !ran && listPossibleResults(call, evidence).some((text) => containsWords(text, action.message));
  }
  if (receipt !== undefined && evidence.shimLog.receipts.has(receipt)) return true;
  if (!replacement) return false;
  if (!postTool) return action.kind === "rewrite" && evidence.shimLog.shells.includes(getCommand(replacement)!);
  // A background stub may have no receipt when the agent exits, so the input that ran decides.
  const requested: JsonObject = action.kind === "stub" ? { command: replacement.command } : action.input;
  const [original, executed] = [decision.input as JsonObject | null, postTool.input as JsonObject ?? {}];
  const keys = Object.keys(requested).filter((key) => key in executed);
  return !stopped && keys.length > 0 &&
    keys.every((key) =>
      hasFields(executed, { [key]: requested[key] }) ||
      executed[key] !== original?.[key] && isNormalizedValue(key, requested[key], executed[key], evidence)
    );
}

/** Whether the agent itself turned `requested` into `executed`, as it does when it makes a path absolute. */
function isNormalizedValue(key: string, requested: unknown, executed: unknown, { agent }: Evidence): boolean {
  if (typeof requested !== "string" || typeof executed !== "string") return false;
  if (key === "command") return agent.tools.isNormalizedCommand?.(requested, executed) ?? false;
  return executed.endsWith(`/${requested.replace(/^((\.\.?|~)?\/)+/, "")}`);
}

/** The same command may have run for another call, so a call that we denied never counts. */
function ranAsNestedShell({ call, exchange, preTool }: CallEvents, { shimLog }: Evidence): boolean {
  return !exchange && preTool!.action?.kind !== "deny" && shimLog.shells.includes(getCommand(call.native.input)!);
}

/** The result of `call`. A nested call has none of its own, so any later message may contain it. */
function listPossibleResults(call: CallEvents, { trace }: Evidence): string[] {
  if (call.output !== undefined) return [call.output];
  return trace.list("model_exchange").filter(({ sequence }) => sequence > getSequence(call))
    .flatMap(({ newMessages }) => newMessages.map(({ text }) => text));
}
