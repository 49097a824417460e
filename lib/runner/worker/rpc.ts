import { getExactNumber, setExactNumber } from "../../json/exact_numbers.ts";
import { getErrorMessage } from "../../util/text.ts";

/** Asynchronous functions by name. Their arguments and results are JSON data, with exact numbers and bytes. */
// deno-lint-ignore no-explicit-any
type Methods = Record<string, (...args: any[]) => unknown>;

type Message = { id: number; method: string; args: unknown[] } | { id: number; result?: unknown; error?: string };

/** Starts a string that encodes another type. The next character says which. */
const TYPE_TAG = "\0";

/** One end of the pipe between a worker and its parent. Each message is a line of JSON. */
export class RpcPeer<Remote extends Methods> {
  readonly #pendingCalls = new Map<number, PromiseWithResolvers<unknown>>();
  #nextId = 0;
  #closeReason?: Error;

  constructor(readonly write: (line: string) => void, readonly methods: Methods) {}

  /** Calls `method` on the other end. Rejects with its error's message, or with the reason given to `close`. */
  call<Name extends keyof Remote & string>(
    method: Name,
    ...args: Parameters<Remote[Name]>
  ): Promise<Awaited<ReturnType<Remote[Name]>>> {
    if (this.#closeReason) return Promise.reject(this.#closeReason);
    const id = this.#nextId++;
    this.#send({ id, method, args });
    this.#pendingCalls.set(id, Promise.withResolvers());
    return this.#pendingCalls.get(id)!.promise as Promise<Awaited<ReturnType<Remote[Name]>>>;
  }

  /** Handles the messages in `input` until it ends. */
  async receive(input: AsyncIterable<Uint8Array>): Promise<void> {
    const decoder = new TextDecoder();
    let partialLine = "";
    for await (const chunk of input) {
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop()!;
      for (const line of lines) this.#handle(JSON.parse(line, line.includes('"\\u0000') ? decodeValue : undefined));
    }
  }

  /** Rejects every pending and later call with `reason`. */
  close(reason: Error): void {
    this.#closeReason = reason;
    for (const { reject } of this.#pendingCalls.values()) reject(reason);
  }

  async #handle(message: Message): Promise<void> {
    const { id } = message;
    if ("method" in message) {
      try {
        this.#send({ id, result: await this.methods[message.method](...message.args) });
      } catch (error) {
        this.#send({ id, error: getErrorMessage(error) });
      }
      return;
    }
    const { resolve, reject } = this.#pendingCalls.get(id)!;
    this.#pendingCalls.delete(id);
    if (message.error === undefined) resolve(message.result);
    else reject(new Error(message.error));
  }

  #send(message: Message): void {
    this.write(`${JSON.stringify(message, encodeValue)}\n`);
  }
}

function encodeValue(this: object, key: string, value: unknown): unknown {
  if (value instanceof Uint8Array) return `${TYPE_TAG}b${value.toBase64()}`;
  if (typeof value === "string") return value.startsWith(TYPE_TAG) ? `${TYPE_TAG}s${value}` : value;
  if (typeof value !== "number") return value;
  const text = getExactNumber(this, key) ?? (Number.isFinite(value) ? undefined : String(value));
  return text === undefined ? value : `${TYPE_TAG}n${text}`;
}

function decodeValue(this: object, key: string, value: unknown): unknown {
  if (typeof value !== "string" || !value.startsWith(TYPE_TAG)) return value;
  const [type, text] = [value[1], value.slice(2)];
  if (type !== "n") return type === "b" ? Uint8Array.fromBase64(text) : text;
  setExactNumber(this, key, text);
  return Number(text);
}
