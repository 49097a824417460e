import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import type { Reply } from "../../conversation/reply.ts";
import {
  appendText,
  attachNativeBody,
  extractText,
  isNonEmpty,
  parseCallHeader,
  parseString,
  parseUsage,
  throwInvalidField,
} from "../wire.ts";

/** Parses an upstream response. */
export function readResponse(body: JsonObject): Reply | undefined {
  const { status, output, incomplete_details } = body;
  if (body.error || status === "failed") return undefined;
  if (!Array.isArray(output)) throwInvalidField("output", output, "an array");
  const usage = asObject(body.usage);
  const { cached_tokens, cache_write_tokens } = asObject(usage.input_tokens_details);
  const { reasoning_tokens } = asObject(usage.output_tokens_details);
  const { reason } = asObject(incomplete_details);
  const reply: Reply = {
    calls: [],
    responseId: asString(body.id),
    finish: status !== "incomplete" ? undefined : reason === "content_filter" ? reason : "length",
    usage: parseUsage([usage.input_tokens], [usage.output_tokens], {
      cached_tokens,
      cache_write_tokens,
      reasoning_tokens,
    }),
  };
  const nativeFeatures = filterObjects(output).flatMap((item) => readItem(item, reply));
  if (status === "queued" || status === "in_progress") nativeFeatures.push("a background response");
  return attachNativeBody(reply, nativeFeatures, { status, incomplete_details, output });
}

/** Whether an event is the last of its stream. */
export function isFinalResponseEvent({ type }: JsonObject): boolean {
  return /^(error|response\.(completed|incomplete|failed))$/.test(asString(type) ?? "");
}

/** Assembles upstream events into one response. */
export function assembleResponse(events: JsonObject[]): JsonObject | undefined {
  const last = events.findLast(isFinalResponseEvent);
  if (!last) return undefined;
  if (last.type === "error") return { error: last };
  // Some servers send each item once and leave the final list empty.
  const items = events.filter(({ type }) => type === "response.output_item.done").map(({ item }) => item);
  const response = asObject(last.response);
  const status = (last.type as string).slice("response.".length);
  return { ...response, status, output: filterObjects(response.output).length > 0 ? response.output : items };
}

/** Adds an output item to `reply`. Returns the item's features that require `native`. */
function readItem(item: JsonObject, reply: Reply): unknown[] {
  if (item.type === "message") {
    const nativeFeatures = reply.content === undefined ? [] : ["several messages"];
    [reply.content, reply.phase] = [(reply.content ?? "") + extractText(item.content), asString(item.phase)];
    return filterObjects(item.content).flatMap((part): unknown[] =>
      part.type === "output_text" ? ["annotations", "logprobs"].filter((key) => isNonEmpty(part[key])) : [part.type]
    ).concat(nativeFeatures);
  }
  if (item.type === "reasoning") {
    for (const { text } of [...filterObjects(item.summary), ...filterObjects(item.content)]) {
      appendText(reply, "reasoning", reply.reasoning && text ? `\n\n${asString(text)}` : text);
    }
  } else if (item.type === "function_call" || item.type === "custom_tool_call") {
    reply.calls.push({
      ...parseCallHeader(item.call_id, item.name),
      namespace: asString(item.namespace),
      arguments: parseString(item.arguments ?? item.input, "a tool call's arguments"),
      freeform: item.type === "custom_tool_call",
    });
  } else return [item.type];
  return [];
}
