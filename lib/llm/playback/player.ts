import { addCorsHeader, createOkResponse, createPreflightResponse } from "../../http/responses.ts";
import { TimerGroup } from "../../http/timer_group.ts";
import type { HttpRequest, HttpResponse } from "../../platform/http_types.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { getErrorMessage, truncate } from "../../util/text.ts";
import type { Api, EmbeddingCodec } from "../providers/api.ts";
import { openaiResponses, parseBaseId } from "../providers/openai/responses.ts";
import { describeUnknownRoute, findRoute, NO_WEBSOCKETS } from "../providers/routes.ts";
import { throwValidationError } from "../providers/vendor_rules.ts";
import { WireError } from "../providers/wire.ts";
import { computeProgress, type Conversation } from "../conversation/conversation.ts";
import { RequestFields } from "../conversation/request_fields.ts";
import { fingerprint } from "../conversation/fingerprint.ts";
import { toNeutralConversation } from "../conversation/neutral.ts";
import { PlaybookMiss, type ReplyCall } from "../conversation/reply.ts";
import type { Playbook, Turn, TurnGenerator } from "../playbook/playbook.ts";
import { createWaitCalls } from "../portable/wait_calls.ts";
import {
  type ClientContext,
  createClientContext,
  loadToolProfile,
  needsToolProfile,
} from "../portable/client_context.ts";
import type { Body } from "../service/body.ts";
import { readRequestBody } from "../service/read_request_body.ts";
import {
  createApiErrorResponse,
  createExchange,
  type Exchange,
  Service,
  type ServiceOptions,
} from "../service/service.ts";
import { buildReply, createAuxiliaryReply } from "./build_reply.ts";
import { checkArguments, checkAsked, checkOffered, checkSchema } from "./check_reply.ts";
import { type Choice, chooseTurn, describeRequest, type RequestContext } from "./choose_turn.ts";
import { Continuations } from "./continuations.ts";
import { truncateReply } from "./truncate_reply.ts";
import { createFaultResponse, createReplyResponse } from "./deliver.ts";
import { findConstraintViolation } from "./request_constraints.ts";
import { createEmbeddings } from "./create_embeddings.ts";
import { RenderCache } from "./render_cache.ts";
import { createReplyId, parseResponseId, restoreHistory } from "./reply_id.ts";
import { PlaybackState } from "./playback_state.ts";
import { findUndeliveredReplies } from "./undelivered_replies.ts";

/** The choice for a reply that waits for a subagent or a command. It is not an entry of the playbook. */
const WAIT_CHOICE: Choice = { turn: {}, entry: null };
const MAX_PROBLEMS = 20;

/** Options for a `Player`. */
export interface PlayerOptions extends ServiceOptions {
  /** Enables agentd compatibility, unless the playbook has `strict: true`. */
  lenient?: boolean;
  /** The size of the render cache, in characters. */
  cacheSize?: number;
}

/** A conversation request that is being handled. */
interface PendingRequest {
  api: Api;
  body: Body;
  digest: string;
  query: string;
  exchange: Exchange;
  getAbortSignal: () => AbortSignal;
}

/** Wraps a delayed response, so that the request body is released before the delay is awaited. */
interface PlayResult {
  response: HttpResponse | Promise<HttpResponse>;
}

/** The mock LLM: answers every API from one validated playbook. */
export class Player extends Service {
  #state!: PlaybackState;
  #cache!: RenderCache;
  #continuations = new Continuations();
  #problems: string[] = [];
  #wasCalled = false;
  readonly #timers = new TimerGroup();

  constructor(
    playbook: Playbook,
    protected override readonly options: PlayerOptions = {},
    readonly workspace: ClientContext = createClientContext(),
  ) {
    super(options);
    this.load(playbook);
  }

  /** Replaces the playbook, and resets the playback state. */
  load(playbook: Playbook): void {
    this.#state = new PlaybackState(playbook, this.options.lenient);
    this.#cache = new RenderCache(this.options.cacheSize ?? 1_000_000);
  }

