import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import type { Channel } from "./channel.ts";

/** Calls one of the agent's methods. Throws the agent's error. */
export type RpcClient = (method: string, params: object) => Promise<JsonObject>;

/** A JSON-RPC peer. `handleRequest` answers the agent's requests, and returns `undefined` for an unsupported method. */
export function createRpcClient(
  channel: Channel,
  handleRequest: (method: string, params: JsonObject) => object | undefined,
): RpcClient {
  channel.listen(({ id, method, params }) => {
    if (id === undefined || typeof method !== "string") return;
    const result = handleRequest(method, isJsonObject(params) ? params : {});
    channel.send({
      jsonrpc: "2.0",
      id,
      ...result ? { result } : { error: { code: -32601, message: "Not supported" } },
    });
  });
  let lastId = 0;
  return async (method, params) => {
    const id = ++lastId;
    channel.send({ jsonrpc: "2.0", id, method, params });
    const { result, error } = await channel.waitFor((message) => message.id === id && message.method === undefined);
    if (!isJsonObject(error)) return isJsonObject(result) ? result : {};
    throw new Error(`${error.message}${error.data ? ` ${JSON.stringify(error.data)}` : ""}`);
  };
}

/** The `params` of each of `messages` that has `method`. */
export function listNotifications<T = JsonObject>(messages: readonly JsonObject[], method: string): T[] {
  return messages.flatMap((message) =>
    message.method === method && isJsonObject(message.params) ? message.params as T : []
  );
}
