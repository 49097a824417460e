import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import { toJson } from "../../../json/to_json.ts";
import type { Reply } from "../../conversation/reply.ts";
import { appendText, attachNativeBody, isNonEmpty, parseCallHeader, parseUsage, throwInvalidField } from "../wire.ts";

const NATIVE_ONLY_KEYS = ["groundingMetadata", "citationMetadata", "urlContextMetadata", "logprobsResult"];

/** Google does not define FUNCTION_CALL, but compatible servers send it. */
const FINISH_REASONS: Record<string, Reply["finish"]> = {
  STOP: undefined,
  FUNCTION_CALL: undefined,
  MAX_TOKENS: "length",
  SAFETY: "content_filter",
};

/** Parses an upstream response. */
export function readContent(body: JsonObject): Reply | undefined {
  if (body.error) return undefined;
  const { candidates, promptFeedback } = body;
  const isBlocked = Boolean(asObject(promptFeedback).blockReason);
  const [candidate = isBlocked ? {} : throwInvalidField("candidates", candidates, "an array of one object"), second] =
    filterObjects(
      candidates,
    );
  const reason = asString(candidate.finishReason) ?? "STOP";
  const nativeFeatures = [
    ...NATIVE_ONLY_KEYS.filter((key) => isNonEmpty(candidate[key])),
    ...isBlocked ? ["a blocked prompt"] : [],
    ...second ? ["several candidates"] : [],
    ...reason in FINISH_REASONS ? [] : [reason],
  ];
  const { promptTokenCount, candidatesTokenCount, thoughtsTokenCount, cachedContentTokenCount } = asObject(
    body.usageMetadata,
  );
  const reply: Reply = {
    calls: [],
    finish: FINISH_REASONS[reason],
    usage: parseUsage([promptTokenCount], [candidatesTokenCount, thoughtsTokenCount], {
      cached_tokens: cachedContentTokenCount,
      reasoning_tokens: thoughtsTokenCount,
    }),
  };
  for (const part of filterObjects(asObject(candidate.content).parts)) {
    const { text, thought, functionCall: call, thoughtSignature: _, ...rest } = part;
    nativeFeatures.push(...Object.keys(rest));
    appendText(reply, thought ? "reasoning" : "content", text);
    if (!isJsonObject(call)) continue;
    if (call.partialArgs || call.willContinue || !call.name) nativeFeatures.push("partialArgs");
    else reply.calls.push({ ...parseCallHeader(call.id, call.name), arguments: toJson(call.args ?? {}) });
  }
  return attachNativeBody(reply, nativeFeatures, { candidates, promptFeedback });
}

/** Assembles upstream chunks into one response. */
export function assembleContent(events: JsonObject[]): JsonObject | undefined {
  const failure = events.find((event) => event.error || asObject(event.promptFeedback).blockReason);
  if (failure) return failure;
  const chunks = events.flatMap((event) => filterObjects(event.candidates));
  if (!chunks.some(({ finishReason }) => finishReason)) return undefined;
  const candidates = Array.from(new Set(chunks.map(({ index = 0 }) => index)), (candidateIndex) => {
    const candidateChunks = chunks.filter(({ index = 0 }) => index === candidateIndex);
    const parts = candidateChunks.flatMap(({ content }) => filterObjects(asObject(content).parts));
    const fields = candidateChunks.flatMap(Object.entries).filter(([, value]) => isNonEmpty(value));
    return { ...Object.fromEntries(fields), content: { role: "model", parts } };
  });
  return { candidates, usageMetadata: events.findLast(({ usageMetadata }) => usageMetadata)?.usageMetadata };
}
