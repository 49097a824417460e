import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { STUB_MARKER_PREFIX } from "../hook/codec.ts";
import { hasOwnHookFailure } from "../hook/hook_command.ts";
import { type HookDialect, listHookRuns, listUnexplainedFailures } from "../hook/hook_runs.ts";
import { type AgentOutput, type AgentReport, createBlockedOutcome, type HookProcess, type HookRun } from "../report.ts";
import { getAgentVersion, getModelText, listUpdates } from "../session/acp.ts";
import { parseMessages } from "../session/channel.ts";
import { decodeResult } from "./decode_result.ts";

const DIALECT: HookDialect = { blockForms: ["nestedPermission", "decisionDeny", "decisionBlock", "stop"] };

/** The last phase of a hook's or a call's lifecycle. */
type LifecycleEnd = JsonObject & { callId?: string; messageIndex?: number };

/** Parses the output of `qwen --acp`, its debug log and its local telemetry. */
export function parseOutput({ stdout, log, hookProcesses }: AgentOutput): AgentReport {
  const messages = parseMessages(stdout);
  const calls = listLifecycleEnds(messages, "toolLifecycle");
  const hooks: LifecycleEnd[] = [
    ...listLifecycleEnds(messages, "hookLifecycle").filter(({ source, eventName }) =>
      source !== "system" && !/^Session/.test(String(eventName))
    ),
    // Only the log reports hooks that run outside a session.
    ...Array.from(
      log.matchAll(/ ended for event (SessionStart|SessionEnd): (\w+)$/gm),
      ([, eventName, outcome]) => ({ eventName, outcome: outcome === "success" ? outcome : "error" }),
    ),
  ];
  const deniedIds = listDeniedSubagentCalls(log, calls);
  const hookRuns = listHookRuns(hookProcesses, DIALECT, [
    ...hooks.map(toHookRun),
    ...Array.from(deniedIds, (id): HookRun => ({ event: "PreToolUse", status: "blocked", callId: String(id) })),
  ]);
  return {
    stdout: getModelText(messages),
    version: getAgentVersion(messages),
    hookRuns: [...hookRuns, ...listUnexplainedFailures(log, hookRuns)],
    diagnostics: [],
    decodeResult,
    resolveOutcome({ id, result, reachedHook, deniedByUser }) {
      const { outcome, executionStatus } = calls.findLast(({ callId }) => callId === id) ?? {};
      if (executionStatus !== "not_started") return undefined;
      if (outcome === "cancelled") return deniedByUser ? createBlockedOutcome("user", result) : undefined;
      if (result === undefined || hasOwnHookFailure(result)) return undefined;
      if (/denied by permission rules|^Qwen Code requires permission|^Plan mode/.test(result)) {
        const blockingRules = /Matching deny rule: "(.*)"/.exec(result)?.slice(1);
        return { ...createBlockedOutcome("rule", result), blockingRules };
      }
      // A hook's block differs from an invalid call only in the hooks' outcomes.
      const isBlocked = reachedHook &&
        (listBlockingHooks(messages, id).length > 0 || findBlock(hookRuns, id) !== undefined);
      return isBlocked ? createBlockedOutcome("hook", result) : { outcome: "rejected", reason: result };
    },
  };
}

function toHookRun({ eventName, outcome, exitCode, durationMs, callId, messageIndex }: LifecycleEnd): HookRun {
  const failure = outcome === "timeout"
    ? "timed out"
    : outcome === "error"
    ? `crashed, is missing or printed invalid output${exitCode ? `, with status ${exitCode}` : ""}`
    : undefined;
  const status = failure ? "failed" : outcome === "blocked" ? "blocked" : "ok";
  return {
    event: String(eventName),
    status,
    failure,
    durationMs: durationMs as number | undefined,
    callId,
    messageIndex,
  };
}

function findBlock(hookRuns: readonly HookRun[], id?: string): HookRun | undefined {
  return hookRuns.find(({ event, status, callId }) => event === "PreToolUse" && status === "blocked" && callId === id);
}

/** It reports no hooks inside a subagent. Its telemetry has the type of each call's error. */
function listDeniedSubagentCalls(log: string, calls: readonly LifecycleEnd[]): Set<unknown> {
  const events = parseMessages(log.split("\n").filter((line) => line.includes('"execution_denied"')).join("\n"))
    .map(({ systemPayload }) => Object(systemPayload).uiEvent).filter(isJsonObject);
  return new Set(
    events.filter(({ error_type, error }) =>
      error_type === "execution_denied" && !String(error).startsWith(STUB_MARKER_PREFIX)
    ).map(({ call_id }) => call_id)
      .filter((id) => calls.some(({ callId, subagentId }) => callId === id && subagentId)),
  );
}

/** The text of the call's last update joins the reasons of all the JSON denies. Our hook's source is "system". */
export function findCompetingBlock(
  marker: string,
  _result: string,
  messages: readonly JsonObject[],
  processes: readonly HookProcess[],
): string | undefined {
  const update = listUpdates(messages).find((update) => JSON.stringify(update).includes(marker));
  if (!update || !("toolCallId" in update)) return undefined;
  const callProcesses = processes.filter(({ input }) => input.tool_call_id === update.toolCallId);
  const recorded = findBlock(listHookRuns(callProcesses, DIALECT, []));
  if (recorded) return recorded.blockReason;
  const otherText = collectStrings("content" in update && update.content).find((text) => text.includes(marker))
    ?.replace(marker, "").trim();
  const hasOtherHook = listBlockingHooks(messages, update.toolCallId).some(({ source }) => source !== "system");
  return otherText || (hasOtherHook ? "Blocked by a hook." : undefined);
}

function listLifecycleEnds(messages: readonly JsonObject[], key: string): LifecycleEnd[] {
  let latestCallId: string | undefined;
  return messages.flatMap((message, messageIndex) => {
    const [update] = listUpdates([message]);
    if (update && "toolCallId" in update) latestCallId = update.toolCallId;
    const lifecycle = update?._meta?.[key];
    if (!isJsonObject(lifecycle) || lifecycle.phase !== "ended") return [];
    // A hook's update has no call id.
    const isAboutCall = "toolCallId" in update || /ToolUse|^Permission/.test(String(lifecycle.eventName));
    return { ...lifecycle, messageIndex, callId: isAboutCall ? latestCallId : undefined };
  });
}

/** The hooks that blocked between the first and last update of the call `callId`. A hook's update has no call id. */
function listBlockingHooks(messages: readonly JsonObject[], callId?: string): JsonObject[] {
  const updates = listUpdates(messages);
  const isAboutCall = (update: object): boolean => "toolCallId" in update && update.toolCallId === callId;
  return updates.slice(updates.findIndex(isAboutCall), updates.findLastIndex(isAboutCall))
    .map(({ _meta }) => _meta?.hookLifecycle).filter(isJsonObject).filter(({ outcome }) => outcome === "blocked");
}
