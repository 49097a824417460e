// A fast path for ordinary `tools/call` requests. The SDK creates a server and a stream for each HTTP request, which
// costs ten times as much as the call.
import type { HttpRequest } from "../../platform/http_types.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { getErrorMessage } from "../../util/text.ts";
import { type Backend, McpRequestError } from "../backend.ts";
import { type ProtocolError, SUPPORTED_PROTOCOL_VERSIONS } from "../sdk_server.ts";
import { createRpcError, INTERNAL_ERROR, INVALID_PARAMS } from "./protocol.ts";

/** A `tools/call` request in a 2025 protocol version. */
export interface PlainCall {
  id: string | number;
  params: { name: string; arguments?: JsonObject };
}

/** Whether `message` is a `PlainCall` that the SDK would accept. */
export function isPlainCall(message: unknown, { headers }: HttpRequest): message is PlainCall {
  if (!isJsonObject(message) || message.method !== "tools/call" || !isJsonObject(message.params)) return false;
  const { jsonrpc, id, params: { name, arguments: args = {}, _meta = {} } } = message;
  const [version, accepted] = [headers.get("mcp-protocol-version"), headers.get("accept") ?? ""];
  return jsonrpc === "2.0" && (typeof id === "string" || Number.isInteger(id)) && Object.keys(message).length === 4 &&
    typeof name === "string" && isJsonObject(args) && isJsonObject(_meta) &&
    !("io.modelcontextprotocol/protocolVersion" in _meta) &&
    (version === null || version < "2026" && SUPPORTED_PROTOCOL_VERSIONS.includes(version)) &&
    headers.get("content-type") === "application/json" &&
    accepted.includes("application/json") && accepted.includes("text/event-stream");
}

/** Runs the call and returns its JSON-RPC response. */
export async function handlePlainCall(backend: Backend, { id, params }: PlainCall): Promise<JsonObject> {
  try {
    return { jsonrpc: "2.0", id, result: await backend.call(params.name, params.arguments ?? {}) };
  } catch (error) {
    if (error instanceof McpRequestError) return createRpcError(INVALID_PARAMS, error.message, id);
    const { code = INTERNAL_ERROR, data } = error as Partial<ProtocolError>;
    return { jsonrpc: "2.0", id, error: { code, message: getErrorMessage(error), data } };
  }
}
