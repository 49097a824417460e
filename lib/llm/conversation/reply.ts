import type { JsonObject } from "../../json/json_object.ts";

/** A tool call in a reply. */
export interface ReplyCall {
  id: string;
  name: string;
  /** JSON text, or any text if the call is `freeform`. */
  arguments: string;
  /** The call is to one of OpenAI's custom tools, whose input is text. */
  freeform?: boolean;
  namespace?: string;
}

/** Why a reply ended. */
export type FinishReason = "stop" | "length" | "content_filter";

/** A model reply, independent of the API. */
export interface Reply {
  reasoning?: string;
  content?: string;
  calls: ReplyCall[];
  /** Upstream replies only: the response id that a later request can continue from. */
  responseId?: string;
  /** Absent if the model finished normally. */
  finish?: FinishReason;
  /** The request's stop sequence that ended the reply. */
  stopSequence?: string;
  /** The message's `phase`, on the Responses API. */
  phase?: string;
  usage: Usage;
  /** The vendor's own body, if the other fields cannot represent the reply. */
  native?: JsonObject;
  /** Upstream replies only: the features that require `native`. */
  nativeFeatures?: string[];
}

/** Token counts. The optional counts are included in `prompt_tokens` or `completion_tokens`. */
export interface Usage {
  /** All input tokens. */
  prompt_tokens: number;
  /** All output tokens. */
  completion_tokens: number;
  /** Input tokens read from the cache. */
  cached_tokens?: number;
  /** Input tokens written to the cache. */
  cache_write_tokens?: number;
  /** Output tokens used for reasoning. */
  reasoning_tokens?: number;
}

/** The playbook has no reply to a request. */
export class PlaybookMiss extends Error {
  /** `code` becomes the exchange's `problemCode`. `hint` is advice, shown on a line after `message`. */
  constructor(message: string, readonly code = "playbook_miss", readonly hint?: string) {
    super(message);
  }
}

/** The request offers no tool or skill for a scripted call. */
export class ToolNotOffered extends PlaybookMiss {
  constructor(message: string) {
    super(message, "tool_not_offered");
  }
}

/** The tool name sent in place of throwing `ToolNotOffered`, if the reply has `strict: false`. */
export const NOT_OFFERED = "tool_not_offered";
