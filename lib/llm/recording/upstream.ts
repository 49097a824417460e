import type { HttpRequest } from "../../platform/http_types.ts";
import { InputError } from "../../core/input_error.ts";
import { runtime } from "../../platform/runtime.ts";
import { isSecretHeaderName } from "../../util/secret_names.ts";

/** Headers that describe one connection or one encoding of the body, and so stop at a relay. */
const NOT_RELAYED =
  /^(host|connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|proxy-.*|content-length|(accept|content)-encoding)$/;

/** Shorter keys are dummies, and would be found in ordinary text. */
const SHORTEST_SECRET = 16;

/** Checks an upstream's URL. `source` is its flag or variable. No error repeats it, since it may hold a key. */
export function parseUpstream(text: string, source = "--upstream"): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new InputError({ code: "invalid_upstream", message: `${source} must be an http:// or https:// URL` });
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new InputError({
      code: "invalid_upstream",
      message: `${source} must have no credentials, query or fragment: the client's own are relayed`,
    });
  }
  return url.href.replace(/\/+$/, "");
}

/** Keeps requests to a loopback upstream, and so their keys, away from any proxy. It must come before the first one. */
export function bypassProxyOnLoopback(upstream: string): void {
  const host = new URL(upstream).hostname.replace(/^\[|\]$/g, "");
  if (!/^((.*\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1?|::ffff:7f\w\w:\w+)$/.test(host)) return;
  const listed = (runtime.env("NO_PROXY") || runtime.env("no_proxy") || "").split(",").filter(Boolean);
  if (listed.includes(host) || listed.includes("*")) return;
  for (const name of ["NO_PROXY", "no_proxy"]) runtime.setEnv(name, [...listed, host, `[${host}]`].join(","));
}

/** Where a request goes. If the upstream ends in a version, such as /v1, it replaces the one that the path starts with. */
export function upstreamUrl(upstream: string, path: string): string {
  return upstream + (/\/v\d\w*(\/openai)?$/.test(upstream) ? path.replace(/^\/v\d\w*(?=\/)/, "") : path);
}

/** The headers of a request that go on to the upstream. */
export function requestHeaders(headers: HttpRequest["headers"]): [string, string][] {
  return [...headers].filter(([name]) => !NOT_RELAYED.test(name));
}

/** The headers of the upstream's response that go on to the client. `fetch` has already decoded the body. */
export function responseHeaders(headers: HttpRequest["headers"]): [string, string][] {
  return requestHeaders(headers).filter(([name]) => !name.startsWith("access-control-"));
}

/** The credentials that a request carries. */
export function secretsIn(headers: HttpRequest["headers"], query: string): string[] {
  return [...headers, ...new URLSearchParams(query)]
    .filter(([name]) => isSecretHeaderName(name))
    .map(([, value]) => value.replace(/^(bearer|basic) /i, ""))
    .filter((value) => value.length >= SHORTEST_SECRET);
}
