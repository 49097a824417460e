import type { ToolDefinition } from "../../core/tool_call.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { isAuxiliaryCall } from "./call_ids.ts";

/** One message of a transcript, independent of the API. */
export interface Message {
  /**
   * A `model` message is one complete reply. An `aside` is user text sent with tool results, and is not a user turn.
   */
  role: "system" | "user" | "model" | "tool" | "aside";
  text: string;
  /** User only: the last text part. Agent CLIs put their own context in the earlier parts. */
  lastPart?: string;
  /** System only: the message applies to this request alone, and is not inherited through `previous`. */
  instructions?: boolean;
  /** Model only: the tool calls. */
  calls?: TranscriptCall[];
  /** Model only: the base id (see `createReplyId`), if the client sent one of this server's ids back. */
  baseId?: string;
  /** Tool only: the id of the call that this result answers. */
  callId?: string;
  /** Tool only, on Gemini: the response object from which `text` was extracted. */
  wrapper?: JsonObject;
}

/** A tool call in a transcript. `id` may be empty, and `arguments` is a string or an object. */
export interface TranscriptCall {
  id: string;
  name: string;
  arguments: unknown;
}

/** The numbers of model replies and tool results in a conversation. */
export interface Progress {
  replies: number;
  toolResults: number;
  /** The highest N among the ids `call_N`, and at least the number of calls. */
  lastCallNumber: number;
}

/** A parsed request, independent of the API. */
export interface Conversation {
  model: string;
  messages: Message[];
  tools: ToolDefinition[];
  /** The response format: one body, SSE, SSE with a usage chunk, or a streamed JSON array. */
  delivery: "whole" | "events" | "events+usage" | "array";
  /** `previous_response_id`: the response whose history precedes `messages`. */
  previous?: string;
  /** The id of a conversation stored on the server. */
  storedConversationId?: string;
  /** The number of requested choices. The default is 1. */
  choices?: number;
  stop?: string[];
  maxTokens?: number;
  /** The JSON Schema to which the vendor would constrain the reply's text. */
  schema?: JsonObject;
  /** The parsed request body. */
  body?: JsonObject;
}

/** Counts the replies, tool results and calls in `messages`, added to the counts in `before`. */
export function computeProgress(messages: readonly Message[], before?: Progress): Progress {
  let { replies, toolResults, lastCallNumber } = before ?? { replies: 0, toolResults: 0, lastCallNumber: 0 };
  let callCount = lastCallNumber;
  for (const { role, calls, callId } of messages) {
    if (role === "model") {
      if (!isAuxiliaryCall(calls?.[0]?.id)) replies++;
      for (const { id } of calls ?? []) lastCallNumber = Math.max(lastCallNumber, ++callCount, parseCallNumber(id));
    } else if (role === "tool") {
      lastCallNumber = Math.max(lastCallNumber, ++toolResults, parseCallNumber(callId));
    }
  }
  return { replies, toolResults, lastCallNumber };
}

function parseCallNumber(id = ""): number {
  return id.length < 15 && id.startsWith("call_") ? Math.floor(Number(id.slice(5))) % 1e9 || 0 : 0;
}

/** Estimates the tokens in a request's messages, calls and tool definitions. */
export function countTokens({ messages, tools }: Conversation): number {
  const getJsonLength = (data: readonly unknown[] = []): number => data.length > 0 ? JSON.stringify(data).length : 0;
  return estimateTokens(
    messages.reduce((sum, { text, calls }) => sum + text.length + getJsonLength(calls), getJsonLength(tools)),
  );
}

/** Estimates one token for every four characters, and at least one. */
export function estimateTokens(characterCount: number): number {
  return Math.max(1, Math.ceil(characterCount / 4));
}
