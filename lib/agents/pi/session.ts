import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import type { Channel } from "../session/channel.ts";
import { parseSlashCommand, type User } from "../session/user.ts";
import { findResponses, isDialog } from "./dialogs.ts";

/** How long an extension that handled a prompt has to start a run. pi does not report that one is pending. */
const RUN_START_TIMEOUT_MS = 500;

/** Runs all turns over pi's RPC mode. */
export async function runSession(channel: Channel, user: User): Promise<void> {
  await Promise.race([answerDialogs(channel, user), sendTurns(channel, user)]);
}

async function sendTurns(channel: Channel, user: User): Promise<void> {
  let state: "pending" | "running" | "settled";
  let modelError: unknown;
  channel.listen(({ type, message }) => {
    if (type === "agent_start") state = "running";
    if (type === "agent_settled") state = "settled";
    if (type === "message_end" && isJsonObject(message) && message.role === "assistant") {
      modelError = message.stopReason === "error" && message.errorMessage;
    }
  });
  for (const turn of user.turns) {
    if (typeof turn !== "string") {
      await sendCommand(channel, { type: "compact" });
      continue;
    }
    const commands = parseSlashCommand(turn) &&
      filterObjects((await sendCommand(channel, { type: "get_commands" })).commands).map(({ name }) => String(name));
    state = "pending" as typeof state;
    const message = commands ? user.completeCommand(turn, commands) : turn;
    const { disposition } = await sendCommand(channel, { type: "prompt", message });
    if (disposition === "handled" && state === "pending") {
      await channel.waitAtMost(RUN_START_TIMEOUT_MS, ({ type }) => type === "agent_start");
      if (state === "pending") continue;
    }
    if (state !== "settled") await channel.waitFor(({ type }) => type === "agent_settled");
    if (modelError) throw new Error(String(modelError));
  }
}

/** Returns the `data` of the response to `command`. Throws its `error`. */
async function sendCommand(channel: Channel, command: JsonObject): Promise<JsonObject> {
  const id = crypto.randomUUID();
  channel.send({ id, ...command });
  const { success, data, error } = await channel.waitFor((message) => message.type === "response" && message.id === id);
  if (!success) throw new Error(`${command.type} failed: ${error}`);
  return isJsonObject(data) ? data : {};
}

/**
 * Answers extensions' dialogs. One that opens during a call is that call's permission prompt, and any other is accepted.
 * Resolves only at a dialog that has no responses, which ends the session. `parseOutput` reports that dialog.
 */
function answerDialogs(channel: Channel, user: User): Promise<void> {
  const openCallIds = new Set<string>();
  return new Promise((resolve) =>
    channel.listen((message) => {
      const { type, toolCallId, parentToolCallId, id } = message;
      if (type === "tool_execution_start" && !parentToolCallId) openCallIds.add(String(toolCallId));
      if (type === "tool_execution_end") openCallIds.delete(String(toolCallId));
      if (!isDialog(message)) return;
      const responses = findResponses(message);
      if (!responses) return resolve();
      // Parallel calls pass the handlers one at a time, in order.
      const callId = [...openCallIds].at(-1);
      const confirmed = callId === undefined || user.requestPermission(callId);
      channel.send({ type: "extension_ui_response", id, ...confirmed ? responses.allow : responses.deny });
    })
  );
}
