import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { listAwaitedServers } from "../inventory/awaited_servers.ts";
import type { Component } from "../inventory/component.ts";
import { createAcpSession } from "../session/acp.ts";
import type { Session } from "../session/user.ts";
import { listSessionEvents, SESSION_EVENT_TYPES } from "./parse_output.ts";

/** The types of the session events that list the parts of a set-up. */
const INVENTORY_EVENT_TYPES = [
  "session.skills_loaded",
  "session.custom_agents_updated",
  "session.mcp_servers_loaded",
  "session.mcp_server_status_changed",
];

const ENV_REQUEST_ID = "env";

/** Runs all turns over ACP. It then waits for the servers among `components`, and asks `/env` for what no event lists. */
export function createSession(workspace: string, components: readonly Component[]): Session {
  const session = createAcpSession(workspace, {
    compactCommand: "/compact",
    capabilities: { _meta: { "github.com/copilot": { events: [...SESSION_EVENT_TYPES, ...INVENTORY_EVENT_TYPES] } } },
    findError: (message) => listSessionEvents([message], "session.error").map(({ data }) => String(data.message))[0],
  });
  return async (channel, user) => {
    const messages: JsonObject[] = [];
    channel.listen((message) => messages.push(message));
    await session(channel, user);
    const servers = listAwaitedServers(components);
    const isSettled = (): boolean =>
      servers.every(({ name }) => getServerStates(messages).get(name)?.status !== "pending");
    if (!isSettled()) await channel.waitFor(isSettled);
    const hasOmittedList = INVENTORY_EVENT_TYPES.some((type) =>
      listSessionEvents(messages, type).some(({ data }) => data.omitted)
    );
    if (!hasOmittedList && !components.some(({ kind }) => kind === "hook")) return;
    // This command reaches neither the model nor a hook.
    const { sessionId } = messages.map(({ result }) => result).filter(isJsonObject).find((each) => each.sessionId)!;
    const params = { sessionId, prompt: [{ type: "text", text: "/env" }] };
    channel.send({ jsonrpc: "2.0", id: ENV_REQUEST_ID, method: "session/prompt", params });
    await channel.waitFor(({ id }) => id === ENV_REQUEST_ID);
  };
}

/** The state in which each MCP server's first start ended, or `pending`, by name. */
export function getServerStates(messages: readonly JsonObject[]): Map<unknown, { status?: string; error?: string }> {
  const updates = [
    ...listSessionEvents(messages, "session.mcp_server_status_changed")
      .map(({ data }): JsonObject => ({ ...data, name: data.serverName })),
    ...listSessionEvents(messages, "session.mcp_servers_loaded").flatMap(({ data }) => filterObjects(data.servers)),
  ];
  return new Map(Array.from(
    Map.groupBy(updates, ({ name }) => name),
    ([name, states]) => [name, states.find(({ status }) => status !== "pending") ?? states[0]],
  ));
}
