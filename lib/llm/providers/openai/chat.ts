import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import type { ToolDefinition } from "../../../core/tool_call.ts";
import type { Message, TranscriptCall } from "../../conversation/conversation.ts";
import type { Api } from "../api.ts";
import {
  addTool,
  createTranscriptCall,
  extractText,
  forEachObject,
  parseModelName,
  parseOptionalBoolean,
  parseOptionalInteger,
  parseStopSequences,
  parseTextMessage,
  parseToolResult,
  throwInvalidField,
  toDataUrl,
} from "../wire.ts";
import { checkChat } from "./check_chat.ts";
import { createOpenaiFaults, renderOpenaiError } from "./errors.ts";
import { assembleCompletion, readCompletion } from "./read_completion.ts";
import { renderCompletion, streamCompletion } from "./write_completion.ts";

/** OpenAI's chat completions, at Azure's deployment path too. */
export const openaiChat: Api = {
  name: "openai-chat",
  endpoints: [{ method: "POST", pathPattern: /\/chat\/completions$/, displayPath: "/v1/chat/completions" }],

  parse(body, path) {
    const messages: Message[] = [];
    forEachObject(body.messages, "messages", (item) => messages.push(parseMessage(item)), true);
    const tools: ToolDefinition[] = [];
    forEachObject(body.tools, "tools", (tool) => {
      const declaration = asObject(tool.function ?? tool.custom ?? tool);
      addTool(tools, declaration, declaration.parameters);
    });
    forEachObject(body.functions, "functions", (declaration) => addTool(tools, declaration, declaration.parameters));
    const { strict, schema } = asObject(asObject(body.response_format).json_schema);
    const isStreamed = parseOptionalBoolean(body.stream, "stream");
    return {
      model: resolveModel(body, path),
      messages,
      tools,
      delivery: !isStreamed
        ? "whole"
        : asObject(body.stream_options).include_usage === true
        ? "events+usage"
        : "events",
      choices: parseOptionalInteger(body.n, "n", 1, 128),
      stop: parseStopSequences(body.stop),
      maxTokens: parseOptionalInteger(body.max_completion_tokens ?? body.max_tokens, "max_tokens", -1),
      schema: strict && isJsonObject(schema) ? schema : undefined,
      body,
    };
  },

  replaceResults(body, getReplacement) {
    const images: JsonObject[] = [];
    body.messages = filterObjects(body.messages).flatMap((item, i, items) => {
      const result = item.role === "tool" && getReplacement(parseToolResult(item.content, "").text);
      if (result) {
        item.content = result.text;
        images.push(...result.images.map((image) => ({ type: "image_url", image_url: { url: toDataUrl(image) } })));
      }
      // This API allows images only in user messages, which cannot come between two tool results.
      return images.length === 0 || items[i + 1]?.role === "tool"
        ? item
        : [item, { role: "user", content: images.splice(0) }];
    });
  },

  render: renderCompletion,
  stream: streamCompletion,
  countClosingFrames: ({ delivery }) => delivery === "events+usage" ? 3 : 2,

  error: renderOpenaiError,

  faults: createOpenaiFaults(
    "This model's maximum context length is 128000 tokens. Please reduce the length of the messages.",
    "messages",
  ),
  check: checkChat,
  read: readCompletion,
  assemble: assembleCompletion,
};

/** Returns the request's `model`. If it is missing or empty, returns the Azure deployment name in `path`. */
export function resolveModel({ model }: JsonObject, path: string): string {
  return parseModelName(model || (/\/deployments\/([^/]+)\//.exec(path)?.[1] ?? model));
}

function parseMessage(item: JsonObject): Message {
  switch (item.role) {
    case "user":
      return parseTextMessage("user", item.content);
    case "assistant": {
      const calls: TranscriptCall[] = [];
      forEachObject(item.tool_calls, "tool_calls", (call) => {
        const { name, input, arguments: args } = asObject(call.function ?? call.custom);
        calls.push(createTranscriptCall(call.id, name, args ?? input));
      });
      return { role: "model", text: extractText(item.content), calls };
    }
    case "tool":
    case "function":
      return parseToolResult(item.content, asString(item.tool_call_id));
    case "system":
    case "developer":
      return parseTextMessage("system", item.content);
    default:
      return throwInvalidField("role", item.role, "system, developer, user, assistant or tool");
  }
}
