import { asString } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import { toJson } from "../../../json/to_json.ts";
import { fingerprint } from "../../conversation/fingerprint.ts";
import type { Reply } from "../../conversation/reply.ts";
import type { Envelope } from "../api.ts";
import { formatEventFrame, splitIntoChunks } from "../frames.ts";
import { toArgumentsObject } from "../wire.ts";

/** The prefix of this server's signatures. The rest is a digest of the thinking text, which detects changes. */
export const SIGNATURE_PREFIX = "understudy";

/** Returns this server's signature for a thinking block. */
export function signThinking(thinking: string): string {
  return SIGNATURE_PREFIX + fingerprint(new TextEncoder().encode(thinking));
}

/** Renders a reply as one message. */
export function renderMessage(reply: Reply, envelope: Envelope): JsonObject {
  return {
    ...renderHeader(envelope),
    content: renderBlocks(reply),
    ...renderStopFields(reply),
    usage: renderFullUsage(reply),
  };
}

/** Renders a reply as SSE frames. */
export function streamMessage(reply: Reply, envelope: Envelope): string[] {
  const emptyStopFields = { stop_reason: null, stop_sequence: null, stop_details: null, container: null };
  const start = {
    ...renderHeader(envelope),
    content: [],
    ...emptyStopFields,
    usage: { ...renderFullUsage(reply), output_tokens: 0 },
  };
  return [
    formatEventFrame("message_start", { message: start }),
    ...renderBlocks(reply).flatMap((block, index) => {
      const [empty, deltas] = splitBlock(block);
      return [
        formatEventFrame("content_block_start", { index, content_block: { ...block, ...empty } }),
        ...deltas.map((delta) => formatEventFrame("content_block_delta", { index, delta })),
        formatEventFrame("content_block_stop", { index }),
      ];
    }),
    formatEventFrame("message_delta", { delta: renderStopFields(reply), usage: renderDeltaUsage(reply) }),
    formatEventFrame("message_stop", {}),
  ];
}

function renderHeader({ id, model }: Envelope): JsonObject {
  return { id: `msg_${id}`, type: "message", role: "assistant", model, diagnostics: null };
}

/**
 * Sends `citations: []`, since some clients reject null and others require the key. Omits empty text, which Anthropic
 * would refuse in the next request.
 */
function renderBlocks({ reasoning, content, calls, native }: Reply): JsonObject[] {
  return native ? filterObjects(native.content) : [
    ...reasoning === undefined ? [] : [{ type: "thinking", thinking: reasoning, signature: signThinking(reasoning) }],
    ...content ? [{ type: "text", text: content, citations: [] }] : [],
    ...calls.map((call) => ({
      type: "tool_use",
      id: call.id,
      name: call.name,
      input: toArgumentsObject(call),
      caller: { type: "direct" },
    })),
  ];
}

/** Returns the emptied fields for `content_block_start`, and the deltas that fill them. */
function splitBlock(block: JsonObject): [JsonObject, JsonObject[]] {
  const deltas = (type: string, key: string, text: unknown): JsonObject[] =>
    splitIntoChunks(asString(text)).map((chunk) => ({ type, [key]: chunk }));
  if (block.type === "text") {
    const citationDeltas = filterObjects(block.citations).map((citation) => ({ type: "citations_delta", citation }));
    return [{ text: "", citations: block.citations ? [] : undefined }, [
      ...citationDeltas,
      ...deltas("text_delta", "text", block.text),
    ]];
  }
  if (block.input !== undefined) {
    return [{ input: {} }, deltas("input_json_delta", "partial_json", asString(block.input) ?? toJson(block.input))];
  }
  if (block.type !== "thinking") return [{}, []];
  const signatureDelta = { type: "signature_delta", signature: block.signature };
  return [{ thinking: "", signature: "" }, [...deltas("thinking_delta", "thinking", block.thinking), signatureDelta]];
}

function renderStopFields({ finish, calls, stopSequence, native: { content: _, ...native } = {} }: Reply): JsonObject {
  const stopReasons = { stop: "end_turn", length: "max_tokens", content_filter: "refusal" };
  return {
    stop_reason: stopSequence
      ? "stop_sequence"
      : finish
      ? stopReasons[finish]
      : calls.length > 0
      ? "tool_use"
      : "end_turn",
    stop_sequence: stopSequence ?? null,
    stop_details: finish === "content_filter" ? { type: "refusal", category: null, explanation: null } : null,
    container: null,
    ...native,
  };
}

function renderDeltaUsage({ usage }: Reply): JsonObject {
  const { cached_tokens = 0, cache_write_tokens = 0, reasoning_tokens } = usage;
  return {
    input_tokens: Math.max(0, usage.prompt_tokens - cached_tokens - cache_write_tokens),
    output_tokens: usage.completion_tokens,
    cache_creation_input_tokens: cache_write_tokens,
    cache_read_input_tokens: cached_tokens,
    output_tokens_details: reasoning_tokens ? { thinking_tokens: reasoning_tokens } : null,
    server_tool_use: null,
  };
}

function renderFullUsage(reply: Reply): JsonObject {
  return {
    ...renderDeltaUsage(reply),
    cache_creation: null,
    inference_geo: null,
    service_tier: "standard",
    speed: null,
  };
}
