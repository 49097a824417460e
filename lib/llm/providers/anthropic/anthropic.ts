import { asObject } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import type { ToolDefinition } from "../../../core/tool_call.ts";
import { countTokens, type Message } from "../../conversation/conversation.ts";
import type { Api } from "../api.ts";
import {
  addTool,
  addUserMessage,
  createTranscriptCall,
  extractText,
  forEachObject,
  getOrAddModelMessage,
  parseModelName,
  parseOptionalBoolean,
  parseStopSequences,
  parseString,
  parseTextMessage,
  parseToolResult,
  throwInvalidField,
} from "../wire.ts";
import { checkMessages } from "./check_messages.ts";
import { assembleMessage, readMessage } from "./read_message.ts";
import { renderMessage, streamMessage } from "./write_message.ts";

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  504: "timeout_error",
  529: "overloaded_error",
};

const VERTEX_PATH = /([^/]+)(?::|%3A)(?:r|streamR)awPredict$/;

/** Anthropic's Messages API, on Vertex too. */
export const anthropic: Api = {
  name: "anthropic",
  endpoints: [
    { method: "POST", pathPattern: /\/messages$/, displayPath: "/v1/messages" },
    {
      method: "POST",
      pathPattern: /\/messages\/count_tokens$|\/count-tokens(:|%3A)rawPredict$/,
      displayPath: "/v1/messages/count_tokens",
      respond: (body, path) => ({ input_tokens: countTokens(anthropic.parse(body, path, "")) }),
    },
    { method: "POST", pathPattern: VERTEX_PATH, displayPath: "/v1/…/models/MODEL:rawPredict" },
  ],

  parse(body, path) {
    const messages: Message[] = [];
    if (body.system != null) messages.push(parseTextMessage("system", body.system, "system"));
    forEachObject(body.messages, "messages", (item) => parseMessage(item, messages), true);
    const tools: ToolDefinition[] = [];
    forEachObject(body.tools, "tools", (tool) => addTool(tools, tool, tool.input_schema));
    const model = parseModelName(body.model ?? VERTEX_PATH.exec(path)?.[1]);
    if (!(Number.isInteger(body.max_tokens) && body.max_tokens as number >= 0) && !/\/count[_-]tokens/.test(path)) {
      throwInvalidField("max_tokens", body.max_tokens, "a whole number");
    }
    const { schema } = asObject(asObject(body.output_config).format ?? body.output_format);
    return {
      model,
      messages,
      tools,
      delivery: parseOptionalBoolean(body.stream, "stream") ? "events" : "whole",
      stop: parseStopSequences(body.stop_sequences),
      maxTokens: body.max_tokens as number,
      schema: isJsonObject(schema) ? schema : undefined,
      body,
    };
  },

  replaceResults(body, getReplacement) {
    for (const block of filterObjects(body.messages).flatMap(({ content }) => filterObjects(content))) {
      const result = block.type === "tool_result" && getReplacement(parseToolResult(block.content, "").text);
      if (!result) continue;
      const { text, images, failed } = result;
      block.is_error = failed;
      block.content = images.length === 0 ? text : [
        ...text ? [{ type: "text", text }] : [],
        ...images.map(({ mimeType, data }) => ({
          type: "image",
          source: { type: "base64", media_type: mimeType, data },
        })),
      ];
    }
  },

  render: renderMessage,
  stream: streamMessage,
  countClosingFrames: () => 2,

  error({ status, message, code }) {
    const type = code ?? ERROR_TYPES[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
    return { type: "error", error: { type, message }, request_id: null };
  },

  faults: {
    rate_limit: {
      status: 429,
      message: "This request would exceed your organization's rate limit.",
      retry_after_ms: 10,
      headers: { "anthropic-ratelimit-requests-remaining": "0" },
    },
    context_overflow: { status: 400, message: "prompt is too long: 200001 tokens > 200000 maximum" },
    overloaded: { status: 529, message: "Overloaded", headers: { "x-should-retry": "true" } },
    invalid_key: { status: 401, message: "invalid x-api-key", headers: { "x-should-retry": "false" } },
  },

  check: checkMessages,
  read: readMessage,
  isFinalEvent: ({ type }) => type === "message_stop",
  assemble: assembleMessage,
};

function parseMessage({ role, content }: JsonObject, messages: Message[]): void {
  if (role !== "user" && role !== "assistant" && role !== "system") {
    throwInvalidField("role", role, "user or assistant");
  }
  const textMessage = parseTextMessage(role === "user" ? "user" : "system", content);
  const blocks = typeof content === "string" ? undefined : content;
  if (role === "assistant") {
    const reply = getOrAddModelMessage(messages);
    reply.text += extractText(content);
    return forEachObject(
      blocks,
      "content",
      ({ type, id, name, input }) => type === "tool_use" && reply.calls.push(createTranscriptCall(id, name, input)),
    );
  }
  const previousLength = messages.length;
  forEachObject(blocks, "content", (block) => {
    if (block.type === "tool_result") {
      messages.push(parseToolResult(block.content, parseString(block.tool_use_id, "tool_use_id")));
    }
  });
  addUserMessage(messages, textMessage, messages.length - previousLength);
}