  override reset(): void {
    super.reset();
    this.load(this.#state.playbook);
    [this.#continuations, this.#problems, this.#wasCalled] = [new Continuations(), [], false];
  }

  override problems(): string[] {
    const unused = findUndeliveredReplies(this.#state);
    const isIdle = !this.#wasCalled && unused.length === 0 && this.#state.playbook.match?.length;
    return [...this.#problems, ...unused, ...isIdle ? ["the model was never called"] : []];
  }

  /** Adds a message to `problems()`, ignoring duplicates and any past `MAX_PROBLEMS`. */
  addProblem(problem: string): void {
    const problems = this.#problems;
    if (problems.length < MAX_PROBLEMS && !problems.includes(problem)) problems.push(truncate(problem, 5000));
  }

  close(): void {
    this.#timers.close();
    this.sessions?.close();
  }

  protected async handleRequest(
    request: HttpRequest,
    path: string,
    query: string,
    getAbortSignal: () => AbortSignal,
  ): Promise<HttpResponse> {
    const { method } = request;
    if (method === "OPTIONS") return createPreflightResponse(request);
    const route = findRoute(method, path);
    const exchange = createExchange(route, method, path);
    const body = await readRequestBody(request);
    const digest = fingerprint(body.bytes);
    const rejectRequest = (problemCode: string, status: number, problem: string, field?: string): HttpResponse => {
      Object.assign(exchange, { status, problem, problemCode, entry: null, reply: undefined });
      // Clients probe for websockets and optional GET routes and then fall back, so those do not fail `verify`.
      if (route || method === "POST") this.addProblem(`${method} ${truncate(path, 200)}: ${problem}`);
      return createApiErrorResponse(route, status, problem, field);
    };
    let response: PlayResult["response"];
    try {
      if (body.rejection) response = rejectRequest("unreadable_body", ...body.rejection);
      else if (route?.embeddings) {
        response = createOkResponse(JSON.stringify(this.#embed(route.embeddings, body.json(), path)));
      } else if (route?.respond) {
        response = createOkResponse(JSON.stringify(route.respond(method === "GET" ? {} : body.json(), path)));
      } else if (route) {
        ({ response } = await this.#handleConversation({
          api: route.api,
          body,
          digest,
          query,
          exchange,
          getAbortSignal,
        }));
      } else if (request.headers.get("upgrade")) response = rejectRequest("websocket_unsupported", 426, NO_WEBSOCKETS);
      else response = rejectRequest("unknown_route", 404, describeUnknownRoute(method, path));
    } catch (error) {
      if (error instanceof WireError) response = rejectRequest(error.code, 400, error.message, error.field);
      else if (error instanceof PlaybookMiss) response = rejectRequest(error.code, 400, error.message);
      else if (error instanceof RangeError) response = rejectRequest("limit_exceeded", 400, error.message);
      else throw error;
    } finally {
      this.journal.add(exchange, body.withoutCredentials(), digest);
      body.release();
    }
    this.options.onExchange?.(exchange);
    return response instanceof Promise
      ? addCorsHeaderLater(request.headers.get("origin"), response)
      : addCorsHeader(request.headers.get("origin"), response);
  }

  #embed(codec: EmbeddingCodec, body: JsonObject, path: string): JsonObject {
    const inputs = codec.inputs(body, path);
    return codec.write(
      createEmbeddings(inputs, codec, this.#state.playbook.embeddings, this.#state.strict),
      inputs,
      body,
    );
  }

  async #handleConversation(pending: PendingRequest): Promise<PlayResult> {
    const { api, body, query, exchange } = pending;
    const state = this.#state;
    this.#wasCalled = true;
    const conversation = exchange.conversation = api.parse(body.json(), exchange.path, query);
    const context = this.#createContext(conversation, body.text, exchange);
    const { position } = context;
    // Under `understudy run` the agent CLI writes the request, so the user could not fix a violation.
    const checkRequest = (strict = state.strict): unknown =>
      strict && !position && this.#checkVendorRules(api, body.json(), conversation);
    let choice: Choice | undefined;
    try {
      const pendingWait = position?.aside ? [] : createWaitCalls(conversation.messages, state, this.workspace);
      const waitCalls = Array.isArray(pendingWait) ? pendingWait : await pendingWait;
      choice = waitCalls.length > 0 ? WAIT_CHOICE : chooseTurn(state, context);
      exchange.entry = choice.entry;
      if (choice.rule !== undefined && position && !position.aside) state.conversationRules.add(choice.rule);
      return await this.#play(choice, context, pending, checkRequest, waitCalls);
    } catch (error) {
      if (!(error instanceof PlaybookMiss)) throw error;
      if (!choice) checkRequest();
      if (exchange.entry) exchange.miss = { entry: exchange.entry, cause: error.message };
      const details = error.hint ? `${error.message}\n${error.hint}` : error.message;
      const tried = `${exchange.entry ? `${exchange.entry}: ` : ""}${details}`.replace(/^/gm, "    ");
      throw new PlaybookMiss(
        `the playbook has no reply to this request\n  arrived: ${describeRequest(context)}\n  tried:\n${tried}`,
        error.code,
      );
    }
  }

  #createContext(conversation: Conversation, rawBody: string, exchange: Exchange): RequestContext {
    const state = this.#state;
    const previous = conversation.previous = this.#continuations.resolvePreviousId(conversation, state.playbook);
    const position = exchange.position = this.options.position?.(conversation, rawBody);
    const progress = position?.progress ??
      computeProgress(conversation.messages, previous === undefined ? undefined : parseResponseId(previous));
    const withHistory = previous !== undefined && state.needsHistory
      ? {
        ...conversation,
        messages: [
          ...restoreHistory(previous, this.journal, this.#continuations.getParentId),
          ...conversation.messages,
        ],
      }
      : conversation;
    return {
      fields: new RequestFields(withHistory, position, !position && state.isPrefilled(conversation)),
      conversation,
      progress,
      rawBody,
      position,
    };
  }

  #checkVendorRules(api: Api, body: JsonObject, conversation: Conversation): void {
    const { isRecording, sent } = this.#state;
    try {
      if (conversation.previous && sent.responses.get(parseBaseId(conversation.previous) ?? "")?.isStoreDisabled) {
        throwValidationError("previous_response_id", "is of a response that was made with store: false");
      }
      // A client may replay a recording's requests with the ids that the real server gave.
      api.check(body, conversation, (baseId) => isRecording ? undefined : sent.responses.get(baseId)?.calls);
    } catch (error) {
      if (error instanceof WireError) {
        error.message += " (the vendor refuses this: strict: false in the playbook allows it)";
      }
      throw error;
    }
  }

  async #play(
    choice: Choice,
    context: RequestContext,
    { api, digest, exchange, getAbortSignal }: PendingRequest,
    checkRequest: (strict?: boolean) => unknown,
    waitCalls: readonly ReplyCall[],
  ): Promise<PlayResult> {
    const state = this.#state;
    const { conversation, progress, position } = context;
    const release = state.reserve(choice);
    try {
      const turn = "make" in choice.turn ? await resolveGeneratedTurn(choice.turn, conversation) : choice.turn;
      const strict = (turn.strict ?? state.strict) && choice.entry !== null;
      checkRequest(strict);
      checkAsked(turn, context);
      if (needsToolProfile(turn.tool_calls, conversation.tools)) await loadToolProfile(this.workspace);
      if (strict) checkOffered(turn, conversation, this.workspace.profile);
      const effectiveTurn = !strict && !state.isAgentdMode && turn.strict === undefined ? { ...turn, strict } : turn;
      const fullReply = waitCalls.length > 0
        ? createAuxiliaryReply(...waitCalls)
        : buildReply(effectiveTurn, context, this.workspace, api, state.playbook.usage === "estimate");
      if (strict && conversation.schema) await checkSchema(fullReply, conversation.schema);
      if (strict && !position && !state.isRecording) {
        if (fullReply.calls.length > 0) await checkArguments(fullReply, conversation);
        const cause = findConstraintViolation(fullReply, conversation);
        if (cause) this.addProblem(`${choice.entry}: ${cause}`);
      }
      const reply = state.isAgentdMode || position ? fullReply : truncateReply(fullReply, conversation);
      const { model, delivery, previous, choices } = conversation;
      const envelope = { id: createReplyId(digest, progress, reply.calls.length), model, delivery, previous, choices };
      const outgoing = { api, turn, reply, envelope, timers: this.#timers, detectsDisconnect: !state.isAgentdMode };
      const fault = turn.fail && state.takeFault(choice.entry!, turn);
      if (fault) {
        const response = createFaultResponse(outgoing, fault);
        exchange.status = response.status;
        state.recordFault(choice, release);
        return {
          response: turn.delay_ms
            ? respondAfter(this.#timers.sleep(turn.delay_ms, getAbortSignal()), response)
            : response,
        };
      }
      const isResponsesApi = api === openaiResponses;
      const response = createReplyResponse(outgoing, this.#cache, getAbortSignal, state.trackDelivery(choice, release));
      if (!position) state.recordReply(choice, reply, conversation, isResponsesApi ? envelope.id : undefined);
      if (isResponsesApi) this.#continuations.add(`resp_${envelope.id}`, conversation, turn);
      exchange.reply = reply;
      return { response };
    } catch (error) {
      release();
      throw error;
    }
  }
}

/** Calls an entry's generator, and merges the result into the entry. */
async function resolveGeneratedTurn(
  { make, ...turn }: Turn & { make?: unknown },
  request: Conversation,
): Promise<Turn> {
  try {
    return { ...turn, ...await (make as TurnGenerator)(toNeutralConversation(request)) };
  } catch (error) {
    throw new PlaybookMiss(`its function failed: ${getErrorMessage(error)}`, "reply_function_failed");
  }
}

// These are not closures, so that a delayed response retains nothing else of the request.

async function respondAfter(wait: Promise<void>, response: HttpResponse): Promise<HttpResponse> {
  await wait;
  return response;
}

async function addCorsHeaderLater(origin: string | null, response: Promise<HttpResponse>): Promise<HttpResponse> {
  return addCorsHeader(origin, await response);
}
