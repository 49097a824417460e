import { createParser } from "eventsource-parser";
import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { parseJson } from "../../json/parse_json.ts";
import { formatMebibytes, LIMITS } from "../../util/limits.ts";
import type { Api } from "../providers/api.ts";
import { throwUnrecordable } from "../providers/wire.ts";
import type { Reply } from "../conversation/reply.ts";

/** Parses an upstream reply from the chunks of its body as they are relayed. */
export class ReplyReader {
  /** Whether the stream's final event has arrived. The client may disconnect after it. */
  ended = false;
  readonly #decoder = new TextDecoder();
  readonly #events: JsonObject[] = [];
  readonly #parser = createParser({ onEvent: ({ data }) => this.#addEvent(data) });
  #text = "";
  #size = 0;
  #isMalformed = false;

  constructor(readonly api: Api, readonly isEventStream: boolean) {}

  feed(chunk: Uint8Array): void {
    if ((this.#size += chunk.length) > LIMITS.bodyBytes) return;
    const text = this.#decoder.decode(chunk, { stream: true });
    if (this.isEventStream) this.#parser.feed(text);
    else this.#text += text;
  }

  /** Returns the reply, or `undefined` for a truncated, malformed or error body. May throw a `WireError`. */
  reply(): Reply | undefined {
    if (this.#size > LIMITS.bodyBytes) throwUnrecordable(`a reply of more than ${formatMebibytes(LIMITS.bodyBytes)}`);
    if (this.isEventStream) this.#parser.feed("\n\n");
    const parsed = this.isEventStream ? this.#events : this.#parse(this.#text);
    const body = this.#isMalformed
      ? undefined
      : Array.isArray(parsed)
      ? this.api.assemble(filterObjects(parsed))
      : parsed;
    return isJsonObject(body) ? this.api.read(body) : undefined;
  }

  #addEvent(data: string): void {
    const event = data === "[DONE]" ? { done: true } : data === "" ? undefined : this.#parse(data);
    if (isJsonObject(event)) this.#events.push(event);
    if (data === "[DONE]" || isJsonObject(event) && this.api.isFinalEvent?.(event)) this.ended = true;
  }

  #parse(text: string): unknown {
    try {
      return parseJson(text);
    } catch {
      this.#isMalformed = true;
    }
  }
}
