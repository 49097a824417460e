import { asString } from "../../../json/coerce.ts";
import { filterObjects, type JsonObject } from "../../../json/json_object.ts";
import type { Reply } from "../../conversation/reply.ts";
import { CREATED, type Envelope } from "../api.ts";
import { formatEventFrame, splitIntoChunks } from "../frames.ts";

/** The field that is streamed as deltas, by output item type. */
const TEXT_KEYS: Record<string, string> = {
  message: "content",
  reasoning: "summary",
  function_call: "arguments",
  custom_tool_call: "input",
};

type EventSender = (type: string, data: JsonObject) => void;

/** Renders a reply as one response. */
export function renderResponse(reply: Reply, envelope: Envelope): JsonObject {
  const { finish, usage, native } = reply;
  const status = getStatus(finish);
  return {
    ...renderInitialResponse(envelope),
    status,
    output: renderOutput(reply, envelope.id),
    incomplete_details: status === "completed" ? null : { reason: finish === "length" ? "max_output_tokens" : finish },
    usage: {
      input_tokens: usage.prompt_tokens,
      input_tokens_details: {
        cached_tokens: usage.cached_tokens ?? 0,
        cache_write_tokens: usage.cache_write_tokens ?? 0,
      },
      output_tokens: usage.completion_tokens,
      output_tokens_details: { reasoning_tokens: usage.reasoning_tokens ?? 0 },
      total_tokens: usage.prompt_tokens + usage.completion_tokens,
    },
    ...native,
  };
}

/** Renders a reply as SSE frames. */
export function streamResponse(reply: Reply, envelope: Envelope): string[] {
  const frames: string[] = [];
  const send: EventSender = (type, data) =>
    frames.push(formatEventFrame(`response.${type}`, { ...data, sequence_number: frames.length }));
  const response = renderResponse(reply, envelope);
  send("created", { response: renderInitialResponse(envelope) });
  send("in_progress", { response: renderInitialResponse(envelope) });
  filterObjects(response.output).forEach((item, index) => sendItem(send, item, index));
  send(response.status as string, { response });
  return frames;
}

function sendItem(send: EventSender, item: JsonObject, output_index: number): void {
  const itemLocation = { item_id: item.id, output_index };
  const key = TEXT_KEYS[item.type as string];
  const emptied = key && { [key]: typeof item[key] === "string" ? "" : [] };
  send("output_item.added", {
    output_index,
    item: { ...item, ...emptied, ...item.status ? { status: "in_progress" } : {} },
  });
  const sendText = (type: string, location: JsonObject, name: string, text: unknown, last?: JsonObject): void => {
    for (const delta of splitIntoChunks(asString(text))) send(`${type}.delta`, { ...location, delta });
    send(`${type}.done`, { ...location, [name]: text, ...last });
  };
  // The Python SDK requires the function's name in the last event.
  if (typeof item[key] === "string") {
    sendText(`${item.type}_${key}`, itemLocation, key, item[key], key === "arguments" ? { name: item.name } : {});
  }
  filterObjects(item[key]).forEach((part, index) => {
    const [kind, location] = [key === "summary" ? "reasoning_summary_part" : "content_part", {
      ...itemLocation,
      [`${key}_index`]: index,
    }];
    const name = part.type === "refusal" ? "refusal" : "text";
    send(`${kind}.added`, {
      ...location,
      part: { ...part, [name]: "", ...part.annotations ? { annotations: [] } : {} },
    });
    filterObjects(part.annotations).forEach((annotation, annotation_index) =>
      send("output_text.annotation.added", { ...location, annotation_index, annotation })
    );
    if (key === "summary") sendText("reasoning_summary_text", location, name, part.text);
    else sendText(part.type as string, name === "text" ? { ...location, logprobs: [] } : location, name, part[name]);
    send(`${kind}.done`, { ...location, part });
  });
  send("output_item.done", { output_index, item });
}

function renderOutput({ reasoning, content, calls, finish, phase }: Reply, id: string): JsonObject[] {
  const items: JsonObject[] = [];
  const addItem = (prefix: string, item: JsonObject): number =>
    items.push({ id: `${prefix}_${id}_${items.length}`, ...item });
  if (reasoning !== undefined) {
    addItem("rs", { type: "reasoning", summary: [{ type: "summary_text", text: reasoning }] });
  }
  if (content !== undefined) {
    const part = { type: "output_text", text: content, annotations: [], logprobs: [] };
    addItem("msg", { type: "message", role: "assistant", status: getStatus(finish), phase, content: [part] });
  }
  for (const { id: call_id, name, namespace, arguments: text, freeform } of calls) {
    if (freeform) addItem("ctc", { type: "custom_tool_call", call_id, name, namespace, input: text });
    else addItem("fc", { type: "function_call", status: "completed", call_id, name, namespace, arguments: text });
  }
  return items;
}

function getStatus(finish: Reply["finish"]): string {
  return finish === undefined || finish === "stop" ? "completed" : "incomplete";
}

function renderInitialResponse({ id, model, previous }: Envelope): JsonObject {
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: CREATED,
    status: "in_progress",
    model,
    output: [],
    previous_response_id: previous ?? null,
    error: null,
    incomplete_details: null,
    access_programs: null,
    instructions: null,
    metadata: {},
    parallel_tool_calls: true,
    temperature: 1,
    top_p: 1,
    tool_choice: "auto",
    tools: [],
  };
}
