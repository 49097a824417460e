import type { HookRun } from "../agents/report.ts";
import type { NativeCall, ToolDefinition } from "../core/tool_call.ts";
import type { JsonObject } from "../json/json_object.ts";
import type { Message } from "../llm/conversation/conversation.ts";
import type { Reply } from "../llm/conversation/reply.ts";
import type { Exchange } from "../llm/service/service.ts";
import type { McpCallRecord } from "../mcp/validating_backend.ts";
import type { AppliedAction, MockCall } from "../mocks/engine/declarations.ts";

/** The fields of each type of event. */
export interface EventFields {
  user_turn: { text: string };
  /** The agent has no such slash command, so the turn was not sent. `turn` counts from 1. */
  turn_rejected: { turn: number; message: string };
  /** A request to the model, and its reply. */
  model_exchange: Pick<Exchange, "status" | "entry" | "problem" | "problemCode" | "miss" | "unobservedReason"> & {
    /** The number of the user's current turn, from 1. */
    turn: number;
    /** The kind of aside, if the agent made the request for its own purposes. */
    aside?: string;
    /** The first user message, which identifies the conversation. */
    prompt?: string;
    /** The messages after the model's last reply. */
    newMessages: Message[];
    /** The ids of the calls in that reply, as the agent stored them. */
    openCallIds?: string[];
    /** The tools that no earlier request offered, with MCP tools named `SERVER.TOOL`. */
    newTools: ToolDefinition[];
    /** The texts that no earlier request contained. Replies are excluded, so a playbook cannot satisfy `model_saw`. */
    newTexts: string[];
    /** The same for tool results alone. */
    newResults: string[];
    /** By path, the files in which the agent saved the long output of those results. It may remove them when it exits. */
    savedOutputs?: Record<string, string>;
    reply?: Reply;
  };
  /** Our hook received a call. */
  pre_tool: {
    /** The model's id for the call, if the agent passed it on. */
    id?: string;
    /** The id of the call that contains this one. */
    parentId?: string;
    cwd?: string;
    decision: MockCall;
    action?: AppliedAction;
    /** The input that we returned in place of the call's. */
    replacement?: JsonObject;
    /** The token that shows that a stub or `replacement` took effect. */
    receipt?: string;
  };
  /** A call finished. `input` is the input that ran, and `response` is the event's `tool_response`. */
  post_tool: NativeCall & { id?: string; error?: string; response?: unknown };
  /** `exchange` is the sequence number of the reply that made the call `id`. `answer` is a question's option. */
  permission_prompt: { exchange?: number; id?: string; allowed: boolean; answer?: string };
  /** A deferred stub reached the model, or else `blockReason` did, because a user's hook also blocked the call. */
  stub_delivered: { receipt: string; blockReason?: string };
  /** A use of a mocked program. `toolCommandLine` is that of the tool's outermost process, if it is still running. */
  program_call: { decision: MockCall; args: string[]; toolCommandLine?: string };
  /** The whole stdin of the use whose `program_call` has the sequence number `call`. */
  program_stdin: { call: number; text: string };
  /** One of the case's MCP servers received a tool call. */
  mcp_request: Record<never, never>;
  /** The final state of the call whose `mcp_request` has the sequence number `request`. */
  mcp_call: McpCallRecord & { request: number };
  /** A message on the agent's stdout. */
  agent_message: { message: JsonObject };
  /** Appended after the agent exits, from its own report. */
  hook_run: HookRun;
  /** Our hook blocked a call because it could not apply the mocks. */
  hook_error: { message: string };
  /** One of the case's MCP servers rejected a request other than a tool call, or with `isFatal` exited. */
  mcp_error: { message: string; isFatal: boolean };
}

/** An event of one `Type`. `sequence` is its index in the trace. */
export type TraceEvent<Type extends keyof EventFields = keyof EventFields> = {
  [Key in Type]: Readonly<{ type: Key; sequence: number } & EventFields[Key]>;
}[Type];

/** A request to the model, and its reply. */
export type ModelExchange = TraceEvent<"model_exchange">;
