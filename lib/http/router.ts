import type { HttpHandler } from "../platform/http_types.ts";
import { splitUrl } from "./split_url.ts";

/** Passes each request to the handler for its exact path in `routes`, or else to `fallback`. Closes all of them. */
export function createRouter(routes: ReadonlyMap<string, HttpHandler>, fallback: HttpHandler): HttpHandler {
  return {
    fetch: (request, getAbortSignal) =>
      (routes.get(splitUrl(request.url)[0]) ?? fallback).fetch(request, getAbortSignal),
    close: () => [...routes.values(), fallback].forEach((handler) => handler.close()),
  };
}
