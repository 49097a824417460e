import type { AsideKind } from "../../core/aside_kinds.ts";
import type { PortableCall } from "../../core/portable_call.ts";
import type { PredicateForms } from "../../matching/predicate.ts";
import type { NeutralConversation } from "../conversation/neutral.ts";
import type { FinishReason, Usage } from "../conversation/reply.ts";
import type { FaultName } from "../providers/api.ts";

/** A tool call to script. It has either `name` or one key of a `PortableCall`. */
export interface ScriptedCall extends PortableCall {
  /** The tool to call. */
  name?: string;
  /** With `name`: the tool's namespace on the Responses API, for when two tools have the same name. */
  namespace?: string;
  /** An object, or a string that is sent unchanged. Without `name` or `mcp`, only declared parameters are sent. */
  arguments?: Record<string, unknown> | string;
  /** A JSON pointer into the last tool result, for each argument. A numeric prefix goes back that many results. */
  arguments_from_tool_result?: Record<string, string>;
  /** The text for one of OpenAI's custom tools, in place of `arguments`. */
  input?: string;
}

/** One failed attempt. It has one of `error`, `status`, `disconnect_after_chunks` and `malformed`. */
export interface ScriptedFault {
  /** A named fault, sent with the vendor's own status, code and headers. */
  error?: FaultName;
  /** An HTTP error, from 400 to 599. */
  status?: number;
  /** For an error: how long the client is told to wait. */
  retry_after_ms?: number;
  /** For an error: its message. */
  message?: string;
  /** For an error: OpenAI's `code`, Anthropic's `type`, or Google's status or reason. */
  code?: string;
  /** For an error: additional headers. */
  headers?: Record<string, string>;
  /** The number of attempts that get this fault. The default is 1. */
  times?: number;
  /** Drop the connection after this many chunks, and always before the reply is complete. */
  disconnect_after_chunks?: number;
  /** Send invalid JSON with status 200. */
  malformed?: boolean;
}

/** One reply of the model. */
export interface Turn {
  /** The text. A value that is not a string is sent as JSON. */
  content?: unknown;
  /** Sent in each API's thinking or reasoning form. */
  reasoning?: string;
  /** Parallel tool calls. */
  tool_calls?: ScriptedCall[];
  /** `false` sends the reply even if the vendor would refuse the request, or could not produce this reply. */
  strict?: boolean;
  /** Answer with the last tool result. */
  echo_tool_result?: boolean;
  /** Answer with the system prompt. */
  echo_system?: boolean;
  /** Translated to each API's own value. */
  finish_reason?: FinishReason;
  /** The `stop_sequence` that the Anthropic API reports. */
  stop_sequence?: string;
  /** The message's `phase`, on Responses. */
  phase?: string;
  /** By default 11 prompt tokens, and 5 completion tokens for text or 7 for calls. */
  usage?: Partial<Usage>;
  /** The expected last user message, ignoring times, dates and ids. Any other message is a miss. */
  asked?: string;
  /** The complete reply in a vendor's own format, keyed by API name. A request on another API is a miss. */
  native?: Record<string, Record<string, unknown>>;
  /** The id that a real server gave this reply. A request may use it as `previous_response_id`. */
  response_id?: string;
  /** The delay before the reply starts. */
  delay_ms?: number;
  /** The delay between the chunks of a stream. */
  chunk_delay_ms?: number;
  /** Faults to serve before the reply, one for each attempt. */
  fail?: (FaultName | ScriptedFault)[];
}

/** A predicate. `like` compares text while ignoring times, dates and ids. */
export type Condition = string | PredicateForms & { like?: string };

/** A rule's conditions on a request. All that are given must match. */
export interface Conditions {
  /** The last message, if it is the user's. */
  last_user?: Condition;
  /** The last message, if it is a tool result. */
  last_tool_result?: Condition;
  /** The conversation's first prompt. */
  prompt?: Condition;
  /** Any user message or tool result so far. */
  any_message?: Condition;
  /** The system and developer messages, joined. */
  system?: Condition;
  /** The model's name. */
  model?: Condition;
  /** The name of any tool that the request offers. */
  has_tool?: Condition;
  /** Any of the request's settings, as `NAME=JSON`. */
  setting?: Condition;
  /** Under `understudy run`: the kind of the agent's internal request. */
  aside?: AsideKind;
  /** The number of model replies so far. */
  after_replies?: number;
}

/** A reply, or a list of `replies`, for the requests that meet its conditions. */
export interface MatchRule extends Turn {
  /** Conditions on the parsed request. */
  when?: Conditions;
  /** Text that occurs in the raw request body. */
  when_contains?: string;
  /** The rule's own list of replies, in place of a single reply. */
  replies?: Turn[];
  /** Replies in order of arrival, in place of a single reply. */
  sequence?: Turn[];
}

/** The vector for one input. */
export interface ScriptedEmbedding {
  /** The text, or tokens joined by commas. */
  input: string;
  /** Numbers, or the base64 of 32-bit floats. */
  vector: number[] | string;
  /** The model that the vector applies to. The default is any. */
  model?: string;
}

/** The mock LLM's replies. The first `match` rule that matches answers, and otherwise the top-level list does. */
export interface Playbook {
  /** Tried in order. */
  match?: MatchRule[];
  /** Each entry answers a transcript that contains the previous entry. A request past the end is a miss. */
  replies?: Turn[];
  /** Served in order of arrival, regardless of the transcript. A request past the end is a miss. */
  sequence?: Turn[];
  /** Entry i answers a transcript with i tool results. The last entry repeats. */
  turns?: Turn[];
  /** `false` accepts requests that the vendor would refuse, and sends replies that it could not produce. */
  strict?: boolean;
  /** Estimates one token for every four characters, for replies without `usage`. */
  usage?: "estimate";
  /** Scripted vectors. Without them, each vector is derived from the words of its input. */
  embeddings?: ScriptedEmbedding[];
  /** A comment. */
  _note?: unknown;
}

/** The conditions that test text. */
export const TEXT_CONDITIONS = [
  "aside",
  "model",
  "has_tool",
  "last_user",
  "last_tool_result",
  "prompt",
  "system",
  "any_message",
  "setting",
] as const;

/** The name of a condition that tests text. */
export type TextCondition = typeof TEXT_CONDITIONS[number];

/** Generates the keys to merge into an entry. Only a playbook given in code has generators. */
export type TurnGenerator = (conversation: NeutralConversation) => Promise<Turn>;
