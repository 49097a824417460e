import type { JsonObject } from "../../../json/json_object.ts";
import { toJson } from "../../../json/to_json.ts";
import type { Reply } from "../../conversation/reply.ts";
import type { Envelope } from "../api.ts";
import { formatDataFrame, splitIntoChunks } from "../frames.ts";
import { toArgumentsObject } from "../wire.ts";
import { requiresThoughtSignature } from "./proto_json.ts";

/** "understudy", as base64. */
const SIGNATURE = "dW5kZXJzdHVkeQ==";

/** Renders a reply as one response. */
export function renderContent(reply: Reply, envelope: Envelope): JsonObject {
  return renderChunk(renderParts(reply, envelope, (text) => text === undefined ? [] : [text]), envelope, reply);
}

/** Renders a reply as SSE frames, or as the items of a JSON array. */
export function streamContent(reply: Reply, envelope: Envelope): string[] {
  const parts = reply.native ? [] : renderParts(reply, envelope, splitIntoChunks);
  // Parallel calls share the last chunk, since some clients act on one chunk's calls alone.
  const last = parts.splice(-Math.max(1, reply.calls.length));
  const chunks = [...parts.map((part) => renderChunk([part], envelope)), renderChunk(last, envelope, reply)];
  if (envelope.delivery !== "array") return chunks.map(formatDataFrame);
  return chunks.map((chunk, i) => (i === 0 ? "[" : ",\n") + toJson(chunk) + (i === chunks.length - 1 ? "]" : ""));
}

function renderParts(
  { reasoning, content, calls }: Reply,
  { model }: Envelope,
  split: (text?: string) => string[],
): JsonObject[] {
  const parts = [
    ...split(reasoning).map((text) => ({ text, thought: true })),
    ...split(content).map((text) => ({ text })),
    ...calls.map((call, i) => ({
      functionCall: { id: call.id, name: call.name, args: toArgumentsObject(call) },
      thoughtSignature: i === 0 && requiresThoughtSignature(model) ? SIGNATURE : undefined,
    })),
  ];
  return parts.length > 0 ? parts : [{ text: "" }];
}

/** Renders one response or chunk. `last` is given only for the final one, which has the finish reason and usage. */
function renderChunk(parts: JsonObject[], { id, model, choices = 1 }: Envelope, last?: Reply): JsonObject {
  const finishReasons = { stop: "STOP", length: "MAX_TOKENS", content_filter: "SAFETY" };
  const finishReason = last && finishReasons[last.finish ?? "stop"];
  const { prompt_tokens = 0, completion_tokens = 0, cached_tokens, reasoning_tokens } = last?.usage ?? {};
  return {
    ...last?.native ??
      {
        candidates: Array.from(
          { length: choices },
          (_, index) => ({ content: { role: "model", parts }, finishReason, index }),
        ),
      },
    usageMetadata: last && {
      promptTokenCount: prompt_tokens,
      candidatesTokenCount: Math.max(0, completion_tokens - (reasoning_tokens ?? 0)),
      totalTokenCount: prompt_tokens + completion_tokens,
      cachedContentTokenCount: cached_tokens,
      thoughtsTokenCount: reasoning_tokens,
    },
    modelVersion: model,
    responseId: id,
  };
}
