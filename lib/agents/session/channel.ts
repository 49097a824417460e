import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { LineSplitter } from "../../util/lines.ts";

/** A process's stdin and stdout, as lines of JSON. */
export class Channel {
  readonly #listeners = new Set<(message: JsonObject) => void>();
  readonly #lines = new LineSplitter();
  /** Receives each line that is not a JSON object. */
  onStray?: (line: string) => void;

  constructor(readonly write: (text: string) => void) {}

  send(message: JsonObject): void {
    this.write(`${toJson(message)}\n`);
  }

  /** Consumes the next chunk of stdout. */
  receive(chunk: string): void {
    for (const line of this.#lines.push(chunk)) {
      const message = tryParseJson(line);
      if (!isJsonObject(message)) this.onStray?.(line);
      else for (const listener of this.#listeners) listener(message);
    }
  }

  listen(listener: (message: JsonObject) => void): void {
    this.#listeners.add(listener);
  }

  /** Resolves with the next message that satisfies `predicate`. It never settles if the process exits first. */
  waitFor(predicate: (message: JsonObject) => unknown): Promise<JsonObject> {
    return new Promise((resolve) => {
      const listener = (message: JsonObject): void => {
        if (!predicate(message)) return;
        this.#listeners.delete(listener);
        resolve(message);
      };
      this.listen(listener);
    });
  }

  /** Resolves at the next message that satisfies `predicate`, or after `timeoutMs`. */
  async waitAtMost(timeoutMs: number, predicate: (message: JsonObject) => unknown): Promise<void> {
    const timeout = Promise.withResolvers<void>();
    const timer = setTimeout(timeout.resolve, timeoutMs);
    await Promise.race([timeout.promise, this.waitFor(predicate)]);
    clearTimeout(timer);
  }
}

/** The lines of `output` that are JSON objects. */
export function parseMessages(output: string): JsonObject[] {
  return output.split("\n").map(tryParseJson).filter(isJsonObject);
}
