import { bodyReader, type RequestBody } from "../../http/body_reader.ts";
import { checkLocalRequest } from "../../http/local_only.ts";
import { createErrorResponse, createOkResponse } from "../../http/responses.ts";
import type { HttpHandler, HttpRequest, HttpResponse } from "../../platform/http_types.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { parseJson } from "../../json/parse_json.ts";
import { toJson } from "../../json/to_json.ts";
import { getErrorMessage } from "../../util/text.ts";
import type { Backend } from "../backend.ts";
import { decodeBigIntegersInText, encodeBigIntegers } from "../big_integers.ts";
import { createMcpHandler } from "../sdk_server.ts";
import { HttpNotifier } from "./http_notifier.ts";
import { PendingRequests, SESSION_HEADER } from "./pending_requests.ts";
import { handlePlainCall, isPlainCall } from "./plain_call.ts";
import { checkRpcMessage, createRpcError, createSdkServer, INVALID_REQUEST, PARSE_ERROR } from "./protocol.ts";

/** A completed HTTP request to an MCP server. */
export interface McpExchange {
  status: number;
  body: Uint8Array;
  /** Its JSON-RPC method, and the tool, prompt or resource that it names. */
  entry: string | null;
  /** The error, if the request was invalid. */
  problem?: string;
}

/** How to serve over HTTP. */
export interface HttpOptions {
  /** The host that the server listens on. */
  host?: string;
  onExchange?(exchange: McpExchange): void;
  /** After a change of the tools, a call's result waits this long for a client to list them again. */
  relistTimeoutMs?: number;
}

/** Serves Streamable HTTP at any path. `getBackend` is called for each request. */
export function createMcpHttpHandler(
  getBackend: () => Backend,
  { host, onExchange, relistTimeoutMs }: HttpOptions = {},
): HttpHandler {
  const handler = createMcpHandler(
    ({ requestInfo }) => createSdkServer(notifier.delayResults(getBackend()), requestInfo?.signal),
    { keepAliveMs: 0 },
  );
  const notifier = new HttpNotifier(handler.notify, relistTimeoutMs);
  const pendingRequests = new PendingRequests();

  async function handleMessage(
    request: HttpRequest,
    { bytes, rejection }: RequestBody,
    exchange: McpExchange,
    getDisconnectSignal: () => AbortSignal,
  ): Promise<HttpResponse> {
    const createRpcErrorResponse = (status: number, code: number, description: string): HttpResponse =>
      createErrorResponse(status, createRpcError(code, exchange.problem = description));
    if (rejection) return createRpcErrorResponse(rejection[0], INVALID_REQUEST, rejection[1]);
    let message: unknown;
    try {
      message = parseJson(decoder.decode(bytes));
    } catch (error) {
      return createRpcErrorResponse(400, PARSE_ERROR, `cannot read the message: ${getErrorMessage(error)}`);
    }
    const { listeners, catalog } = getBackend();
    if (!listeners && catalog.tools && isPlainCall(message, request)) {
      exchange.entry = `tools/call ${message.params.name}`;
      return createOkResponse(toJson(await handlePlainCall(getBackend(), message)));
    }
    const issue = [message].flat().map(checkRpcMessage).find(Boolean);
    if (issue) return createRpcErrorResponse(400, INVALID_REQUEST, issue);
    const { method, params } = message as { method?: string; params?: JsonObject };
    exchange.entry = [method, params?.name ?? params?.uri].filter((each) => typeof each === "string").join(" ") || null;
    const { signal, release } = listeners
      ? pendingRequests.track(request, message as JsonObject, getDisconnectSignal())
      : {};
    const sdkRequest = new Request("http://localhost/", { method: "POST", headers: [...request.headers], signal });
    const response = await handler.fetch(sdkRequest, { parsedBody: encodeBigIntegers(message) });
    const { status, body } = response;
    const headers = [...response.headers];
    if (listeners && method === "initialize") headers.push([SESSION_HEADER, crypto.randomUUID()]);
    notifier.observeRequest(method);
    if (
      body &&
      (method === "subscriptions/listen" ||
        listeners && response.headers.get("content-type")?.startsWith("text/event-stream"))
    ) {
      return { status, headers, body: decodeStream(body, () => release?.()) };
    }
    release?.();
    return { status, headers, body: decodeBigIntegersInText(await response.text()) || null };
  }

  return {
    async fetch(request, getDisconnectSignal) {
      const originError = checkLocalRequest(request, host);
      if (originError) return createErrorResponse(403, createRpcError(INVALID_REQUEST, originError));
      const { listeners } = getBackend();
      listeners?.add(notifier.notify);
      if (listeners && request.method === "GET") return notifier.openStream();
      if (request.method !== "POST") {
        const response = createErrorResponse(
          405,
          createRpcError(INVALID_REQUEST, `this server does not accept ${request.method}: send a POST`),
        );
        return { ...response, headers: [...response.headers, ["allow", "POST"]] };
      }
      const received = await bodyReader.receive(request);
      try {
        const exchange: McpExchange = { status: 0, body: received.bytes, entry: null };
        const response = await handleMessage(request, received, exchange, getDisconnectSignal);
        exchange.status = response.status;
        onExchange?.(exchange);
        return response;
      } finally {
        received.release?.();
      }
    },
    close: () => (notifier.close(), void handler.close()),
  };
}

const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];

/** Restores the big integers in `body`, whose chunks are whole messages. Calls `onEnd` after the last. */
function decodeStream(body: ReadableStream<Uint8Array>, onEnd: () => void): ReadableStream<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, controller) =>
      controller.enqueue(encoder.encode(decodeBigIntegersInText(decoder.decode(chunk)))),
  });
  body.pipeTo(writable).then(onEnd, onEnd);
  return readable;
}
