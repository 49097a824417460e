import type { JsonObject } from "../../json/json_object.ts";
import { parseJson } from "../../json/parse_json.ts";
import { formatMebibytes, LIMITS } from "../../util/limits.ts";
import { LineSplitter } from "../../util/lines.ts";
import { getErrorMessage } from "../../util/text.ts";
import type { Backend } from "../backend.ts";
import { decodeBigIntegersInText, encodeBigIntegers } from "../big_integers.ts";
import { type Server, serveStdio, type Transport } from "../sdk_server.ts";
import {
  checkRpcMessage,
  createRpcError,
  createSdkServer,
  getListChangedMethod,
  INVALID_REQUEST,
  PARSE_ERROR,
} from "./protocol.ts";

/** The streams of a server on stdio. */
export interface Stdio {
  input: AsyncIterable<Uint8Array>;
  /** Writes one line. */
  print(line: string): void;
  /** Called for each invalid line. */
  onProblem(problem: string): void;
  /** Called with the method of each request. */
  onRequest?(method: string): void;
}

/** Serves until `input` ends and every request has a response. The SDK's transport would ignore invalid lines. */
export async function serveOverStdio(backend: Backend, { input, print, onProblem, onRequest }: Stdio): Promise<void> {
  const pendingRequests = new Map<unknown, ReturnType<typeof Promise.withResolvers<void>>>();
  const settle = (id: unknown): void => {
    pendingRequests.get(id)?.resolve();
    pendingRequests.delete(id);
  };
  const transport: Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(transport.onclose?.()),
    send(message) {
      print(decodeBigIntegersInText(JSON.stringify(message)));
      if (!("method" in message)) settle(message.id);
      return Promise.resolve();
    },
  };
  const sendError = (code: number, problem: string, id?: unknown): void => {
    onProblem(problem);
    print(JSON.stringify(createRpcError(code, problem, typeof id === "string" || typeof id === "number" ? id : null)));
  };
  let server: Server | undefined;
  // Sending fails only if the connection has closed.
  backend.listeners?.add((kind) => void server?.notification({ method: getListChangedMethod(kind) }).catch(() => {}));
  const handle = serveStdio(() => server = createSdkServer(backend), { transport });
  const receiveLine = (line: string): void => {
    if (line.trim() === "") return;
    let message: JsonObject;
    try {
      message = parseJson(line) as JsonObject;
    } catch (error) {
      return sendError(PARSE_ERROR, `cannot read the message: ${getErrorMessage(error)}`);
    }
    const issue = checkRpcMessage(message);
    if (issue) return sendError(INVALID_REQUEST, issue, message?.id);
    const { id, method, params } = message;
    if (method === "notifications/cancelled") settle((params as JsonObject | undefined)?.requestId);
    else if (method && id !== undefined && method !== "subscriptions/listen") {
      onRequest?.(method as string);
      pendingRequests.set(id, Promise.withResolvers());
    }
    transport.onmessage?.(encodeBigIntegers(message) as never);
  };
  const tooLarge = `cannot read the message: it is larger than the limit of ${formatMebibytes(LIMITS.bodyBytes)}`;
  const splitter = new LineSplitter(LIMITS.bodyBytes, () => sendError(PARSE_ERROR, tooLarge));
  const decoder = new TextDecoder();
  // The await lets the SDK run its pending microtasks before it receives the next message.
  for await (const chunk of input) {
    for (const line of splitter.push(decoder.decode(chunk, { stream: true }))) await receiveLine(line);
  }
  splitter.flush().forEach(receiveLine);
  await Promise.all(Array.from(pendingRequests.values(), ({ promise }) => promise));
  await handle.close();
}
