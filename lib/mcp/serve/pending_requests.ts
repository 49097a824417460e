import type { JsonObject } from "../../json/json_object.ts";
import type { HttpRequest } from "../../platform/http_types.ts";

/** In the 2025 protocols, it tells apart the request ids of several clients. */
export const SESSION_HEADER = "mcp-session-id";

/** Routes a cancellation, which has its own HTTP request, to the request that it names. */
export class PendingRequests {
  readonly #controllers = new Map<string, AbortController>();

  /** Registers or cancels a request. `signal` aborts at its cancellation or with `disconnectSignal`, until `release`. */
  track(
    { headers }: HttpRequest,
    { id, method, params }: JsonObject,
    disconnectSignal: AbortSignal,
  ): { signal?: AbortSignal; release?(): void } {
    const createKey = (requestId: unknown): string => JSON.stringify([headers.get(SESSION_HEADER), requestId]);
    if (method === "notifications/cancelled") {
      const { requestId, reason } = params as JsonObject ?? {};
      this.#controllers.get(createKey(requestId))?.abort(reason);
    }
    if (id === undefined) return {};
    const controller = new AbortController();
    this.#controllers.set(createKey(id), controller);
    return {
      signal: AbortSignal.any([controller.signal, disconnectSignal]),
      release: () => void this.#controllers.delete(createKey(id)),
    };
  }
}
