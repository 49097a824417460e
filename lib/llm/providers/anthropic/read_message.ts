import { asObject, asString, tryParseObject } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import { toJson } from "../../../json/to_json.ts";
import type { Reply } from "../../conversation/reply.ts";
import { appendText, attachNativeBody, isNonEmpty, parseCallHeader, parseUsage, throwInvalidField } from "../wire.ts";

const FINISH_REASONS: Record<string, Reply["finish"]> = { refusal: "content_filter", max_tokens: "length" };
const PORTABLE_STOP_REASONS = ["end_turn", "tool_use", "stop_sequence", "max_tokens", "refusal"];

/** Parses an upstream message. */
export function readMessage(body: JsonObject): Reply | undefined {
  if (body.type === "error") return undefined;
  const { content, stop_reason, stop_sequence, stop_details, container } = body;
  if (!Array.isArray(content)) throwInvalidField("content", content, "an array");
  const usage = asObject(body.usage);
  const { cache_read_input_tokens: cached_tokens, cache_creation_input_tokens: cache_write_tokens } = usage;
  const reply: Reply = {
    calls: [],
    finish: FINISH_REASONS[asString(stop_reason)!],
    stopSequence: asString(stop_sequence),
    usage: parseUsage([usage.input_tokens, cache_write_tokens, cached_tokens], [usage.output_tokens], {
      cached_tokens,
      cache_write_tokens,
      reasoning_tokens: asObject(usage.output_tokens_details).thinking_tokens,
    }),
  };
  const nativeFeatures: unknown[] = stop_reason == null || PORTABLE_STOP_REASONS.includes(asString(stop_reason)!)
    ? []
    : [stop_reason];
  if (container) nativeFeatures.push("a container");
  for (const block of filterObjects(content)) {
    if (isNonEmpty(block.citations)) nativeFeatures.push("citations");
    if (block.type === "text") appendText(reply, "content", block.text);
    else if (block.type === "thinking") appendText(reply, "reasoning", block.thinking);
    else if (block.type !== "tool_use") nativeFeatures.push(block.type);
    else {
      if (typeof block.input === "string") nativeFeatures.push("a call that is cut short");
      reply.calls.push({
        ...parseCallHeader(block.id, block.name),
        arguments: asString(block.input) ?? toJson(block.input ?? {}),
      });
    }
  }
  return attachNativeBody(reply, nativeFeatures, { content, stop_reason, stop_sequence, stop_details, container });
}

/** Assembles upstream events into one message. */
export function assembleMessage(events: JsonObject[]): JsonObject | undefined {
  const blocks = new Map<unknown, JsonObject>();
  let message: JsonObject = {};
  for (const event of events) {
    const { type: _, citation, ...delta } = asObject(event.delta);
    if (event.type === "error") return event;
    if (event.type === "message_stop") {
      const completedBlocks = Array.from(
        blocks.values(),
        ({ partial_json: text, ...block }) =>
          typeof text === "string" ? { ...block, input: tryParseObject(text) ?? text } : block,
      );
      return { ...message, content: [...filterObjects(message.content), ...completedBlocks] };
    }
    if (event.type === "message_start") message = asObject(event.message);
    if (event.type === "content_block_start") blocks.set(event.index, { ...asObject(event.content_block) });
    if (event.type === "content_block_delta") {
      const block = blocks.get(event.index) ?? throwInvalidField("a delta's index", event.index, "that of a block");
      for (const key in delta) appendText(block, key, delta[key]);
      if (citation) block.citations = [...filterObjects(block.citations), citation];
    }
    if (event.type === "message_delta") {
      const counts = Object.entries(asObject(event.usage)).filter(([, tokens]) => tokens !== null);
      message = { ...message, ...delta, usage: { ...asObject(message.usage), ...Object.fromEntries(counts) } };
    }
  }
}
