import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import type { Reply, ReplyCall } from "../../conversation/reply.ts";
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

const NATIVE_ONLY_KEYS = ["refusal", "audio", "images", "annotations", "function_call"];

/** Parses an upstream completion. */
export function readCompletion(body: JsonObject): Reply | undefined {
  if (body.error) return undefined;
  const { choices } = body;
  const [choice, second] = filterObjects(choices);
  if (!isJsonObject(choice?.message)) throwInvalidField("choices[0].message", choice?.message, "an object");
  const { message, finish_reason } = choice;
  const calls = filterObjects(message.tool_calls);
  const nativeFeatures = [
    ...NATIVE_ONLY_KEYS.filter((key) => isNonEmpty(message[key])),
    ...second ? ["several choices"] : [],
    ...isNonEmpty(choice.logprobs) ? ["logprobs"] : [],
    ...Array.isArray(message.content) ? ["content in parts"] : [],
    ...calls.filter((call) => !call.function && !call.custom).map(({ type }) => type),
  ];
  const usage = asObject(body.usage);
  const { cached_tokens, cache_write_tokens } = asObject(usage.prompt_tokens_details);
  const { reasoning_tokens } = asObject(usage.completion_tokens_details);
  const reply: Reply = {
    reasoning: asString(message.reasoning_content ?? message.reasoning),
    content: message.content == null ? undefined : extractText(message.content),
    calls: calls.filter((call) => call.function || call.custom).map(readCall),
    finish: finish_reason === "length" || finish_reason === "content_filter"
      ? finish_reason
      : finish_reason === "stop" && calls.length > 0
      ? finish_reason
      : undefined,
    usage: parseUsage([usage.prompt_tokens], [usage.completion_tokens], {
      cached_tokens,
      cache_write_tokens,
      reasoning_tokens,
    }),
  };
  return attachNativeBody(reply, nativeFeatures, { choices });
}

/** Assembles upstream chunks into one completion. Some servers send no `finish_reason`. */
export function assembleCompletion(events: JsonObject[]): JsonObject | undefined {
  const choicesByIndex = new Map<
    unknown,
    { choice: JsonObject; message: JsonObject; calls: Map<unknown, JsonObject> }
  >();
  let usage;
  for (const event of events) {
    if (event.error) return event;
    usage = event.usage ?? usage;
    for (const { index = 0, delta, finish_reason, logprobs } of filterObjects(event.choices)) {
      if (!choicesByIndex.has(index)) choicesByIndex.set(index, { choice: { index }, message: {}, calls: new Map() });
      const { choice, message, calls } = choicesByIndex.get(index)!;
      choice.finish_reason = finish_reason || choice.finish_reason;
      if (isNonEmpty(logprobs)) {
        choice.logprobs = {
          content: [choice.logprobs, logprobs].flatMap((source) => filterObjects(asObject(source).content)),
        };
      }
      for (const [key, value] of Object.entries(asObject(delta))) {
        if (key === "tool_calls") filterObjects(value).forEach((delta) => addCallDelta(calls, delta));
        else if (key !== "role") mergeDelta(message, key, value);
      }
    }
  }
  const choices = Array.from(choicesByIndex.values(), ({ choice, message, calls }): JsonObject => ({
    ...choice,
    message: {
      role: "assistant",
      content: null,
      ...message,
      tool_calls: calls.size > 0 ? [...calls.values()] : undefined,
    },
  }));
  const isComplete = choices.length > 0 && (events.at(-1)!.done || choices.every(({ finish_reason }) => finish_reason));
  return isComplete ? { choices, usage } : undefined;
}

/** Merges `value` into `target[key]`. Strings and arrays are concatenated, and objects are merged recursively. */
function mergeDelta(target: JsonObject, key: string, value: unknown): void {
  if (typeof value === "string" && key !== "id") appendText(target, key, value);
  else if (!isNonEmpty(value) || key === "__proto__") return;
  else if (Array.isArray(value)) target[key] = [...filterObjects(target[key]), ...value];
  else if (!isJsonObject(value)) target[key] = value;
  else for (const inner in value) mergeDelta(target[key] = asObject(target[key]), inner, value[inner]);
}

function readCall(call: JsonObject): ReplyCall {
  const { name, input, arguments: args } = asObject(call.custom ?? call.function);
  const text = parseString(input ?? args ?? "", "arguments");
  return { ...parseCallHeader(call.id, name), arguments: text, freeform: "custom" in call };
}

function addCallDelta(calls: Map<unknown, JsonObject>, delta: JsonObject): void {
  const callKey = delta.index ?? delta.id ?? [...calls.keys()].at(-1);
  const call = calls.get(callKey) ?? {};
  calls.set(callKey, call);
  call.id ||= delta.id;
  call.type ||= delta.type;
  for (const kind of ["function", "custom"]) {
    if (!isJsonObject(delta[kind])) continue;
    const part = (call[kind] ??= {}) as JsonObject;
    part.name ||= delta[kind].name;
    for (const key of ["arguments", "input"]) appendText(part, key, delta[kind][key]);
  }
}
