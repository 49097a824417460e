import type { JsonObject } from "../json/json_object.ts";
import { mapStrings } from "../json/map_strings.ts";

/** One field of a request's body: the index of its part, or the indices of a list's items. */
export type BodyField = [key: string, parts: number | number[]];

/** The bodies of a run's requests. Each repeats most of the previous one, so each message or tool is stored once. */
export class RequestBodies {
  /** Redacted JSON. */
  readonly parts: string[] = [];
  /** A request whose body could not be read has no fields. */
  readonly requests: BodyField[][] = [];
  readonly #indexByJson = new Map<string, number>();

  constructor(readonly redact: (text: string) => string) {}

  add(body: JsonObject = {}): void {
    this.requests.push(
      Object.entries(body).map((
        [key, value],
      ) => [this.redact(key), Array.isArray(value) ? value.map(this.#intern) : this.#intern(value)]),
    );
  }

  readonly #intern = (value: unknown): number => {
    const json = JSON.stringify(value);
    if (!this.#indexByJson.has(json)) {
      this.#indexByJson.set(json, this.parts.push(JSON.stringify(mapStrings(value, this.redact, this.redact))) - 1);
    }
    return this.#indexByJson.get(json)!;
  };
}
