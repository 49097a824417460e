import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import { assertDepth } from "../../../json/json_limits.ts";
import { collectStrings } from "../../../json/map_strings.ts";
import type { ToolDefinition } from "../../../core/tool_call.ts";
import { countTokens, type Message } from "../../conversation/conversation.ts";
import type { Api, Endpoint } from "../api.ts";
import { createGeminiEmbeddingCodec } from "../embeddings.ts";
import {
  addTool,
  addUserMessage,
  createTranscriptCall,
  extractText,
  forEachObject,
  getOrAddModelMessage,
  parseModelName,
  parseObject,
  parseOptionalInteger,
  parseStopSequences,
  parseTextMessage,
  throwInvalidField,
} from "../wire.ts";
import { checkContents } from "./check_contents.ts";
import { getProtoField, toRepeatedField } from "./proto_json.ts";
import { assembleContent, readContent } from "./read_content.ts";
import { renderContent, streamContent } from "./write_content.ts";

const STATUSES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  409: "ABORTED",
  429: "RESOURCE_EXHAUSTED",
  499: "CANCELLED",
  501: "UNIMPLEMENTED",
  503: "UNAVAILABLE",
  504: "DEADLINE_EXCEEDED",
};

/** Google's Gemini API. */
export const gemini: Api = {
  name: "gemini",
  endpoints: [
    createEndpoint("generateContent"),
    createEndpoint("streamGenerateContent"),
    {
      ...createEndpoint("countTokens"),
      respond: (body, path) => ({ totalTokens: countTokens(gemini.parse(body, path, "")) }),
    },
    { ...createEndpoint("embedContent"), name: "embeddings", embeddings: createGeminiEmbeddingCodec(false) },
    { ...createEndpoint("batchEmbedContents"), name: "embeddings", embeddings: createGeminiEmbeddingCodec(true) },
  ],

  parse(outer, path, query) {
    const body = isJsonObject(outer.generateContentRequest) ? outer.generateContentRequest : outer;
    const messages: Message[] = [];
    const system = body.systemInstruction ?? body.system_instruction;
    if (system != null) {
      messages.push(
        parseTextMessage(
          "system",
          isJsonObject(system) ? toRepeatedField(system.parts) : system,
          "systemInstruction.parts",
        ),
      );
    }
    forEachObject(toRepeatedField(body.contents), "contents", (item) => parseContent(item, messages), true);
    const tools: ToolDefinition[] = [];
    forEachObject(toRepeatedField(body.tools), "tools", (group) => {
      forEachObject(
        toRepeatedField(group.functionDeclarations ?? group.function_declarations),
        "functionDeclarations",
        (tool) => {
          addTool(tools, tool, tool.parametersJsonSchema ?? tool.parameters_json_schema ?? tool.parameters);
        },
      );
    });
    const [, model, method] = /([^/]*)(?::|%3A)(\w+)$/.exec(path)!;
    const delivery = method !== "streamGenerateContent" ? "whole" : /[?&]\$?alt=sse\b/.test(query) ? "events" : "array";
    const config = asObject(getProtoField(body, "generationConfig"));
    const schema = getProtoField(config, "responseJsonSchema") ??
      convertOpenApiSchema(getProtoField(config, "responseSchema"));
    return {
      model: parseModelName(model),
      messages,
      tools,
      delivery,
      choices: parseOptionalInteger(
        getProtoField(config, "candidateCount") || undefined,
        "generationConfig.candidateCount",
        1,
        8,
      ),
      stop: parseStopSequences(getProtoField(config, "stopSequences")),
      maxTokens: parseOptionalInteger(
        getProtoField(config, "maxOutputTokens") || undefined,
        "generationConfig.maxOutputTokens",
        0,
      ),
      schema: isJsonObject(schema) && getProtoField(config, "responseMimeType") !== "text/x.enum" ? schema : undefined,
      body,
    };
  },

  replaceResults(body, getReplacement) {
    for (const content of filterObjects(toRepeatedField(body.contents))) {
      const images: JsonObject[] = [];
      for (const part of filterObjects(content.parts)) {
        const raw = asObject(part.functionResponse ?? part.function_response);
        const result = getReplacement(collectStrings(raw.response).join("\n"));
        if (!result) continue;
        raw.response = { [result.failed ? "error" : "output"]: result.text };
        images.push(...result.images.map((inlineData) => ({ inlineData })));
      }
      if (images.length > 0) content.parts = [...filterObjects(content.parts), ...images];
    }
  },

  render: renderContent,
  stream: streamContent,
  countClosingFrames: () => 1,

  error({ status, message, code, retry_after_ms }) {
    const type = (name: string): JsonObject => ({ "@type": `type.googleapis.com/google.rpc.${name}` });
    // `code` becomes `status` if it is a known status name, and otherwise `reason` in `details`.
    const isStatusName = Object.values(STATUSES).includes(code!);
    const details = [
      ...code && !isStatusName ? [{ ...type("ErrorInfo"), reason: code, domain: "googleapis.com" }] : [],
      ...retry_after_ms === undefined ? [] : [{ ...type("RetryInfo"), retryDelay: `${retry_after_ms / 1000}s` }],
    ];
    const name = isStatusName ? code : STATUSES[status] ?? (status >= 500 ? "INTERNAL" : "INVALID_ARGUMENT");
    return { error: { code: status, message, status: name, details: details.length > 0 ? details : undefined } };
  },

  faults: {
    rate_limit: { status: 429, message: "Resource has been exhausted (e.g. check quota).", retry_after_ms: 10 },
    context_overflow: {
      status: 400,
      message: "The input token count (1048577) exceeds the maximum number of tokens allowed (1048576).",
    },
    overloaded: { status: 503, message: "The model is overloaded. Please try again later." },
    invalid_key: { status: 400, code: "API_KEY_INVALID", message: "API key not valid. Please pass a valid API key." },
  },

  check: checkContents,
  read: readContent,
  assemble: assembleContent,
};

