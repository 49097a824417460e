import type { HttpRequest, HttpResponse } from "../platform/http_types.ts";

const JSON_HEADERS: HttpResponse["headers"] = [["content-type", "application/json"]];
const EVENT_STREAM_HEADERS: HttpResponse["headers"] = [["content-type", "text/event-stream"]];

/** Creates a 200 response with JSON or server-sent events. */
export function createOkResponse(body: HttpResponse["body"], isEventStream = false): HttpResponse {
  return { status: 200, headers: isEventStream ? EVENT_STREAM_HEADERS : JSON_HEADERS, body };
}

/** Creates a JSON error response. */
export function createErrorResponse(
  status: number,
  body: unknown,
  retryAfterMs?: number,
  extraHeaders?: Record<string, string>,
): HttpResponse {
  const headers = new Map([
    ...retryAfterMs === undefined ? [] : [
      ["retry-after-ms", String(retryAfterMs)] as const,
      ["retry-after", String(Math.ceil(retryAfterMs / 1000))] as const,
    ],
    ...Object.entries(extraHeaders ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const),
  ]);
  if (headers.size > 0) headers.set("access-control-expose-headers", [...headers.keys()].join(", "));
  return { status, headers: [...new Map([...JSON_HEADERS, ...headers])], body: JSON.stringify(body) };
}

/** Creates a response for an error from Understudy itself. It has no CORS header. */
export function createInternalErrorResponse(status: number, message: string): HttpResponse {
  return createErrorResponse(status, { error: { type: "understudy_error", message: `understudy: ${message}` } });
}

/** Creates a CORS preflight response that allows every requested header. */
export function createPreflightResponse(request: HttpRequest): HttpResponse {
  const headers: HttpResponse["headers"] = [
    ["access-control-allow-methods", "GET, POST"],
    ["access-control-allow-headers", request.headers.get("access-control-request-headers") ?? "*"],
  ];
  return addCorsHeader(request.headers.get("origin"), { status: 204, headers, body: null });
}

/** Adds `access-control-allow-origin` to `response` if the request had an `origin`. */
export function addCorsHeader(origin: string | null, response: HttpResponse): HttpResponse {
  return origin === null
    ? response
    : { ...response, headers: [...response.headers, ["access-control-allow-origin", "*"]] };
}
