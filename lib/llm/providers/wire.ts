// Parsers for untrusted JSON. They are written by hand, since loading a schema library would double start-up time.
import { asString, tryParseObject } from "../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { quote, truncate } from "../../util/text.ts";
import type { ToolDefinition } from "../../core/tool_call.ts";
import type { Message, TranscriptCall } from "../conversation/conversation.ts";
import { PlaybookMiss, type Reply, type ReplyCall, type Usage } from "../conversation/reply.ts";
import type { ResultReplacement } from "./api.ts";

/** A body is invalid for its API, or contains output that a playbook cannot represent. */
export class WireError extends Error {
  /** `code` becomes the exchange's `problemCode`. `field` is the path of the invalid field in the body. */
  constructor(message: string, readonly code = "invalid_body", readonly field?: string) {
    super(message);
  }
}

/** Throws a `WireError` that names the field's `path`, its `value` and the `expected` value. */
export function throwInvalidField(path: string, value: unknown, expected: string): never {
  const actual = typeof value === "string"
    ? quote(value, 40)
    : Array.isArray(value)
    ? value.length > 0 ? "an array" : "empty"
    : isJsonObject(value)
    ? "an object"
    : String(value);
  throw new WireError(
    `${path} is ${value === undefined ? "missing" : actual}: expected ${expected}`,
    "invalid_field",
    path,
  );
}

/** Throws a `WireError` for output that cannot be recorded in a playbook. */
export function throwUnrecordable(description: unknown): never {
  throw new WireError(
    `a playbook cannot hold ${truncate(typeof description === "string" ? description : "output of no known type", 80)}`,
    "unsupported_output",
  );
}

/** Requires `value` to be a string. */
export function parseString(value: unknown, path: string): string {
  return typeof value === "string" ? value : throwInvalidField(path, value, "a string");
}

/** Requires `value` to be an object. */
export function parseObject(value: unknown, path: string): JsonObject {
  return isJsonObject(value) ? value : throwInvalidField(path, value, "an object");
}

/** Requires `value` to be a boolean or absent. The default is false. */
export function parseOptionalBoolean(value: unknown, path: string): boolean {
  return value == null ? false : typeof value === "boolean" ? value : throwInvalidField(path, value, "true or false");
}

/** Requires `value` to be a string of 1 to 1000 characters. */
export function parseModelName(value: unknown): string {
  return typeof value === "string" && value !== "" && value.length <= 1000
    ? value
    : throwInvalidField("model", value, "a model's name");
}

/**
 * Calls `visit` on each object of the array `value`, and prefixes the item's path to a `WireError` that it throws. With
 * `required`, the array must be present and non-empty.
 */
export function forEachObject(value: unknown, path: string, visit: (item: JsonObject) => void, required = false): void {
  if (value == null && !required) return;
  if (!Array.isArray(value) || required && value.length === 0) {
    throwInvalidField(path, value, required ? "an array of at least one object" : "an array");
  }
  for (let i = 0; i < value.length; i++) {
    if (!isJsonObject(value[i])) throwInvalidField(`${path}[${i}]`, value[i], "an object");
    try {
      visit(value[i]);
    } catch (error) {
      if (!(error instanceof WireError)) throw error;
      throw new WireError(`${path}[${i}].${error.message}`, error.code, `${path}[${i}].${error.field}`);
    }
  }
}

/** Parses `content`, a string or an array of parts. Parts without text, such as images, are skipped. */
export function parseTextMessage(role: Message["role"], content: unknown, path = "content"): Message {
  if (typeof content === "string") return { role, text: content };
  if (!Array.isArray(content)) throwInvalidField(path, content, "a string or an array of parts");
  const texts: string[] = [];
  forEachObject(content, path, (part) => {
    if (typeof part.text === "string") texts.push(part.text);
    else if (part.type === "text" || part.type === "input_text") throwInvalidField("text", part.text, "a string");
  });
  return { role, text: texts.join("\n"), lastPart: texts.at(-1) };
}

/** Parses a tool result. */
export function parseToolResult(content: unknown, callId: string | undefined, path = "content"): Message {
  return { role: "tool", text: parseTextMessage("tool", content ?? "", path).text, callId };
}

/** Encodes an image as the data URL that OpenAI's APIs take. */
export function toDataUrl({ mimeType, data }: ResultReplacement["images"][number]): string {
  return `data:${mimeType};base64,${data}`;
}

