import { checkLocalRequest } from "../../http/local_only.ts";
import { Disconnect } from "../../http/paced_stream.ts";
import { createInternalErrorResponse } from "../../http/responses.ts";
import type { HttpRequest, HttpResponse } from "../../platform/http_types.ts";
import { REDACTED } from "../../util/redacted.ts";
import { createReplacer } from "../../util/create_replacer.ts";
import { getErrorMessage } from "../../util/text.ts";
import { describeSystemError } from "../../platform/machine_error.ts";
import { findRoute, isConversationRoute, NO_WEBSOCKETS, type Route } from "../providers/routes.ts";
import { throwUnrecordable } from "../providers/wire.ts";
import type { Body } from "../service/body.ts";
import { readRequestBody } from "../service/read_request_body.ts";
import {
  createApiErrorResponse,
  createExchange,
  type Exchange,
  Service,
  type ServiceOptions,
} from "../service/service.ts";
import type { Recorder } from "./recorder.ts";
import { ReplyReader } from "./reply_reader.ts";
import { bypassProxyOnLoopback, requestHeaders, responseHeaders, secretsIn, upstreamUrl } from "./upstream.ts";

/** The item types of tools that the vendor ran. A search among the client's own tools is not one. */
const HOSTED_TOOL_TYPE = /^(?!tool_search).*(_call|_tool_result)$|^(executableCode|(grounding|urlContext)Metadata)$/;

/** How to relay. */
export interface RelayOptions extends ServiceOptions {
  /** Keys that the client must not have. Each goes to the upstream in place of its dummy. */
  keys?: readonly { real: string; dummy: string }[];
  /** Replaces `fetchUpstream` in a process that has no network. */
  fetch?: typeof fetchUpstream;
}

/** A request to the upstream. */
export interface UpstreamRequest {
  url: string;
  method: string;
  headers: [string, string][];
  body: Uint8Array<ArrayBuffer> | null;
}

/** Sends `request` from this process, and follows no redirect. */
export function fetchUpstream({ url, ...init }: UpstreamRequest, signal: AbortSignal): Promise<Response> {
  bypassProxyOnLoopback(url);
  return fetch(url, { ...init, redirect: "manual", signal });
}

/** Proxies each request to `upstream`, and passes complete replies to `recorder`, if any. */
export class Relay extends Service {
  readonly #closed = new AbortController();
  readonly #secrets = new Set<string>();
  readonly #fetch: typeof fetchUpstream;
  readonly #addKeys: (text: string) => string;
  readonly #redactKeys?: (text: string) => string;

  constructor(readonly upstream: string, readonly recorder: Recorder | undefined, options: RelayOptions = {}) {
    super(options);
    const { keys = [], fetch = fetchUpstream } = options;
    this.#fetch = fetch;
    this.#addKeys = createReplacer(keys.map(({ real, dummy }) => [dummy, real]));
    // A key as short as "x" is itself a dummy, and would be found in any text.
    const longKeys = keys.filter(({ real }) => real.length >= 8);
    if (longKeys.length > 0) this.#redactKeys = createReplacer(longKeys.map(({ real }) => [real, REDACTED]));
  }

  close(): void {
    this.#closed.abort();
  }

