import type { HttpRequest } from "../platform/http_types.ts";

/**
 * Returns an error message if `request` is cross-origin, or has a foreign `Host` header as in DNS rebinding.
 * `boundHost` is the address that the server listens on.
 */
export function checkLocalRequest(request: HttpRequest, boundHost = "127.0.0.1"): string | undefined {
  const { headers } = request;
  const host = headers.get("host");
  const hostname = host?.replace(/:\d*$/, "").replace(/^\[|\]$/g, "").toLowerCase();
  const isWildcardBind = boundHost === "0.0.0.0" || boundHost === "::";
  const isAllowedHost = hostname === undefined || hostname === boundHost.toLowerCase() ||
    /^(localhost|127(\.\d+){3}|::1)$/.test(hostname) ||
    isWildcardBind && /^(\d+(\.\d+){3}|[\da-f]*:[\da-f:]+)$/.test(hostname);
  if (!isAllowedHost) return "this route refuses a foreign Host header: use the server's own address";
  const origin = headers.get("origin");
  const site = headers.get("sec-fetch-site");
  if (origin !== null && origin !== `http://${host}` || site === "cross-site" || site === "same-site") {
    return "this route refuses cross-origin requests from browsers";
  }
}
