import { describeCall } from "../mocks/evals/describe_records.ts";
import { formatCommand } from "../trace/hook_identity.ts";
import { describeOutcome } from "../trace/run_record.ts";
import type { TimelineEvent } from "./timeline.ts";

/** One line of a timeline, as all reports show it. */
export interface TimelineLine {
  kind:
    | "user said"
    | "model said"
    | "model failed"
    | "aside"
    | "agent tried"
    | "verdict"
    | "user asked"
    | "outcome"
    | "result"
    | "hook"
    | "program";
  text: string;
}

/** Formats a timeline event. */
export function formatTimelineLines(item: TimelineEvent): TimelineLine[] {
  if (item.kind === "call") return formatCallLines(item);
  if (item.kind === "user") return [{ kind: "user said", text: JSON.stringify(item.text) }];
  if (item.kind === "hook") {
    const { event, status, command, output = "", durationMs } = item;
    const text = `${event}${command === undefined ? "" : ` ${formatCommand(item)}`}: ${status}` +
      (durationMs === undefined ? "" : ` in ${durationMs} ms`) +
      (output.trim() && `, ${JSON.stringify(output.trim())}`);
    return [{ kind: "hook", text }];
  }
  const source = item.entry ? ` (${item.entry})` : "";
  if (item.kind === "failure") {
    const { problem, status } = item;
    const detail = problem?.split("\n")[0] ?? (status === 200 ? "the reply was cut or unreadable" : `HTTP ${status}`);
    return [{ kind: "model failed", text: detail + source }];
  }
  const { content, tools, aside } = item;
  const parts = [content && JSON.stringify(content), tools.length > 0 && `call ${tools.join(", ")}`];
  const text = parts.filter(Boolean).join(" and ") + source;
  return [aside ? { kind: "aside", text: `${aside}: ${text}` } : { kind: "model said", text }];
}

function formatCallLines({ call, reachedHook, result }: TimelineEvent & { kind: "call" }): TimelineLine[] {
  const { action, mock, outcome, blocked_by: blockedBy, asked, ran } = call;
  const verdict = action + (mock === null ? "" : ` by \`${mock}\``);
  if (call.program !== undefined) {
    const origin = call.from === "hook" ? " (from a hook)" : "";
    return [{
      kind: "program",
      text: `${describeCall(call)}${origin}: ${outcome}${mock === null ? "" : `, ${verdict}`}`,
    }];
  }
  const detail = ran
    ? `, as ${describeCall({ ...call, input: ran })}`
    : call.held
    ? ": held back, and the stub put in on the way to the model"
    : "";
  return [
    { kind: "agent tried", text: describeCall(call) },
    { kind: "verdict", text: reachedHook ? verdict : "none: the hook never saw it" },
    ...asked ? [{ kind: "user asked", text: call.denied ? "deny" : "allow" } as const] : [],
    { kind: "outcome", text: describeOutcome(outcome, blockedBy) + detail },
    ...result === undefined ? [] : [{ kind: "result", text: JSON.stringify(result) } as const],
  ];
}
