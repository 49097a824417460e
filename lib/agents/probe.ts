// A probe is code of ours that runs inside an agent and records, in a file under HOME, what the agent has loaded.
import { filterObjects } from "../json/json_object.ts";
import { quote } from "../util/text.ts";
import type { Component } from "./inventory/component.ts";
import type { HookRun } from "./report.ts";
import { parseMessages } from "./session/channel.ts";

/** The probe's file under HOME. The adapter lists it in `logFiles`. */
export const PROBE_LOG = "understudy-probe.jsonl";

/** One entry of a list that an agent keeps. It is loaded, unless it has `error` or `inactiveReason`. */
export interface ListedItem {
  name?: string;
  /** The absolute path, as the agent sees it. */
  file?: string;
  /** Empty if only the agent's log has the reason. */
  error?: string;
  inactiveReason?: string;
  /** A defect that did not keep it from loading. */
  warning?: string;
}

/** One line of `PROBE_LOG`. */
export type ProbeRecord =
  /** A later item replaces an earlier one. A component that is absent from a partial list is not observed. */
  | { type: "list"; kind: Component["kind"]; items: ListedItem[]; isPartial?: boolean }
  /** A line of the agent's log, which may explain a drop. */
  | { type: "message"; text: string }
  /** `callId` is the model's id for the tool call that the handler judges. */
  | { type: "handler_started"; runId: string; file: string; event: string; callId?: string }
  | { type: "handler_ended"; runId: string; durationMs: number; error?: string; blockReason?: string };

/** The error of a server while it connects. A later record replaces it, unless the run ends first. */
export const STILL_CONNECTING = "it did not answer before the run ended";

/** The same for a module while it loads. */
export const STILL_LOADING = "it did not finish loading";

/**
 * Source that defines `record(ProbeRecord)`, `recordList(kind, items, isPartial)` and `observeHandler`, which wraps a
 * handler of a module. Its `describeOutcome(value, error)` returns the last fields of the record `handler_ended`.
 */
export function createProbeSource(home: string): string {
  return `import { appendFileSync } from "node:fs";

const record = (probe) => appendFileSync(${JSON.stringify(`${home}/${PROBE_LOG}`)}, JSON.stringify({ probe }) + "\\n");
const recordList = (kind, items, isPartial) => record({ type: "list", kind, items, isPartial });
const observeHandler = (file, event, handler, describeOutcome) => (...args) => {
  const [runId, startTime] = [crypto.randomUUID(), performance.now()];
  const recordEnd = (value, error) => {
    const durationMs = Math.round(performance.now() - startTime);
    record({ type: "handler_ended", runId, durationMs, ...describeOutcome(value, error) });
    return value;
  };
  const rethrow = (error) => {
    recordEnd(undefined, error ?? String(error));
    throw error;
  };
  record({ type: "handler_started", runId, file, event, callId: args[0]?.toolCallId ?? args[0]?.callID });
  let result;
  try {
    result = handler(...args);
  } catch (error) {
    rethrow(error);
  }
  return typeof result?.then === "function" ? result.then(recordEnd, rethrow) : recordEnd(result);
};`;
}

/** The probe's records in `AgentOutput.log`. */
export function parseProbeRecords(log: string): ProbeRecord[] {
  return filterObjects(parseMessages(log).map(({ probe }) => probe)) as unknown as ProbeRecord[];
}

/** The lines of the agent's own log that the probe copied into `AgentOutput.log`. */
export function listProbeMessages(log: string): string[] {
  return parseProbeRecords(log).flatMap((record) => record.type === "message" ? record.text : []);
}

/** The runs of modules' handlers in `log`: all those on `preToolEvent`, and the others that failed or did not return. */
export function listHandlerRuns(log: string, workspace: string, preToolEvent: string): HookRun[] {
  const records = parseProbeRecords(log);
  const ends = new Map(records.filter((record) => record.type === "handler_ended").map((end) => [end.runId, end]));
  return records.filter((record) => record.type === "handler_started").flatMap(({ runId, file, event, callId }) => {
    const end = ends.get(runId);
    const { durationMs, error, blockReason } = end ?? {};
    const status = !end ? "unfinished" : error ? "failed" : blockReason === undefined ? "ok" : "blocked";
    const isPreTool = event === preToolEvent;
    if (status === "ok" && !isPreTool) return [];
    const identity = { event: isPreTool ? "PreToolUse" : event, command: file.replace(`${workspace}/`, "") };
    const failure = error && `crashed: ${quote(error, 300)}`;
    return { ...identity, status, failure, blockReason, output: blockReason, durationMs, callId } satisfies HookRun;
  });
}
