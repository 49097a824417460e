import { type HookCodec, STUB_MARKER_PREFIX } from "../agents/hook/codec.ts";
import type { Channel } from "../agents/session/channel.ts";
import { readBodyBytes } from "../http/body_reader.ts";
import { splitUrl } from "../http/split_url.ts";
import { TimerGroup } from "../http/timer_group.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { mapStrings } from "../json/map_strings.ts";
import { toJson } from "../json/to_json.ts";
import type { Api, ResultReplacement } from "../llm/providers/api.ts";
import { findRoute } from "../llm/providers/routes.ts";
import { getContentBlocks, getContentText, type StubAction } from "../mocks/engine/stub.ts";
import { tryParseJson } from "../json/parse_json.ts";
import type { HttpHandler, HttpRequest } from "../platform/http_types.ts";
import { readHookProcesses } from "../shims/hook_recorder.ts";
import type { ShimPaths } from "../shims/scripts.ts";
import type { Trace } from "../trace/trace.ts";

const MARKER_PATTERN = new RegExp(String.raw`${STUB_MARKER_PREFIX}[\da-f-]{36}`, "g");
const REPORT_TIMEOUT_MS = 500;
/** The time allowed for the rest of the output that the agent has already written to arrive. */
const DRAIN_MS = 5;

interface DeferredStub {
  stub: StubAction;
  receipt: string;
  /** Set once the model has received it. */
  result?: ResultReplacement;
}

/**
 * Stubs for tools that run no command. The hook denies the call with a unique marker as the reason. In each later
 * request to the model, the stub replaces the result that contains the marker.
 */
export class DeferredStubs {
  readonly #stubsByMarker = new Map<string, DeferredStub>();
  readonly #timers = new TimerGroup();
  /** The agent's stdout, if it runs a session. */
  channel?: Channel;

  constructor(readonly trace: Trace, readonly hooks: HookCodec, readonly paths: ShimPaths) {}

  /** Returns the marker for one call. `receipt` enters the trace when the stub reaches the model. */
  defer(stub: StubAction, receipt: string): string {
    const marker = STUB_MARKER_PREFIX + crypto.randomUUID();
    this.#stubsByMarker.set(marker, { stub, receipt });
    return marker;
  }

  /** Wraps `model`, which may be scripted or real. */
  wrap(model: HttpHandler): HttpHandler {
    return {
      fetch: async (request, getAbortSignal) => {
        const route = this.#stubsByMarker.size > 0 && request.method === "POST" &&
          findRoute("POST", splitUrl(request.url)[0]);
        return await model.fetch(route ? await this.#rewriteRequest(request, route.api) : request, getAbortSignal);
      },
      close: () => [this.#timers, model].forEach((closable) => closable.close()),
    };
  }

  async #rewriteRequest(request: HttpRequest, api: Api): Promise<HttpRequest> {
    let bytes = await readBodyBytes(request);
    const text = new TextDecoder().decode(bytes);
    const markers = text.match(MARKER_PATTERN);
    const body = markers && tryParseJson(text);
    const parsedBody = isJsonObject(body) ? await this.#applyStubs(body, markers!, api) : undefined;
    if (parsedBody) bytes = new TextEncoder().encode(toJson(parsedBody));
    const headers = new Headers([...request.headers]);
    headers.set("content-length", String(bytes.length));
    return {
      method: "POST",
      url: request.url,
      headers,
      body: null,
      parsedBody,
      arrayBuffer: () => Promise.resolve(bytes.buffer),
    };
  }

  async #applyStubs(body: JsonObject, markers: readonly string[], api: Api): Promise<JsonObject> {
    const stubs = this.#stubsByMarker;
    for (const marker of new Set(markers)) {
      if (stubs.has(marker) && !stubs.get(marker)!.result) await this.#waitForReport(marker);
    }
    let delayMs = 0;
    api.replaceResults(body, (result) => {
      const marker = result.match(MARKER_PATTERN)?.find((marker) => stubs.has(marker));
      const deferred = stubs.get(marker!);
      if (!deferred || deferred.result) return deferred?.result;
      const blockReason = this.hooks.findCompetingBlock?.(
        marker!,
        result,
        this.#listMessages(),
        readHookProcesses(this.paths),
      );
      this.trace.append("stub_delivered", { receipt: deferred.receipt, blockReason });
      if (blockReason !== undefined) return deferred.result = { text: blockReason, images: [], failed: true };
      delayMs = Math.max(delayMs, deferred.stub.delayMs ?? 0);
      return deferred.result = createStubResult(deferred.stub, result);
    });
    if (delayMs > 0) await this.#timers.sleep(delayMs);
    // A request for a summary may quote results as plain text.
    return mapStrings(
      body,
      (text) => text.replace(MARKER_PATTERN, (marker) => stubs.get(marker)?.stub.output ?? marker),
    );
  }

  /** An agent reports a call's hooks before it sends the next request, but this process may read the request first. */
  async #waitForReport(marker: string): Promise<void> {
    if (!this.channel || !this.hooks.findCompetingBlock) return;
    const hasMarker = (message: JsonObject): boolean => JSON.stringify(message).includes(marker);
    if (!this.#listMessages().findLast(hasMarker)) await this.channel.waitAtMost(REPORT_TIMEOUT_MS, hasMarker);
    await this.#timers.sleep(DRAIN_MS);
  }

  #listMessages(): JsonObject[] {
    return this.trace.list("agent_message").map(({ message }) => message);
  }
}

/** Replaces all of the `original` result, except the reminders that an agent appends to any result. */
function createStubResult(stub: StubAction, original: string): ResultReplacement {
  const blocks = getContentBlocks(stub);
  return {
    text: getContentText(blocks) + (/\n+<system-reminder>[^]*$/.exec(original)?.[0] ?? ""),
    images: blocks.filter(({ type }) => type === "image").map(({ mimeType, data }) => ({
      mimeType: String(mimeType),
      data: String(data),
    })),
    failed: stub.exitCode !== 0,
  };
}
