import { TimerGroup } from "../../http/timer_group.ts";
import type { HttpResponse } from "../../platform/http_types.ts";
import type { Backend, ListChangeListener, ListKind, ServerCatalog } from "../backend.ts";
import { getListChangedMethod } from "./protocol.ts";

/** The time that a client gets to register the tools that it has listed, which it does not report. */
const REGISTRATION_MS = 500;

const encoder = new TextEncoder();

/** Sends `list_changed` over HTTP: to the GET streams of the 2025 protocols, and to the SDK's 2026 subscriptions. */
export class HttpNotifier {
  readonly #streams = new Set<ReadableStreamDefaultController<Uint8Array>>();
  readonly #timers = new TimerGroup();
  /** Aborts when a client lists the tools. Absent if none is expected to. */
  #relisted?: AbortController;
  /** The tools have changed since the last result. */
  #hasChanged = false;

  constructor(readonly subscriptions: Record<`${ListKind}Changed`, () => void>, readonly relistTimeoutMs?: number) {}

  readonly notify: ListChangeListener = (kind) => {
    const event = `event: message\ndata: ${JSON.stringify({ jsonrpc: "2.0", method: getListChangedMethod(kind) })}\n\n`;
    for (const stream of this.#streams) stream.enqueue(encoder.encode(event));
    this.subscriptions[`${kind}Changed`]();
    if (kind !== "tools" || !this.relistTimeoutMs) return;
    this.#hasChanged = true;
    this.#relisted ??= new AbortController();
  };

  /** The response to a GET. */
  openStream(): HttpResponse {
    let stream: ReadableStreamDefaultController<Uint8Array>;
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#streams.add(stream = controller);
        // The headers are sent with the first chunk.
        controller.enqueue(encoder.encode(": open\n\n"));
      },
      cancel: () => void this.#streams.delete(stream),
    });
    return { status: 200, headers: [["content-type", "text/event-stream"], ["cache-control", "no-cache"]], body };
  }

  /** Takes the `method` of each request that was served. */
  observeRequest(method?: string): void {
    if (method === "tools/list") this.#relisted?.abort(), this.#relisted = undefined;
  }

  /** `backend`, whose results wait for a client to list the changed tools, for at most `relistTimeoutMs`. */
  delayResults(backend: Backend): Backend {
    return {
      ...backend,
      get catalog(): ServerCatalog {
        return backend.catalog;
      },
      call: async (name, args, context) => {
        const result = await backend.call(name, args, context);
        if (this.#hasChanged) await this.#waitForRelist();
        return result;
      },
    };
  }

  async #waitForRelist(): Promise<void> {
    this.#hasChanged = false;
    if (this.#relisted) await this.#timers.sleep(this.relistTimeoutMs!, this.#relisted.signal);
    if (!this.#relisted) await this.#timers.sleep(REGISTRATION_MS);
  }

  close(): void {
    this.#timers.close();
    for (const stream of this.#streams) stream.close();
    this.#streams.clear();
  }
}
