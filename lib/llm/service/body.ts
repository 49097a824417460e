import type { RequestBody } from "../../http/body_reader.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { assertDepth, assertWidth } from "../../json/json_limits.ts";
import { REDACTED } from "../../util/redacted.ts";
import { SECRET_BODY_FIELDS } from "../../util/secret_names.ts";
import { getErrorMessage } from "../../util/text.ts";
import { throwInvalidField, WireError } from "../providers/wire.ts";
import { asObject } from "../../json/coerce.ts";

const decoder = new TextDecoder();

/** A request's body, as bytes, as text and as JSON. */
export class Body {
  readonly text: string;
  readonly #value: unknown;
  readonly #fault?: string;

  readonly bytes: RequestBody["bytes"];
  /** The status and the reason, if the body was not read. */
  readonly rejection: RequestBody["rejection"];
  readonly #onRelease: RequestBody["release"];

  constructor({ bytes, rejection, release }: RequestBody, parsed?: unknown) {
    [this.bytes, this.rejection, this.#onRelease] = [bytes, rejection, release];
    this.text = decoder.decode(bytes);
    try {
      assertWidth(this.text);
      this.#value = parsed ?? JSON.parse(this.text);
      assertDepth(this.#value);
    } catch (error) {
      // The parser's own message may quote the body, and so a credential in it.
      this.#fault = error instanceof RangeError
        ? `cannot read the request body: ${error.message}`
        : `the request body is not valid JSON${/ at position \d+/.exec(getErrorMessage(error))?.[0] ?? ""}`;
    }
  }

  /** The body as an object. Throws a `WireError` if it is not one. */
  json(): JsonObject {
    if (this.#fault) throw new WireError(this.#fault);
    return isJsonObject(this.#value)
      ? this.#value
      : throwInvalidField("the request body", this.#value, "a JSON object");
  }

  /** The bytes to keep: those sent, less `known` secrets and the credentials that these APIs take in a body. */
  withoutCredentials(known?: ReadonlySet<string>): Uint8Array {
    const bytes = this.#withoutSecretFields();
    const found = known && [...known].filter((secret) => this.text.includes(secret));
    if (!found?.length) return bytes;
    return new TextEncoder().encode(
      found.reduce((text, secret) => text.replaceAll(secret, REDACTED), decoder.decode(bytes)),
    );
  }

  /** Gives up its turn, and frees the bytes of a large body at once. Under load, the garbage collector lets hundreds pile up. */
  release(): void {
    if (this.bytes.length > 32 * 1024) this.bytes.buffer.transfer?.(0);
    this.#onRelease?.();
  }

  #withoutSecretFields(): Uint8Array {
    const body = this.#value;
    if (!isJsonObject(body) || !(body.tools || body.mcp_servers || body.data_sources || body.api_key)) {
      return this.bytes;
    }
    const holders = [
      body,
      ...filterObjects(body.mcp_servers),
      ...filterObjects(body.tools).flatMap((tool) =>
        tool.mcpServers
          ? filterObjects(tool.mcpServers).map((server) => asObject(server.streamableHttpTransport))
          : [tool]
      ),
      ...filterObjects(body.data_sources).map((source) => asObject(source.parameters)),
    ];
    let found = false;
    for (const holder of holders) {
      for (const key of SECRET_BODY_FIELDS) if (holder[key] != null) [holder[key], found] = [REDACTED, true];
    }
    if (!found) return this.bytes;
    try {
      assertDepth(body);
      return new TextEncoder().encode(JSON.stringify(body));
    } catch {
      return new Uint8Array();
    }
  }
}
