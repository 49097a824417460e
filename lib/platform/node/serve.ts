import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { concatBytes } from "../../util/concat_bytes.ts";
import type { HttpRequest, HttpResponse } from "../http_types.ts";
import type { Runtime } from "../runtime_interface.ts";

/** Serves on `node:http`. */
export const serve: Runtime["serve"] = (address, handler, onError) =>
  new Promise((resolve, reject) => {
    // A large body may wait long for its turn, and a client must never find its connection closed as it sends.
    const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, async (request, response) => {
      try {
        sendResponse(await handler(new NodeRequest(request), () => createCloseSignal(response)), response);
      } catch (error) {
        sendResponse(onError(error), response);
      }
    });
    const finished = new Promise<void>((done) => server.on("close", done));
    server.on("error", reject).listen({ host: address.hostname, port: address.port, backlog: 4096 }, () => {
      const { port } = server.address() as { port: number };
      resolve({ port, finished, stop: () => server.close().closeAllConnections() });
    });
  });

function createCloseSignal(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.destroyed) controller.abort();
  response.on("close", () => controller.abort());
  return controller.signal;
}

function sendResponse({ status, headers, body }: HttpResponse, response: ServerResponse): void {
  response.statusCode = status;
  for (const [name, value] of headers) response.appendHeader(name, value);
  if (typeof body === "string" || body === null) return void response.end(body);
  response.flushHeaders();
  // A disconnect must cancel a delay between chunks, which a pipeline would wait for.
  const reader = body.getReader();
  const cancel = (): unknown => reader.cancel().catch(() => {});
  if (response.destroyed) return void cancel();
  response.on("close", cancel);
  pipeline(async function* () {
    for (let read; !(read = await reader.read()).done;) yield read.value;
  }, response).catch(() => response.destroy());
}

class NodeRequest implements HttpRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: HttpRequest["headers"];

  constructor(readonly message: IncomingMessage) {
    this.method = message.method!;
    this.url = message.url![0] === "/" ? `http://localhost${message.url}` : message.url!;
    this.headers = new NodeHeaders(message.headers);
  }

  /** Leaving a body unread must not drop the connection, since the refusal is still to be sent. */
  get body(): AsyncIterable<Uint8Array> {
    return this.message.iterator({ destroyOnReturn: false });
  }

  arrayBuffer(): Promise<ArrayBuffer> {
    return new Promise((resolve, reject) => {
      const chunks: Uint8Array[] = [];
      if (this.message.destroyed) reject(new Error("the client has left"));
      this.message.on("data", (chunk) => chunks.push(chunk)).on("error", reject)
        .on("end", () => resolve(concatBytes(chunks.splice(0)).buffer));
    });
  }
}

class NodeHeaders {
  constructor(readonly all: IncomingMessage["headers"]) {}

  get(name: string): string | null {
    return this.all[name]?.toString() ?? null;
  }

  [Symbol.iterator](): Iterator<[string, string]> {
    return Object.keys(this.all).map((name): [string, string] => [name, this.get(name)!]).values();
  }
}
