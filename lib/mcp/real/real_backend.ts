import type { JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { getErrorMessage, quote, truncate } from "../../util/text.ts";
import {
  type Backend,
  LIST_KINDS,
  type ListChangeListener,
  type ListKind,
  type RequestContext,
  type ServerCatalog,
} from "../backend.ts";
import { decodeBigIntegers, encodeBigIntegers } from "../big_integers.ts";
import { fetchCatalog, fetchList, removeServerInfo } from "./fetch_catalog.ts";
import { Client, ProtocolError, type Transport } from "../sdk_client.ts";
import { checkRpcMessage, getListChangedMethod, IDENTITY } from "../serve/protocol.ts";

/** A process's stdin and stdout, as messages. */
export interface StdioChannel {
  send(message: JsonObject): void;
  listen(listener: (message: JsonObject) => void): void;
  /** Called for each line that is not a JSON object. */
  onStray?(line: string): void;
}

/** Starts a server, awaits `communicate`, then closes its stdin. Resolves to a description of its exit. */
export type Launcher = (communicate: (channel: StdioChannel) => Promise<void>, stop: AbortSignal) => Promise<string>;

/** A real server that is running. */
export interface RealBackend extends Backend {
  /** Resolves to an error message if the server fails before `close`. */
  failed: Promise<string>;
  close(): Promise<void>;
}

/** `signal` and `timeoutSeconds` limit the wait for a server's initial lists. */
export interface ConnectOptions {
  signal: AbortSignal;
  timeoutSeconds: number;
  /** Called with the description of each message or field of the server's that is not relayed. */
  onDropped?(description: string): void;
}

/** The time that a server has to exit after its stdin is closed. */
const GRACE_MS = 500;
/** The run or the client applies its own timeout. */
const NO_TIMEOUT = { timeout: 2 ** 31 - 1 };

/** Starts a real server on stdio, and reads its lists. Throws if it fails before that. `name` is for messages. */
export async function connectReal(
  name: string,
  launch: Launcher,
  { signal, timeoutSeconds, onDropped }: ConnectOptions,
): Promise<RealBackend> {
  const started = Promise.withResolvers<StdioChannel>();
  const finished = Promise.withResolvers<void>();
  const failed = Promise.withResolvers<string>();
  const stop = new AbortController();
  let closing = false;
  const fail = (reason: string): unknown => closing || failed.resolve(`the MCP server ${name} ${reason}`);
  const ended = launch((channel) => (started.resolve(channel), finished.promise), stop.signal)
    .then(fail, (error) => fail(`did not start: ${getErrorMessage(error)}`));
  const failure = failed.promise.then((reason): never => {
    throw new Error(reason);
  });
  failure.catch(() => {});
  const raceFailure = <T>(operation: Promise<T>): Promise<T> => Promise.race([failure, operation]);

  let client: Client | undefined;
  async function close(): Promise<void> {
    closing = true;
    finished.resolve();
    const timer = setTimeout(() => stop.abort(), GRACE_MS);
    await Promise.all([ended, client?.close()]);
    clearTimeout(timer);
  }

  const listeners = new Set<ListChangeListener>();
  const staleLists = new Set<ListKind>();
  const connected = Promise.withResolvers<void>();
  let catalog: ServerCatalog;
  let lastRefresh = connected.promise;
  function refreshList(kind: ListKind): void {
    if (staleLists.has(kind)) return;
    staleLists.add(kind);
    lastRefresh = lastRefresh.then(async () => {
      staleLists.delete(kind);
      catalog = { ...catalog, ...await fetchList(client!, kind, onDropped) };
      listeners.forEach((listener) => listener(kind));
    }).catch((error) => void fail(`did not list its changed ${kind}: ${getErrorMessage(error)}`));
  }

  function createClient(mode: "legacy" | "auto"): Client {
    // With this option, the client subscribes to the lists of a server on the 2026 protocol.
    const listChanged = Object.fromEntries(
      LIST_KINDS.map((kind) => [kind, { autoRefresh: false, debounceMs: 0, onChanged: () => refreshList(kind) }]),
    );
    const created = new Client(IDENTITY, { versionNegotiation: { mode }, listChanged });
    created.fallbackNotificationHandler = ({ method }) => {
      const kind = LIST_KINDS.find((kind) => method === getListChangedMethod(kind));
      return Promise.resolve(kind ? refreshList(kind) : onDropped?.(`the server's ${method}`));
    };
    return created;
  }

  async function sendRequest<T>(
    method: "tools/call" | "resources/read" | "prompts/get",
    params: JsonObject,
    { signal, onProgress: onprogress, meta }: RequestContext = {},
  ): Promise<T> {
    const request = { method, params: encodeBigIntegers({ ...params, ...meta && { _meta: meta } }) };
    try {
      return removeServerInfo(
        decodeBigIntegers(await raceFailure(client!.request(request, { ...NO_TIMEOUT, signal, onprogress }))),
      ) as T;
    } finally {
      // A change that the server announced before its result reaches the client before that result too.
      await raceFailure(lastRefresh);
    }
  }

  async function connect(): Promise<ServerCatalog> {
    const channel = await started.promise;
    let transport: Transport;
    // Many servers print a banner, which clients ignore.
    channel.onStray = (line) => /^\s*\{/.test(line) && fail(`sent broken JSON: ${quote(line, 200)}`);
    channel.listen((message) => {
      const issue = checkRpcMessage(message);
      if (!issue) {
        transport.onmessage?.(
          ("result" in message && "content" in Object(message.result) ? encodeBigIntegers(message) : message) as never,
        );
      } else if ("id" in message) fail(`sent ${truncate(toJson(message), 200)}, which is not JSON-RPC`);
    });
    const open = (mode: "legacy" | "auto"): Promise<void> =>
      (client = createClient(mode)).connect(
        transport = {
          start: () => Promise.resolve(),
          close: () => Promise.resolve(transport.onclose?.()),
          send: (message) => Promise.resolve(channel.send(decodeBigIntegers(message))),
        },
        NO_TIMEOUT,
      );
    try {
      // Some servers on the 2025 protocols exit if any message precedes the handshake.
      await open("legacy").catch((error) => error instanceof ProtocolError ? open("auto") : Promise.reject(error));
      return await fetchCatalog(client!, onDropped);
    } catch (error) {
      throw new Error(`the MCP server ${name} did not list what it has: ${getErrorMessage(error)}`);
    }
  }

  const timer = setTimeout(
    () => fail(`did not answer within ${timeoutSeconds} s: it must speak MCP on stdio`),
    timeoutSeconds * 1000,
  );
  const interrupt = (): unknown => fail("was interrupted");
  signal.addEventListener("abort", interrupt);
  try {
    catalog = await raceFailure(connect());
    connected.resolve();
    await raceFailure(lastRefresh);
    return {
      get catalog(): ServerCatalog {
        return catalog;
      },
      listeners,
      call: (name, args, context) => sendRequest("tools/call", { name, arguments: args }, context),
      read: (uri, context) => sendRequest("resources/read", { uri }, context),
      prompt: (name, args, context) => sendRequest("prompts/get", { name, arguments: args }, context),
      failed: failed.promise,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", interrupt);
  }
}