function createEndpoint(method: string): Endpoint {
  return {
    method: "POST",
    pathPattern: new RegExp(`[^/](:|%3A)${method}$`),
    displayPath: `/v1beta/models/MODEL:${method}`,
  };
}

function parseContent({ role, parts: raw }: JsonObject, messages: Message[]): void {
  const parts = toRepeatedField(raw);
  if (role === "model") {
    const reply = getOrAddModelMessage(messages);
    reply.text += extractText(parts);
    return forEachObject(parts, "parts", (part) => {
      const call = part.functionCall ?? part.function_call;
      if (isJsonObject(call)) reply.calls.push(createTranscriptCall(call.id, call.name, call.args));
    });
  }
  if (role && role !== "user" && role !== "function" && role !== "tool") {
    throwInvalidField("role", role, "user or model");
  }
  const previousLength = messages.length;
  forEachObject(parts, "parts", (part) => {
    const result = part.functionResponse ?? part.function_response;
    if (result != null) messages.push(parseResult(parseObject(result, "functionResponse")));
  }, true);
  const userMessage = parseTextMessage("user", parts, "parts");
  addUserMessage(messages, userMessage, messages.length - previousLength);
}

/** Unwraps the common wrapper objects of a function response, so that a playbook sees the same text on every API. */
function parseResult({ id, name, response }: JsonObject): Message {
  const wrapper = asObject(response);
  const keys = Object.keys(wrapper).sort().join();
  const inner = keys === "output" || keys === "result"
    ? wrapper[keys]
    : keys === "content,name" && wrapper.name === name
    ? wrapper.content
    : wrapper;
  assertDepth(inner);
  return { role: "tool", text: asString(inner) ?? JSON.stringify(inner), callId: asString(id), wrapper };
}

/** Converts Google's OpenAPI dialect, with uppercase types and numeric strings, to JSON Schema. */
function convertOpenApiSchema(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(convertOpenApiSchema);
  if (!isJsonObject(schema)) return schema;
  const { type, nullable, properties, items, anyOf, enum: values, ...rest } = schema;
  for (const key in rest) if (/^(min|max)[A-Z]/.test(key)) rest[key] = Number(rest[key]);
  const converted = {
    ...rest,
    type: asString(type)?.toLowerCase().replace("type_unspecified", "") || undefined,
    enum: /^string$/i.test(asString(type) ?? "") ? values : undefined,
    items: convertOpenApiSchema(items),
    anyOf: convertOpenApiSchema(anyOf),
    properties: properties &&
      Object.fromEntries(Object.entries(properties).map(([key, property]) => [key, convertOpenApiSchema(property)])),
  };
  return nullable ? { anyOf: [converted, { type: "null" }] } : converted;
}