/** Appends `userMessage`. If it came with tool results, its text is appended with the role `aside` instead. */
export function addUserMessage(messages: Message[], userMessage: Message, resultCount: number): void {
  if (resultCount === 0) messages.push(userMessage);
  else if (userMessage.text) messages.push({ role: "aside", text: userMessage.text });
}

/** Parses the id and name of a call in an upstream reply. */
export function parseCallHeader(id: unknown, name: unknown): Pick<ReplyCall, "id" | "name"> {
  return { id: asString(id) ?? "", name: parseString(name, "a tool call's name") };
}

/** Returns the last non-system message if it is the model's. Otherwise appends and returns a new model message. */
export function getOrAddModelMessage(messages: Message[]): Message & { calls: TranscriptCall[] } {
  const last = messages.findLast(({ role }) => role !== "system");
  if (last?.role !== "model") messages.push({ role: "model", text: "", calls: [] });
  return (last?.role === "model" ? last : messages[messages.length - 1]) as Message & { calls: TranscriptCall[] };
}

/** Creates a `TranscriptCall`. An `id` or `name` that is not a string becomes "". */
export function createTranscriptCall(id: unknown, name: unknown, args: unknown): TranscriptCall {
  return { id: asString(id) ?? "", name: asString(name) ?? "", arguments: args };
}

/** Returns the text of a model message's `content`, a string or an array of parts, without reasoning parts. */
export function extractText(content: unknown): string {
  return asString(content) ??
    filterObjects(content).map(({ text, thought }) => !thought && asString(text) || "").join("");
}

/** Requires `value` to be absent or an integer from `min` to `max`. */
export function parseOptionalInteger(value: unknown, path: string, min: number, max = Infinity): number | undefined {
  if (value == null || Number.isInteger(value) && value as number >= min && value as number <= max) {
    return value as number ?? undefined;
  }
  throwInvalidField(path, value, `a whole number from ${min}${max < Infinity ? ` to ${max}` : ""}`);
}

/** Parses a stop sequence or an array of them, ignoring empty strings. */
export function parseStopSequences(value: unknown): string[] | undefined {
  return value == null
    ? undefined
    : [value].flat().filter((item): item is string => typeof item === "string" && item !== "");
}

/** Appends a tool's `declaration` to `tools`. A declaration without `name` is named after its `type`. */
export function addTool(
  tools: ToolDefinition[],
  declaration: JsonObject,
  parameters: unknown,
  namespace?: string,
): void {
  const name = declaration.name ?? declaration.type;
  if (typeof name !== "string") return;
  tools.push({
    name,
    description: declaration.description,
    parameters,
    namespace,
    strict: declaration.strict === true,
  });
}

/** Returns a call's arguments as an object. Throws a `PlaybookMiss` if they are not one. */
export function toArgumentsObject(call: ReplyCall): JsonObject {
  if (call.freeform) return { input: call.arguments };
  const args = tryParseObject(call.arguments);
  if (args) return args;
  throw new PlaybookMiss(
    `this API sends arguments as an object, and those of ${call.name} are not one: ${quote(call.arguments)}`,
  );
}

/** Sums the `prompt` and `completion` token counts, and adds the positive counts in `parts`. */
export function parseUsage(prompt: unknown[], completion: unknown[], parts: { [K in keyof Usage]?: unknown }): Usage {
  const sum = (counts: unknown[]): number =>
    counts.reduce<number>((total, n) => total + (Number.isInteger(n) ? n as number : 0), 0);
  const nonZeroParts = Object.entries(parts).filter(([, tokens]) => sum([tokens]) > 0);
  return { prompt_tokens: sum(prompt), completion_tokens: sum(completion), ...Object.fromEntries(nonZeroParts) };
}

/** Whether `value` is a non-empty object or array, or a truthy primitive. */
export function isNonEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** Adds the `native` body to `reply` if `nativeFeatures` is not empty. */
export function attachNativeBody(reply: Reply, nativeFeatures: unknown[], native: JsonObject): Reply {
  return nativeFeatures.length > 0
    ? {
      ...reply,
      native,
      nativeFeatures: [
        ...new Set(nativeFeatures.map((description) => asString(description) ?? "output of no known type")),
      ],
    }
    : reply;
}

/** Appends `chunk`, if it is a non-empty string, to `target[key]`, which may be unset. */
export function appendText<T extends object>(target: T, key: keyof T, chunk: unknown): void {
  if (typeof chunk === "string" && chunk !== "") target[key] = (asString(target[key]) ?? "") + chunk as T[keyof T];
}