  protected async handleRequest(request: HttpRequest, path: string, query: string): Promise<HttpResponse> {
    const { method, headers } = request;
    const rejection = checkLocalRequest(request, this.options.host);
    if (rejection) return createInternalErrorResponse(403, rejection);
    for (const secret of secretsIn(headers, query)) this.#secrets.add(secret);
    const route = findRoute(method, path);
    const exchange = createExchange(route, method, path);
    const body = await readRequestBody(request);
    const refuse = (status: number, problem: string): HttpResponse => {
      this.#logExchange(Object.assign(exchange, { status, problem }), body);
      return createApiErrorResponse(route, status, problem);
    };
    if (body.rejection) return refuse(...body.rejection);
    if (headers.get("upgrade")?.toLowerCase() === "websocket") return refuse(426, NO_WEBSOCKETS);
    const parseError = isConversationRoute(route) ? this.#parseConversation(exchange, route, body, query) : undefined;

    const url = upstreamUrl(this.upstream, path);
    let response: Response;
    try {
      response = await this.#fetch({
        url: url + this.#addKeys(query),
        method,
        headers: requestHeaders(headers).map(([name, value]) => [name, this.#addKeys(value)]),
        body: method === "GET" || method === "HEAD" ? null : body.bytes,
      }, this.#closed.signal);
    } catch (error) {
      if (this.#closed.signal.aborted) return refuse(502, "the upstream had not answered when the relay stopped");
      // The error quotes the URL, whose query may hold a key.
      const cause = describeSystemError((error as Error).cause ?? error).split(": ").at(-1)!.replace(/\?\S*/g, "");
      return refuse(502, `cannot reach ${url}: ${this.#redactKeys?.(cause) ?? cause}`);
    }
    const { status } = response;
    if (status >= 300 && status < 400) {
      await response.body?.cancel();
      return refuse(
        502,
        `the upstream answered ${status}, and redirects are not followed: pass the final URL as --upstream`,
      );
    }
    exchange.status = status;
    const init = { status, headers: responseHeaders(response.headers) };
    if (response.ok && response.body && isConversationRoute(route)) {
      const reader = new ReplyReader(route.api, /event-stream/i.test(response.headers.get("content-type") ?? ""));
      return {
        ...init,
        body: tapBody(response.body, reader, () => this.#recordReply(exchange, body, reader, parseError)),
      };
    }
    if (response.ok && route?.embeddings && this.recorder) {
      const text = await response.text().catch(() => "");
      try {
        this.recorder.addEmbeddings(
          route.embeddings.inputs(body.json(), path),
          route.embeddings.read(JSON.parse(text)),
          this.#secrets,
        );
      } catch (error) {
        this.recorder.fail(`POST ${path}: ${getErrorMessage(error)}`);
      }
      return this.#logExchange(exchange, body), { ...init, body: text };
    }
    // A client that fetches a response in the background would find none in the replay.
    if (response.ok && !route && (method === "POST" || /\/responses\/[^/]+$/.test(path) && method === "GET")) {
      this.recorder?.fail(`a playbook cannot hold the answer to ${method} ${path}`);
    }
    this.#logExchange(exchange, body);
    // A server that refuses a key may quote it.
    return {
      ...init,
      body: response.ok || !this.#redactKeys ? response.body : this.#redactKeys(await response.text()),
    };
  }

  /** Parses a request's conversation, or returns the error. The upstream decides whether it is valid. */
  #parseConversation(exchange: Exchange, { api }: Route, body: Body, query: string): unknown {
    try {
      exchange.conversation = api.parse(body.json(), exchange.path, query);
      exchange.position = this.options.position?.(exchange.conversation, body.text);
      this.recorder?.expect(exchange.conversation);
    } catch (error) {
      return error;
    }
  }

  #recordReply(exchange: Exchange, body: Body, reader: ReplyReader, parseError: unknown): void {
    try {
      if (parseError) throw parseError;
      exchange.reply = reader.reply();
      const replyJson = JSON.stringify(exchange.reply ?? "");
      if (this.#redactKeys && this.#redactKeys(replyJson) !== replyJson) {
        exchange.problem = "the upstream's reply repeats the real key, so the agent has seen it";
        throwUnrecordable("text that repeats the key");
      }
      const { conversation, reply, position, api } = exchange;
      exchange.unobservedReason = reply?.nativeFeatures?.find((what) => HOSTED_TOOL_TYPE.test(what));
      if (reply) this.recorder?.add(api!, conversation!, reply, this.#secrets, position);
    } catch (error) {
      if (!exchange.reply) exchange.unobservedReason = getErrorMessage(error);
      this.recorder?.fail(`${exchange.method} ${exchange.path}: ${getErrorMessage(error)}`);
    }
    this.#logExchange(exchange, body);
  }

  #logExchange(exchange: Exchange, body: Body): void {
    this.journal.add(exchange, body.withoutCredentials(this.#secrets));
    body.release();
    this.options.onExchange?.(exchange);
  }
}

/** Streams `body`, and feeds it to `reader`. `finish` runs once, before the client can know that the reply is complete. */
function tapBody(
  body: ReadableStream<Uint8Array>,
  reader: ReplyReader,
  finish: () => void,
): ReadableStream<Uint8Array> {
  const source = body.getReader();
  let isOpen = true;
  const finishOnce = (): void => {
    if (isOpen) finish();
    isOpen = false;
  };
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const read = await source.read().catch(() => undefined);
      if (read?.value) reader.feed(read.value);
      if (!read?.value || reader.ended) finishOnce();
      if (!read) controller.error(new Disconnect("understudy: the upstream dropped the connection"));
      else if (read.done) controller.close();
      else controller.enqueue(read.value);
    },
    async cancel(): Promise<void> {
      finishOnce();
      await source.cancel().catch(() => {});
    },
  }, { highWaterMark: 0 });
}
