import { anthropic } from "./anthropic/anthropic.ts";
import type { Api, Endpoint } from "./api.ts";
import { EMBEDDINGS } from "./embeddings.ts";
import { gemini } from "./gemini/gemini.ts";
import { MODELS } from "./models.ts";
import { openaiChat } from "./openai/chat.ts";
import { openaiResponses } from "./openai/responses.ts";

/** An endpoint, with the API whose error format it uses. */
export interface Route extends Endpoint {
  api: Api;
}

/** Every wire API. */
export const APIS: readonly Api[] = [openaiChat, openaiResponses, anthropic, gemini];

const ROUTES: readonly Route[] = [
  ...APIS.flatMap((api) => api.endpoints.map((endpoint) => ({ ...endpoint, api }))),
  ...[EMBEDDINGS, MODELS].map((endpoint) => ({ ...endpoint, api: openaiChat })),
];

/** The message of the 426 that makes a client fall back to HTTP. */
export const NO_WEBSOCKETS = "websockets are not supported: send a POST";

/** Finds the route for `method` and `path`. */
export function findRoute(method: string, path: string): Route | undefined {
  return ROUTES.find((route) => route.method === method && route.pathPattern.test(path));
}

/** Formats the 404 message, which lists the existing routes. */
export function describeUnknownRoute(method: string, path: string): string {
  const known = [
    ...ROUTES.map((route) => `${route.method} ${route.displayPath}`),
    "GET /_understudy/requests",
    "GET /_understudy/verify",
    "POST /_understudy/reset",
    "POST /_understudy/sessions",
  ];
  return `no route for ${method} ${path}: the routes are ${known.join(", ")}`;
}

/** Whether requests to `route` are conversation turns. */
export function isConversationRoute(route?: Route): route is Route {
  return route !== undefined && !route.respond && !route.embeddings;
}
