import config from "../../../deno.json" with { type: "json" };
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { type Backend, type ListKind, McpRequestError, type RequestContext } from "../backend.ts";
import { decodeBigIntegers, encodeBigIntegers } from "../big_integers.ts";
import { isSpecType, ProtocolError, ResourceNotFoundError, Server, type ServerContext } from "../sdk_server.ts";

/** JSON-RPC's codes. */
export const [PARSE_ERROR, INVALID_REQUEST, INVALID_PARAMS, INTERNAL_ERROR] = [-32700, -32600, -32602, -32603];

/** Understudy's `serverInfo` and `clientInfo`. */
export const IDENTITY = { name: "understudy", version: config.version };

/** Creates a JSON-RPC error response. */
export function createRpcError(code: number, problem: string, id: unknown = null): JsonObject {
  return { jsonrpc: "2.0", id, error: { code, message: `understudy: ${problem}` } };
}

/** Describes why `message` is not valid JSON-RPC, or returns `undefined`. */
export function checkRpcMessage(message: unknown): string | undefined {
  if (isSpecType.JSONRPCMessage(message)) return undefined;
  const { jsonrpc, id, method, params } = isJsonObject(message) ? message : {} as JsonObject;
  const reason = !isJsonObject(message)
    ? "it is not an object"
    : jsonrpc !== "2.0"
    ? 'it needs "jsonrpc": "2.0"'
    : typeof method !== "string"
    ? 'it needs a "method"'
    : id !== undefined && typeof id !== "string" && !Number.isInteger(id)
    ? 'its "id" must be a string or a whole number'
    : params !== undefined && !isJsonObject(params)
    ? 'its "params" must be an object'
    : "it has a field that MCP does not";
  return `the message is not JSON-RPC: ${reason}`;
}

/** The method of the notification that the list `kind` has changed. */
export function getListChangedMethod(kind: ListKind): string {
  return `notifications/${kind}/list_changed`;
}

/** Creates an SDK server that responds from `backend`, in any protocol version. `signal` cancels all its requests. */
export function createSdkServer(backend: Backend, signal?: AbortSignal): Server {
  const { instructions, icons, changingLists, tools, resources, prompts } = backend.catalog;
  const getCapability = (kind: ListKind): JsonObject => changingLists?.includes(kind) ? { listChanged: true } : {};
  // A subscription to a resource is accepted, and gets no notifications.
  const capabilities = {
    ...tools && { tools: getCapability("tools") },
    ...resources && { resources: { subscribe: true, ...getCapability("resources") } },
    ...prompts && { prompts: getCapability("prompts") },
  };
  const server = new Server({ ...IDENTITY, ...icons && { icons } }, { capabilities, instructions });
  // The SDK checks each request and each result against MCP's schema.
  const setHandler = server.setRequestHandler.bind(server) as <Params>(
    method: string,
    handler: (request: { params: Params }, context: ServerContext) => unknown,
  ) => void;
  const toRequestContext = ({ mcpReq }: ServerContext): RequestContext => {
    const { progressToken, ...meta } = decodeBigIntegers(mcpReq._meta ?? {});
    return {
      signal: signal ? AbortSignal.any([signal, mcpReq.signal]) : mcpReq.signal,
      meta: Object.keys(meta).length > 0 ? meta : undefined,
      // Sending fails only if the client has disconnected.
      onProgress: progressToken === undefined ? undefined : (progress) =>
        void mcpReq.notify({
          method: "notifications/progress",
          params: { ...progress, progressToken: mcpReq._meta!.progressToken! },
        }).catch(() => {}),
    };
  };
  if (tools) {
    setHandler("tools/list", () => ({ tools: backend.catalog.tools }));
    setHandler<{ name: string; arguments?: JsonObject }>(
      "tools/call",
      ({ params }, context) =>
        backend.call(params.name, decodeBigIntegers(params.arguments ?? {}), toRequestContext(context)).then(
          encodeBigIntegers,
          throwProtocolError,
        ),
    );
  }
  if (resources) {
    setHandler("resources/list", () => ({ resources: backend.catalog.resources }));
    setHandler("resources/templates/list", () => ({ resourceTemplates: backend.catalog.resourceTemplates ?? [] }));
    setHandler<{ uri: string }>(
      "resources/read",
      ({ params: { uri } }, context) =>
        backend.read(uri, toRequestContext(context)).catch((error) => throwProtocolError(error, uri)),
    );
    for (const method of ["resources/subscribe", "resources/unsubscribe"]) setHandler(method, () => ({}));
  }
  if (prompts) {
    setHandler("prompts/list", () => ({ prompts: backend.catalog.prompts }));
    setHandler<{ name: string; arguments?: Record<string, string> }>(
      "prompts/get",
      ({ params }, context) =>
        backend.prompt(params.name, params.arguments ?? {}, toRequestContext(context)).catch(throwProtocolError),
    );
  }
  return server;
}

function throwProtocolError(error: unknown, uri?: string): never {
  if (!(error instanceof McpRequestError)) throw error;
  const message = `understudy: ${error.message}`;
  throw uri === undefined ? new ProtocolError(INVALID_PARAMS, message) : new ResourceNotFoundError(uri, message);
}
