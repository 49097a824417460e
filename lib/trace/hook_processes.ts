// Relates the recorded processes of hooks to the trace.
import { type HookCodec, parseHookEvent } from "../agents/hook/codec.ts";
import type { HookProcess } from "../agents/report.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { tryParseJson } from "../json/parse_json.ts";
import type { ReplyCall } from "../llm/conversation/reply.ts";
import { hasFields } from "./correlate_calls.ts";
import type { Trace } from "./trace.ts";

/** Adds to each of `processes` its position in `trace`, and the id of the call in its event. */
export function correlateHookProcesses(
  processes: readonly HookProcess[],
  trace: Trace,
  codec: HookCodec,
): HookProcess[] {
  const callCounts = new Map<string, number>();
  return processes.map((process) => {
    const { command, input, startTime } = process;
    const afterSequence = trace.findSequence(startTime);
    const { id, phase } = parseHookEvent(input, codec);
    if (id !== undefined || !(input.tool_name ?? input.toolName)) return { ...process, afterSequence, callId: id };
    // One reply may repeat a call, and each has its own run of the hook.
    const calls = findCalls(input, afterSequence, trace);
    const key = JSON.stringify([command, phase, input.hook_event_name, calls[0]?.id]);
    const index = callCounts.get(key) ?? 0;
    callCounts.set(key, index + 1);
    return { ...process, afterSequence, callId: calls[index % calls.length]?.id };
  });
}

/** The calls that an event with no id may describe. A hook may have rewritten its input, so the default is the last call. */
function findCalls(event: JsonObject, afterSequence: number, trace: Trace): ReplyCall[] {
  const exchanges = trace.list("model_exchange").filter(({ sequence }) => sequence <= afterSequence);
  const answeredIds = new Set(exchanges.flatMap(({ openCallIds = [] }) => openCallIds));
  const replies = exchanges.map(({ reply }) => reply?.calls.filter(({ id }) => !answeredIds.has(id)) ?? []);
  const given = event.tool_input ?? event.toolArgs;
  const input = typeof given === "string" ? tryParseJson(given) ?? given : given;
  const hasInput = ({ arguments: text }: ReplyCall): boolean => {
    const expected = tryParseJson(text);
    return isJsonObject(expected) ? hasFields(input, expected) : input === text;
  };
  return replies.findLast((calls) => calls.some(hasInput))?.filter(hasInput) ??
    replies.findLast((calls) => calls.length > 0) ?? [];
}
