// The Agent Client Protocol, which several agents implement.
import type * as Acp from "@agentclientprotocol/sdk";
import type { JsonObject } from "../../json/json_object.ts";
import { createRpcClient, listNotifications } from "./json_rpc.ts";
import { parseSlashCommand, type Session, type User } from "./user.ts";

/** What differs between agents. */
export interface AcpOptions {
  /** The slash command that compacts the conversation. */
  compactCommand: string;
  capabilities?: Acp.ClientCapabilities;
  /** Responds to a permission request that is a question. The keys beside `allowed` are added to the response. */
  answerQuestion?(toolCall: Acp.ToolCallUpdate, user: User): { allowed: boolean } | undefined;
  /** The extension methods to call before the first turn. Their results are in the output. */
  statusMethods?: readonly string[];
  /** Returns the error in `message`, for an agent that ends a failed turn like a successful one. */
  findError?(message: JsonObject): string | undefined;
}

/** Runs all turns in one ACP session in `workspace`. */
export function createAcpSession(
  workspace: string,
  { compactCommand, capabilities = {}, statusMethods = [], findError, answerQuestion }: AcpOptions,
): Session {
  return async (channel, user) => {
    const call = createRpcClient(channel, (method, params) => {
      // An agent may send this after it has written the file itself.
      if (method === "fs/write_text_file") return {};
      if (method !== "session/request_permission") return undefined;
      const { toolCall, options } = params as Acp.RequestPermissionRequest;
      const { allowed, ...fields } = answerQuestion?.(toolCall, user) ??
        { allowed: user.requestPermission(toolCall.toolCallId) };
      const answer = allowed ? "allow_once" : "reject_once";
      const option = options.find(({ kind }) => kind === answer);
      return {
        ...fields,
        outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" },
      } satisfies Acp.RequestPermissionResponse;
    });
    let error: string | undefined;
    channel.listen((message) => error ??= findError?.(message));
    const commands = channel.waitFor(listCommands).then(listCommands);

    await call("initialize", { protocolVersion: 1, clientCapabilities: capabilities } satisfies Acp.InitializeRequest);
    const session = await call("session/new", { cwd: workspace, mcpServers: [] } satisfies Acp.NewSessionRequest);
    const sessionId = String(session.sessionId);
    // A version without one of them answers with an error, and its components are then not observed.
    await Promise.allSettled(statusMethods.map((method) => call(method, { sessionId })));
    for (const turn of user.turns) {
      const text = typeof turn !== "string"
        ? compactCommand
        : parseSlashCommand(turn)
        ? user.completeCommand(turn, [...(await commands)!, compactCommand.slice(1)])
        : turn;
      await call("session/prompt", { sessionId, prompt: [{ type: "text", text }] } satisfies Acp.PromptRequest);
      if (error) throw new Error(error);
    }
  };
}

/** The session updates in `messages`. */
export function listUpdates(messages: readonly JsonObject[]): Acp.SessionUpdate[] {
  return listNotifications<Acp.SessionNotification>(messages, "session/update").flatMap(({ update }) => update ?? []);
}

/** The model's text, with a newline after each reply. A chunk with `_meta` is the agent's own or a subagent's. */
export function getModelText(messages: readonly JsonObject[]): string {
  let text = "";
  for (const message of messages) {
    const [update] = listUpdates([message]);
    if (update?.sessionUpdate === "agent_message_chunk" && update.content.type === "text" && !update._meta) {
      text += update.content.text;
    } else if ((update?.sessionUpdate === "tool_call" || "result" in message) && /[^\n]$/.test(text)) text += "\n";
  }
  return text;
}

/** The version in the agent's response to `initialize`. */
export function getAgentVersion(messages: readonly JsonObject[]): string | undefined {
  return messages.map(({ result }) => (result as Acp.InitializeResponse | undefined)?.agentInfo?.version).find(Boolean);
}

function listCommands(message: JsonObject): string[] | undefined {
  const [update] = listUpdates([message]);
  if (update?.sessionUpdate === "available_commands_update") return update.availableCommands.map(({ name }) => name);
}
