// The calls that the scripted model adds, so that a step has ended before the next one starts.
import { isBackgroundCall } from "../../agents/background_calls.ts";
import { tryParseObject } from "../../json/coerce.ts";
import { getCallPurpose, getPollId, setCallPurpose } from "../conversation/call_ids.ts";
import type { Message } from "../conversation/conversation.ts";
import type { ReplyCall } from "../conversation/reply.ts";
import { listAllEntries } from "../playbook/entry.ts";
import type { Playbook } from "../playbook/playbook.ts";
import { type ClientContext, loadToolProfile } from "./client_context.ts";
import { serializeCall } from "./to_native.ts";

/** The calls that wait for the subagents or commands which the last reply in `messages` left running. */
export function createWaitCalls(
  messages: readonly Message[],
  { playbook, isRecording }: { playbook: Playbook; isRecording: boolean },
  context: ClientContext,
): ReplyCall[] | Promise<ReplyCall[]> {
  const calls = messages.findLast(({ role }) => role === "model")?.calls ?? [];
  const getResult = (id: string): string => messages.findLast(({ callId }) => callId === id)?.text ?? "";
  const spawns = calls.filter(({ id }) => getCallPurpose(id) === "spawn");
  if (spawns.length > 0) {
    return loadToolProfile(context).then(({ subagentWait }) => {
      const call = subagentWait?.createCall(spawns.map(({ id }) => getResult(id)));
      return call ? [{ id: setCallPurpose(spawns[0].id, "wait"), ...serializeCall(call) }] : [];
    });
  }
  const { profile, profile: { commandWait } = {} } = context;
  if (!commandWait || isRecording) return [];
  const polls = calls.flatMap(({ id, arguments: text }) => {
    const args = commandWait.createArguments(getResult(id));
    return args &&
        (getCallPurpose(id) === "wait" ||
          !isBackgroundCall(typeof text === "string" ? tryParseObject(text) : text, profile!))
      ? { id: getPollId(id), ...serializeCall({ name: commandWait.tool, arguments: args }) }
      : [];
  });
  // A playbook that polls decides for itself.
  const pollsByItself = polls.length > 0 &&
    listAllEntries(playbook).some(({ turn }) => turn.tool_calls?.some(({ name }) => name === commandWait.tool));
  return pollsByItself ? [] : polls;
}
