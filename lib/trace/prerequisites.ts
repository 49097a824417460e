// A prerequisite is a call that Understudy adds before a scripted one. Mocks and evals ignore it.
import type { ToolProfile } from "../agents/tool_profile.ts";
import type { NativeCall } from "../core/tool_call.ts";
import { getCallPurpose } from "../llm/conversation/call_ids.ts";
import { parseReplyCall } from "./correlate_calls.ts";
import type { TraceReader } from "./trace.ts";

/** Whether the call `id` is a prerequisite. */
export function isPrerequisite(id?: string): boolean {
  return getCallPurpose(id) === "before";
}

/** The prerequisites whose results the agent has not sent yet, in the form that the hook receives. */
export function listPendingPrerequisites(trace: TraceReader, profile: ToolProfile): NativeCall[] {
  if (!profile.getPrerequisite) return [];
  const pending = new Map<string, NativeCall>();
  for (const { newMessages, reply } of trace.list("model_exchange")) {
    for (const { callId } of newMessages) pending.delete(callId!);
    for (const call of reply?.calls ?? []) {
      if (isPrerequisite(call.id)) pending.set(call.id, parseReplyCall(call, profile).hookCall);
    }
  }
  return [...pending.values()];
}
