import type { JsonObject } from "../../json/json_object.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Reply } from "../conversation/reply.ts";

/** The values of `FaultName`. */
export const FAULT_NAMES = ["rate_limit", "context_overflow", "overloaded", "invalid_key"] as const;

/** A fault that each vendor reports with its own status, code and message. */
export type FaultName = "rate_limit" | "context_overflow" | "overloaded" | "invalid_key";

/** The metadata needed to render a reply. */
export interface Envelope extends Pick<Conversation, "model" | "delivery" | "previous" | "choices"> {
  /** The base id, from `createReplyId`. */
  id: string;
}

/** A method and a path pattern. The pattern matches only the end of the path, so any base URL works. */
export interface Endpoint {
  method: string;
  pathPattern: RegExp;
  /** The canonical path, which the 404 message lists. */
  displayPath: string;
  /** The journal's `api` value. The default is the API's name. */
  name?: string;
  /** Handles a request that is not a conversation turn, such as a token count. */
  respond?(body: JsonObject, path: string): JsonObject;
  /** Set for an embeddings endpoint. */
  embeddings?: EmbeddingCodec;
}

/** A text or tokens to embed. */
export interface EmbeddingInput {
  model: string;
  input: string | number[];
  /** Absent if the request uses the model's default. */
  dimensions?: number;
}

/** One vendor's request and response format for embeddings. */
export interface EmbeddingCodec {
  /** Parses a request's inputs. Throws a `WireError` for an invalid one. */
  inputs(body: JsonObject, path: string): EmbeddingInput[];
  getDefaultDimensions(model: string): number;
  write(vectors: ArrayLike<number>[], inputs: EmbeddingInput[], body: JsonObject): JsonObject;
  /** Extracts the vectors from an upstream response, as number arrays or base64. */
  read(body: JsonObject): unknown[];
}

/** An error, independent of the API. */
export interface ApiError {
  status: number;
  message: string;
  code?: string;
  retry_after_ms?: number;
  headers?: Record<string, string>;
  /** The path of the invalid field. */
  param?: string;
}

/** The content that replaces a tool result in a request. */
export interface ResultReplacement {
  text: string;
  images: { mimeType: string; data: string }[];
  failed: boolean;
}

/** One wire API: it parses requests, renders replies and parses upstream replies. */
export interface Api {
  /** The journal's `api` value. */
  name: string;
  endpoints: Endpoint[];
  /** Parses a request. Throws a `WireError` for an invalid one. */
  parse(body: JsonObject, path: string, query: string): Conversation;
  /**
   * Throws a `WireError` for a parsable request that the vendor would refuse. `getCallIds` returns the call ids of an
   * earlier reply, if they are known.
   */
  check(body: JsonObject, conversation: Conversation, getCallIds: (baseId: string) => string[] | undefined): void;
  /** Replaces, in `body`, each tool result for whose text `getReplacement` returns a value. */
  replaceResults(body: JsonObject, getReplacement: (text: string) => ResultReplacement | undefined): void;
  /** Renders a reply as one body. */
  render(reply: Reply, envelope: Envelope): JsonObject;
  /** Renders a reply as the frames of a stream. */
  stream(reply: Reply, envelope: Envelope): string[];
  /** Returns the number of final frames to omit so that a client detects a truncated stream. */
  countClosingFrames(envelope: Envelope): number;
  /** Renders an error body. */
  error(error: ApiError): JsonObject;
  /** The vendor's error for each named fault. Clients recognize some only by their message. */
  faults: Record<FaultName, ApiError>;
  /** Parses an upstream body. Returns `undefined` for an error body, and throws a `WireError` for an invalid one. */
  read(body: JsonObject): Reply | undefined;
  /** Whether `event` ends the stream. `[DONE]` always does. */
  isFinalEvent?(event: JsonObject): boolean;
  /**
   * Assembles upstream events into the body that `read` takes, or returns `undefined` if they are incomplete. `[DONE]`
   * is passed as `{ done: true }`.
   */
  assemble(events: JsonObject[]): JsonObject | undefined;
}

/** A fixed time for `created` fields, so that the same request always gets the same bytes. */
export const CREATED = 1_700_000_000;
