import type { HookRun } from "../agents/report.ts";
import { getSequence } from "../trace/correlate_calls.ts";
import { type ReportedCall, toReportedCall } from "../trace/reported_calls.ts";
import type { RunRecord } from "../trace/run_record.ts";

/** One item of a report's timeline. `entry` names the playbook's entry or the step that supplied the reply. */
export type TimelineEvent =
  | { kind: "user"; text: string }
  | { kind: "reply"; aside?: string; entry: string | null; content?: string; tools: string[] }
  | { kind: "failure"; entry: string | null; status: number; problem?: string }
  | (
    & { kind: "hook" }
    & Pick<HookRun, "event" | "status" | "command" | "location" | "output" | "exitCode" | "durationMs">
  )
  | { kind: "call"; call: ReportedCall; reachedHook: boolean; result?: string };

/** Orders a run: each reply, then each of its calls, then the hooks and programs that those started. */
export function createTimeline({ trace, calls, case: { compiled, source } }: RunRecord): TimelineEvent[] {
  // A step's reply is named by its line. A reply that only ends a turn has no name.
  const entryNames = new Map<string | null | undefined, string | null>();
  if (compiled?.turnOffsets) {
    for (const entry of compiled.implicitEntries) entryNames.set(entry, null);
    for (const { step, entry, path } of compiled.steps) {
      if (!step.compact) entryNames.set(entry, `line ${source.getLine(path)}`);
    }
  }
  const items: [sequence: number, event: TimelineEvent][] = [];
  for (const { sequence, text } of compiled ? trace.list("user_turn") : []) {
    items.push([sequence, { kind: "user", text }]);
  }
  for (const { sequence, reply, status, problem, aside, entry: label } of trace.list("model_exchange")) {
    const entry = entryNames.has(label) ? entryNames.get(label)! : label;
    const tools = reply?.calls.map(({ name }) => name) ?? [];
    items.push([
      sequence,
      reply
        ? { kind: "reply", aside, entry, content: reply.content, tools }
        : { kind: "failure", entry, status, problem },
    ]);
  }
  for (const record of calls) {
    const reachedHook = Boolean(record.preTool ?? record.mcpCall ?? record.programCall);
    items.push([record.exchange?.sequence ?? getSequence(record), {
      kind: "call",
      call: toReportedCall(record),
      reachedHook,
      result: record.result.output,
    }]);
  }
  // A hook that the agent only logs has no position, and comes last.
  for (const hookRun of trace.list("hook_run")) {
    const { sequence, afterSequence = sequence, event, status, command, location, output, exitCode, durationMs } =
      hookRun;
    items.push([afterSequence, { kind: "hook", event, status, command, location, output, exitCode, durationMs }]);
  }
  return items.sort(([a], [b]) => a - b).map(([, event]) => event);
}
