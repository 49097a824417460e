import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { listAwaitedServers } from "../inventory/awaited_servers.ts";
import type { Component } from "../inventory/component.ts";
import { createRpcClient, listNotifications } from "../session/json_rpc.ts";
import type { Session } from "../session/user.ts";
import { answerUserInput } from "./question.ts";
import { startThread } from "./sandbox.ts";

/** The notification that an MCP server is starting, is ready or has failed. */
export const SERVER_STATUS_METHOD = "mcpServer/startupStatus/updated";

/** Asks which of `components` it loaded, then runs all turns in one thread of `codex app-server`. */
export function createSession(
  threadSettings: JsonObject,
  readablePaths: readonly string[],
  components: readonly Component[],
): Session {
  return async (channel, user) => {
    const call = createRpcClient(channel, (method, params) => {
      if (method === "item/tool/requestUserInput") return answerUserInput(params, user);
      const { itemId, _meta } = params;
      // It asks for an MCP tool's approval through an elicitation, which has no call id.
      if (method === "mcpServer/elicitation/request" && isJsonObject(_meta) && _meta.codex_approval_kind) {
        return user.requestPermission() ? { action: "accept", content: {} } : { action: "decline" };
      }
      if (!/^item\/(commandExecution|fileChange)\/requestApproval$/.test(method)) return undefined;
      return { decision: user.requestPermission(String(itemId)) ? "accept" : "decline" };
    });
    const serverStatuses = new Map<unknown, unknown>();
    channel.listen((message) => {
      for (const { name, status } of listNotifications([message], SERVER_STATUS_METHOD)) {
        serverStatuses.set(name, status);
      }
    });
    await call("initialize", {
      clientInfo: { name: "understudy", version: "0" },
      capabilities: { experimentalApi: true },
    });
    channel.send({ method: "initialized" });
    const threadId = ((await startThread(call, threadSettings, readablePaths)).thread as JsonObject).id;
    const hasKind = (kind: Component["kind"]): boolean => components.some((component) => component.kind === kind);
    await Promise.all([
      hasKind("hook") && call("hooks/list", { threadId }),
      (hasKind("skill") || hasKind("command")) && call("skills/list", { cwds: [threadSettings.cwd] }),
    ]);
    for (const turn of user.turns) {
      // Subagents' turns complete on this channel too.
      const completion = channel.waitFor(({ method, params }) =>
        method === "turn/completed" && (params as JsonObject).threadId === threadId
      );
      if (typeof turn === "string") await call("turn/start", { threadId, input: [{ type: "text", text: turn }] });
      else await call("thread/compact/start", { threadId });
      const { error } = ((await completion).params as { turn: { error?: { message: string } } }).turn;
      if (error) throw new Error(error.message);
    }
    const servers = listAwaitedServers(components);
    const isSettled = (): boolean => servers.every(({ name }) => serverStatuses.get(name) !== "starting");
    if (!isSettled()) await channel.waitFor(isSettled);
  };
}
