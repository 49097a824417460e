import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import type { Reply, ReplyCall } from "../../conversation/reply.ts";
import { CREATED, type Envelope } from "../api.ts";
import { formatDataFrame, splitIntoChunks } from "../frames.ts";

/** Renders a reply as one completion. */
export function renderCompletion(reply: Reply, envelope: Envelope): JsonObject {
  return {
    ...renderHeader("chat.completion", envelope),
    choices: renderChoices(reply, envelope),
    usage: renderUsage(reply),
  };
}

/** Renders a reply as SSE frames. */
export function streamCompletion(reply: Reply, envelope: Envelope): string[] {
  const header = renderHeader("chat.completion.chunk", envelope);
  const withUsage = envelope.delivery === "events+usage";
  const choices = renderChoices(reply, envelope);
  const formatChunk = (choices: JsonObject[]): string =>
    formatDataFrame({ ...header, choices, usage: withUsage ? null : undefined });
  return [
    ...choices.flatMap(({ index, message }) =>
      splitIntoDeltas(asObject(message)).map((delta) =>
        formatChunk([{ index, delta, logprobs: null, finish_reason: null }])
      )
    ),
    formatChunk(
      choices.map(({ index, logprobs = null, finish_reason }) => ({ index, delta: {}, logprobs, finish_reason })),
    ),
    ...withUsage ? [formatDataFrame({ ...header, choices: [], usage: renderUsage(reply) })] : [],
    "data: [DONE]\n\n",
  ];
}

function renderHeader(object: string, { id, model }: Envelope): JsonObject {
  return { id: `chatcmpl-${id}`, object, created: CREATED, model };
}

function renderChoices({ content, reasoning, calls, finish, native }: Reply, { choices = 1 }: Envelope): JsonObject[] {
  if (native) return filterObjects(native.choices);
  const message = {
    role: "assistant",
    content: content ?? null,
    refusal: null,
    reasoning_content: reasoning,
    tool_calls: calls.length > 0 ? calls.map(renderCall) : undefined,
  };
  const finish_reason = finish ?? (calls.length > 0 ? "tool_calls" : "stop");
  return Array.from({ length: choices }, (_, index) => ({ index, message, logprobs: null, finish_reason }));
}

function renderCall({ id, name, freeform, arguments: text }: ReplyCall): JsonObject {
  return freeform
    ? { id, type: "custom", custom: { name, input: text } }
    : { id, type: "function", function: { name, arguments: text } };
}

function splitIntoDeltas({ content, reasoning_content, tool_calls, refusal, ...rest }: JsonObject): JsonObject[] {
  return [
    {
      role: "assistant",
      ...rest,
      content: typeof content === "string" ? "" : content ?? null,
      refusal: refusal ?? undefined,
    },
    ...splitIntoChunks(asString(reasoning_content)).map((reasoning_content) => ({ reasoning_content })),
    ...splitIntoChunks(asString(content)).map((content) => ({ content })),
    ...filterObjects(tool_calls).flatMap((call, index) => {
      const [kind, key] = call.custom ? ["custom", "input"] : ["function", "arguments"];
      const inner = asObject(call[kind]);
      return [
        { tool_calls: [{ index, ...call, [kind]: { ...inner, [key]: "" } }] },
        ...splitIntoChunks(asString(inner[key])).map((text) => ({ tool_calls: [{ index, [kind]: { [key]: text } }] })),
      ];
    }),
  ];
}

function renderUsage({ usage }: Reply): JsonObject {
  const { prompt_tokens, completion_tokens, cached_tokens, cache_write_tokens, reasoning_tokens } = usage;
  return {
    prompt_tokens,
    completion_tokens,
    total_tokens: prompt_tokens + completion_tokens,
    ...(cached_tokens || cache_write_tokens) && { prompt_tokens_details: { cached_tokens, cache_write_tokens } },
    ...reasoning_tokens && { completion_tokens_details: { reasoning_tokens } },
  };
}
