import { checkLocalRequest } from "../../http/local_only.ts";
import { createErrorResponse, createInternalErrorResponse, createOkResponse } from "../../http/responses.ts";
import { splitUrl } from "../../http/split_url.ts";
import type { HttpRequest, HttpResponse } from "../../platform/http_types.ts";
import { LIMITS } from "../../util/limits.ts";
import { stripControlCharacters } from "../../util/text.ts";
import { openaiChat } from "../providers/openai/chat.ts";
import { describeUnknownRoute, type Route } from "../providers/routes.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { ConversationPosition, PositionResolver } from "../conversation/position.ts";
import type { Reply } from "../conversation/reply.ts";
import { type ByteBudget, Journal, type RequestSummary } from "./journal.ts";

/** One request and its outcome. */
export interface Exchange extends RequestSummary {
  conversation?: Conversation;
  /** A stable identifier for `problem`, in snake_case. It is not written to the journal. */
  problemCode?: string;
  /** The reply, if a complete one was sent. */
  reply?: Reply;
  /** The entry that was selected but could not be used for this request, and the reason. */
  miss?: { entry: string; cause: string };
  position?: ConversationPosition;
  /** The reason why a relayed reply may contain a tool call that was not observed. */
  unobservedReason?: string;
}

/** Creates an exchange with status 200 and no entry. */
export function createExchange(route: Route | undefined, method: string, path: string): Exchange {
  return { api: route ? route.name ?? route.api.name : null, method, path, status: 200, entry: null };
}

/** The options that `Player` and `Relay` share. */
export interface ServiceOptions {
  /** The host that the server listens on. */
  host?: string;
  position?: PositionResolver;
  /** Called for every request to a model route. */
  onExchange?(exchange: Exchange): void;
  /** The budget that the journal shares with other sessions. */
  journalBudget?: ByteBudget;
}

/** The path at which sessions are created. Each session's URL is below it. */
export const SESSIONS_PATH = "/_understudy/sessions";

/** The operations that the session routes need. */
export interface SessionRoutes {
  open(request: HttpRequest): Promise<HttpResponse>;
  find(id: string): Service | undefined;
  end(id: string): void;
  close(): void;
}

/** The base class of `Player` and `Relay`: an HTTP handler with a journal and the control routes. */
export abstract class Service {
  readonly journal: Journal;
  sessions?: SessionRoutes;
  /** Called by `reset`, for another server that shares the journal. */
  onReset?: () => void;

  constructor(protected readonly options: ServiceOptions) {
    this.journal = new Journal(LIMITS.journalBytes, options.journalBudget);
  }

  readonly fetch = (request: HttpRequest, getAbortSignal: () => AbortSignal): HttpResponse | Promise<HttpResponse> => {
    const [path, query] = splitUrl(request.url);
    return this.#route(request, path, query, getAbortSignal);
  };

  /** Returns what `verify` reports: misses, refused requests and unused replies. */
  problems(): string[] {
    return [];
  }

  /** Clears the journal. */
  reset(): void {
    this.journal.clear();
    this.onReset?.();
  }

  /** Ends all pending requests. */
  abstract close(): void;

  /** Handles a request to any path outside `/_understudy/`. */
  protected abstract handleRequest(
    request: HttpRequest,
    path: string,
    query: string,
    getAbortSignal: () => AbortSignal,
  ): Promise<HttpResponse>;

  #route(
    request: HttpRequest,
    path: string,
    query: string,
    getAbortSignal: () => AbortSignal,
  ): HttpResponse | Promise<HttpResponse> {
    if (!path.startsWith("/_understudy/")) return this.handleRequest(request, path, query, getAbortSignal);
    const [, id, rest] = this.sessions && /^\/_understudy\/sessions\/([^/]+)(.*)/.exec(path) || [];
    const session = id && this.sessions!.find(id);
    if (session && rest) return session.#route(request, rest, query, getAbortSignal);
    const refusal = checkLocalRequest(request, this.options.host);
    if (refusal) return createInternalErrorResponse(403, refusal);
    if (id && !session) {
      return createInternalErrorResponse(404, "there is no such session: it was ended, or is another server's");
    }
    switch (`${request.method} ${session ? "session" : path}`) {
      case "GET /_understudy/requests":
        return createOkResponse(JSON.stringify({ requests: this.journal.entries(), dropped: this.journal.dropped }));
      case "GET /_understudy/verify": {
        const problems = this.problems();
        return createOkResponse(JSON.stringify({ ok: problems.length === 0, problems }));
      }
      case "POST /_understudy/reset":
        return this.reset(), createOkResponse(JSON.stringify({ reset: true }));
      case "DELETE session":
        return this.sessions!.end(id), createOkResponse(JSON.stringify({ ended: true }));
      case `POST ${SESSIONS_PATH}`:
        return this.sessions?.open(request) ??
          createInternalErrorResponse(404, "only serve and startMockLlm have sessions, at their own URL");
      default:
        return createInternalErrorResponse(404, describeUnknownRoute(request.method, path));
    }
  }
}

/** The field paths that an error reports as `param`. */
const PARAM_PATH = /^(messages|input|tools|tool_choice|temperature|model|text|response_format)\b[\w.$[\]]*(?= |$)/;

/** Creates an error response in the format of the route's API, or of chat completions if `route` is undefined. */
export function createApiErrorResponse(
  route: Route | undefined,
  status: number,
  problem: string,
  field = "",
): HttpResponse {
  const param = PARAM_PATH.exec(field)?.[0];
  return createErrorResponse(
    status,
    (route?.api ?? openaiChat).error({ status, message: `understudy: ${problem}`, param }),
  );
}

/** Writes an exchange's `problem` to stderr, since the client may catch the error and hide it. */
export function reportProblem({ method, path, problem }: Exchange): void {
  if (problem) console.error("%s", stripControlCharacters(`understudy: ${method} ${path}: ${problem}`));
}
