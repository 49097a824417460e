import type { HttpResponse } from "../http_types.ts";
import type { Runtime } from "../runtime_interface.ts";

/** Serves on `Deno.serve`. */
export const serve: Runtime["serve"] = (address, handler, onError) =>
  new Promise((resolve) => {
    const stop = new AbortController();
    const { finished } = Deno.serve({
      ...address,
      signal: stop.signal,
      onListen: ({ port }) => queueMicrotask(() => resolve({ port, finished, stop: () => stop.abort() })),
      onError: (error) => toResponse(onError(error)),
    }, async (request) => {
      let usesSignal = false;
      const response = await handler(request, () => (usesSignal = true, request.signal));
      if (usesSignal) muteSignalWarning();
      return toResponse(response);
    });
  });

function toResponse(response: HttpResponse): Response {
  return new Response(response.body, response);
}

let isMuted = false;

/**
 * Only `request.signal` reports a disconnect during a delay, and lets Deno free its connection. As it sends the
 * response, Deno warns once that the signal also fires after a success, which does not matter here.
 */
function muteSignalWarning(): void {
  if (isMuted) return;
  isMuted = true;
  const { warn } = console;
  console.warn = (...args) => {
    if (String(args[0]).startsWith("Deno.serve: request.signal aborts")) console.warn = warn;
    else warn(...args);
  };
}
