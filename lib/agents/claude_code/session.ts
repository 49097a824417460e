import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { listAwaitedServers } from "../inventory/awaited_servers.ts";
import type { Component } from "../inventory/component.ts";
import type { Channel } from "../session/channel.ts";
import { parseSlashCommand, type User } from "../session/user.ts";
import { promptUser } from "./question.ts";
import { assertSandboxAvailable, SANDBOX_REQUEST } from "./sandbox.ts";

const ASYNC_HOOK_TIMEOUT_MS = 2000;
const SERVER_POLL_INTERVAL_MS = 100;

/** The result of a call that the user denied. */
export const USER_DENIED_MESSAGE = "The user denied this call.";

/** Runs all turns over Claude Code's `stream-json`, and asks which of `components` it loaded. */
export async function runSession(channel: Channel, user: User, components: readonly Component[]): Promise<void> {
  answerPermissionPrompts(channel, user);
  let backgroundTasks: JsonObject[] = [];
  const runningHooks = new Set<unknown>();
  channel.listen(({ subtype, tasks, hook_id }) => {
    if (subtype === "hook_started") runningHooks.add(hook_id);
    if (subtype === "hook_response") runningHooks.delete(hook_id);
    if (subtype === "background_tasks_changed") backgroundTasks = filterObjects(tasks);
  });
  sendControlRequest(channel, "get_settings");
  assertSandboxAvailable(await sendControlRequest(channel, SANDBOX_REQUEST));
  const hasPluginHooks = components.some(({ kind, plugin }) => kind === "hook" && plugin);
  // Its plugins have loaded when it sends its init message.
  if (hasPluginHooks) {
    channel.waitFor(({ subtype }) => subtype === "init").then(() => sendControlRequest(channel, "get_hooks_listing"));
  }

  let commands: string[] | undefined;
  for (const turn of user.turns) {
    let content = typeof turn === "string" ? turn : "/compact";
    if (typeof turn === "string" && parseSlashCommand(turn)) {
      commands ??= filterObjects((await sendControlRequest(channel, "initialize")).commands)
        .flatMap(({ name, aliases = [] }) => [name, aliases]).flat().map(String);
      content = user.completeCommand(turn, commands);
    }
    channel.send({ type: "user", uuid: crypto.randomUUID(), message: { role: "user", content } });
    // A turn that a notification starts has an origin.
    const { is_error } = await channel.waitFor(({ type, origin, user_message_uuid }) =>
      type === "result" && (!origin || user_message_uuid)
    );
    if (is_error) return;
  }
  // A subagent that is still running may still need a permission.
  if (backgroundTasks.some(({ task_type }) => task_type === "local_agent")) {
    await channel.waitFor(({ subtype, state }) => subtype === "session_state_changed" && state === "idle");
  }
  // At exit the agent cancels async hooks, which would hide a crash.
  if (runningHooks.size > 0) await channel.waitAtMost(ASYNC_HOOK_TIMEOUT_MS, () => runningHooks.size === 0);
  await waitForServers(channel, listAwaitedServers(components).map(getServerName));
}

/** The name by which the agent reports an MCP server. */
export function getServerName({ name, plugin }: Component): string {
  return plugin ? `plugin:${plugin}:${name}` : name;
}

/** The agent sends no event when a server connects or fails. Its own timeout ends a start that hangs. */
async function waitForServers(channel: Channel, names: readonly unknown[]): Promise<void> {
  while (names.length > 0) {
    const servers = filterObjects((await sendControlRequest(channel, "mcp_status")).mcpServers);
    if (!servers.some(({ name, status }) => status === "pending" && names.includes(name))) return;
    await channel.waitAtMost(SERVER_POLL_INTERVAL_MS, () => false);
  }
}

async function sendControlRequest(channel: Channel, subtype: string): Promise<JsonObject> {
  const request_id = crypto.randomUUID();
  channel.send({ type: "control_request", request_id, request: { subtype } });
  const { response } = await channel.waitFor(({ response }) =>
    isJsonObject(response) && response.request_id === request_id
  );
  return (response as JsonObject).response as JsonObject ?? {};
}

/** A prompt races with the PermissionRequest hooks. A person is slower than those, so the answer waits for them. */
function answerPermissionPrompts(channel: Channel, user: User): void {
  const hookResponses: Promise<unknown>[] = [];
  const cancelledRequests = new Set<unknown>();
  // Once this round trip ends, all of the agent's earlier messages have arrived.
  const synchronize = (): Promise<unknown> => sendControlRequest(channel, "mcp_status");
  channel.listen(async ({ type, subtype, hook_event, hook_id, request_id, request }) => {
    if (subtype === "hook_started" && hook_event === "PermissionRequest") {
      hookResponses.push(
        channel.waitFor((message) => message.subtype === "hook_response" && message.hook_id === hook_id),
      );
    }
    if (type === "control_cancel_request") cancelledRequests.add(request_id);
    if (type !== "control_request" || !isJsonObject(request)) return;
    const respond = (body: JsonObject): void =>
      channel.send({ type: "control_response", response: { request_id, ...body } });
    if (request.subtype !== "can_use_tool") return respond({ subtype: "error", error: "Not supported" });
    await synchronize();
    if (hookResponses.length > 0) await Promise.all(hookResponses).then(synchronize);
    if (cancelledRequests.has(request_id)) return;
    const updatedInput = promptUser(request, user);
    const response = updatedInput
      ? { behavior: "allow", updatedInput }
      : { behavior: "deny", message: USER_DENIED_MESSAGE };
    respond({ subtype: "success", response });
  });
}
