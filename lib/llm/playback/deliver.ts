import { createPacedStream } from "../../http/paced_stream.ts";
import { createErrorResponse, createOkResponse } from "../../http/responses.ts";
import type { TimerGroup } from "../../http/timer_group.ts";
import type { HttpResponse } from "../../platform/http_types.ts";
import type { Api, ApiError, Envelope } from "../providers/api.ts";
import type { Reply } from "../conversation/reply.ts";
import type { ScriptedFault, Turn } from "../playbook/playbook.ts";
import { type RenderCache, renderFrames } from "./render_cache.ts";

/** The time that the HTTP server gets to detect a disconnected client. */
const PROBE_MS = 10;

/** The parameters for sending one reply. */
export interface Delivery {
  api: Api;
  turn: Turn;
  reply: Reply;
  envelope: Envelope;
  timers: TimerGroup;
  /** Whether a delayed response must detect that the client has disconnected. */
  detectsDisconnect: boolean;
}

/**
 * Creates the response for a reply. `onEnd` reports whether the client received all of it, and is called again with
 * `false` if a disconnect is detected later.
 */
export function createReplyResponse(
  { api, turn, reply, envelope, timers, detectsDisconnect }: Delivery,
  cache: RenderCache,
  getAbortSignal: () => AbortSignal,
  onEnd: (isComplete: boolean) => void,
): HttpResponse | Promise<HttpResponse> {
  const { delay_ms, chunk_delay_ms } = turn;
  const body = chunk_delay_ms
    ? createPacedStream(renderFrames(api, reply, envelope), chunk_delay_ms, false, timers, onEnd)
    : cache.renderBody(turn, api, reply, envelope);
  const response = createOkResponse(body, isEventStream(envelope));
  if (!delay_ms) return typeof body === "string" && onEnd(true), response;
  const signal = getAbortSignal();
  return timers.sleep(delay_ms, signal).then(async () => {
    if (typeof body !== "string") return signal.aborted ? (await body.cancel(), createOkResponse("")) : response;
    onEnd(!signal.aborted);
    return signal.aborted || !detectsDisconnect
      ? response
      : { ...response, body: createProbeStream(body, timers, () => onEnd(false)) };
  });
}

/**
 * Streams `text` after `PROBE_MS`. If a request's body arrived after its headers, Deno detects a disconnect only while
 * it streams the response.
 */
function createProbeStream(text: string, timers: TimerGroup, onDisconnect: () => void): ReadableStream<Uint8Array> {
  const cancellation = new AbortController();
  return new ReadableStream({
    async pull(controller): Promise<void> {
      await timers.sleep(PROBE_MS, cancellation.signal);
      if (cancellation.signal.aborted) return;
      controller.enqueue(new TextEncoder().encode(text));
      controller.close();
    },
    cancel: () => (cancellation.abort(), onDisconnect()),
  }, { highWaterMark: 0 });
}

/** Creates the response for an injected `fault`. */
export function createFaultResponse(
  { api, turn, reply, envelope, timers }: Delivery,
  fault: ScriptedFault,
): HttpResponse {
  const { error: name, status, headers, ...overrides } = fault;
  if (name || status) {
    const defaults: ApiError = name
      ? api.faults[name]
      : { status: status!, message: `scripted failure with status ${status}` };
    // Clients prefer `retry-after-ms` to `retry-after`, so omit the default if the user sets the latter.
    const hasRetryAfter = Object.keys(headers ?? {}).some((header) => /^retry-after$/i.test(header));
    const error = { ...defaults, ...hasRetryAfter && { retry_after_ms: undefined }, ...overrides };
    return createErrorResponse(error.status, api.error(error), error.retry_after_ms, {
      ...defaults.headers,
      ...headers,
    });
  }
  const { delivery } = envelope;
  const frames = renderFrames(api, reply, envelope);
  const truncatedFrame = frames[0].slice(0, Math.min(frames[0].indexOf("{") + 40, frames[0].trimEnd().length - 2));
  if (fault.malformed) {
    return createOkResponse(delivery === "whole" ? truncatedFrame : `${truncatedFrame}\n\n`, isEventStream(envelope));
  }
  const partialFrames = delivery === "whole" ? [truncatedFrame] : frames.slice(0, -api.countClosingFrames(envelope));
  return createOkResponse(
    createPacedStream(partialFrames.slice(0, fault.disconnect_after_chunks), turn.chunk_delay_ms ?? 0, true, timers),
    isEventStream(envelope),
  );
}

function isEventStream({ delivery }: Envelope): boolean {
  return delivery !== "whole" && delivery !== "array";
}
