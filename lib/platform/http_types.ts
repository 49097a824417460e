// Minimal HTTP types. On Node, constructing a `Request` and a `Response` costs more than the rest of a reply.

/** The subset of `Request` that handlers use. */
export interface HttpRequest {
  method: string;
  url: string;
  headers: Iterable<[name: string, value: string]> & { get(name: string): string | null };
  body: AsyncIterable<Uint8Array> | null;
  arrayBuffer(): Promise<ArrayBuffer>;
  /** The body as JSON, if an earlier handler has parsed it. */
  parsedBody?: unknown;
}

/** A response, as data. A stream that fails drops the connection. */
export interface HttpResponse {
  status: number;
  headers: [name: string, value: string][];
  body: string | ReadableStream<Uint8Array> | null;
}

/** A request handler, independent of any socket. */
export interface HttpHandler {
  /** The signal aborts if the client disconnects. Creating it has a cost, so request it only before waiting. */
  fetch(request: HttpRequest, getDisconnectSignal: () => AbortSignal): HttpResponse | Promise<HttpResponse>;
  /** Ends the delays of all pending requests. */
  close(): void;
}
