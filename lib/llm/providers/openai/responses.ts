import { asObject, asString } from "../../../json/coerce.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../../json/json_object.ts";
import type { ToolDefinition } from "../../../core/tool_call.ts";
import { countTokens, type Message } from "../../conversation/conversation.ts";
import { type Api, CREATED } from "../api.ts";
import { DEFAULT_MODEL } from "../models.ts";
import {
  addTool,
  createTranscriptCall,
  extractText,
  forEachObject,
  getOrAddModelMessage,
  parseModelName,
  parseOptionalBoolean,
  parseOptionalInteger,
  parseString,
  parseTextMessage,
  parseToolResult,
  throwInvalidField,
  toDataUrl,
} from "../wire.ts";
import { checkResponses } from "./check_responses.ts";
import { createOpenaiFaults, renderOpenaiError } from "./errors.ts";
import { assembleResponse, isFinalResponseEvent, readResponse } from "./read_response.ts";
import { renderResponse, streamResponse } from "./write_response.ts";

/** OpenAI's Responses API. */
export const openaiResponses: Api = {
  name: "openai-responses",
  endpoints: [
    { method: "POST", pathPattern: /\/responses$/, displayPath: "/v1/responses" },
    {
      method: "POST",
      pathPattern: /\/responses\/input_tokens$/,
      displayPath: "/v1/responses/input_tokens",
      respond: (body) => ({
        object: "response.input_tokens",
        input_tokens: countTokens(openaiResponses.parse({ model: DEFAULT_MODEL, input: "", ...body }, "", "")),
      }),
    },
    {
      method: "POST",
      pathPattern: /\/conversations$/,
      displayPath: "/v1/conversations",
      respond: () => ({ id: `conv_${crypto.randomUUID()}`, object: "conversation", created_at: CREATED, metadata: {} }),
    },
  ],

  parse(body) {
    const storedConversationId = asString(asObject(body.conversation).id ?? body.conversation);
    const previous = body.previous_response_id == null
      ? undefined
      : parseString(body.previous_response_id, "previous_response_id");
    const messages: Message[] = [];
    const tools: ToolDefinition[] = [];
    if (body.instructions != null) {
      messages.push({ ...parseTextMessage("system", body.instructions, "instructions"), instructions: true });
    }
    if (typeof body.input === "string") messages.push(parseTextMessage("user", body.input));
    else {forEachObject(
        body.input,
        "input",
        createItemParser(messages, tools),
        (previous ?? storedConversationId ?? body.prompt) == null,
      );}
    const { strict, schema } = asObject(asObject(body.text).format);
    parseTools(body.tools, tools);
    return {
      model: parseModelName(body.model ?? (body.prompt ? DEFAULT_MODEL : undefined)),
      messages,
      tools,
      delivery: parseOptionalBoolean(body.stream, "stream") ? "events" : "whole",
      previous,
      storedConversationId,
      maxTokens: parseOptionalInteger(body.max_output_tokens, "max_output_tokens", 0),
      schema: strict && isJsonObject(schema) ? schema : undefined,
      body,
    };
  },

  replaceResults(body, getReplacement) {
    for (const item of filterObjects(body.input)) {
      const isResult = item.type === "function_call_output" || item.type === "custom_tool_call_output";
      const result = isResult && getReplacement(parseToolResult(item.output, "").text);
      if (!result) continue;
      const images = result.images.map((image) => ({ type: "input_image", image_url: toDataUrl(image) }));
      item.output = images.length === 0 ? result.text : [{ type: "input_text", text: result.text }, ...images];
    }
  },

  render: renderResponse,
  stream: streamResponse,
  countClosingFrames: () => 1,

  error: renderOpenaiError,

  faults: createOpenaiFaults("Your input exceeds the context window of this model.", "input"),
  check: checkResponses,
  read: readResponse,
  isFinalEvent: isFinalResponseEvent,
  assemble: assembleResponse,
};

/** Extracts the base id from a response id or an item id that this server issued. */
export function parseBaseId(id: unknown): string | undefined {
  return /^[a-z]+_([\da-f]{16}r[\da-z]+)(_\d+)?$/.exec(asString(id) ?? "")?.[1];
}

/** Creates a parser of input items. Adjacent model items form one message, as do items with the same base id. */
function createItemParser(messages: Message[], tools: ToolDefinition[]): (item: JsonObject) => void {
  let baseId: string | undefined;
  let reply: ReturnType<typeof getOrAddModelMessage>;
  return (item) => {
    const type = item.type ?? (item.role === undefined && item.id !== undefined ? "item_reference" : "message");
    if (typeof type !== "string") throwInvalidField("type", type, "a string");
    if (type === "additional_tools" || type === "tool_search_output") return parseTools(item.tools, tools);
    if (type === "message" && item.role !== "assistant") {
      if (item.role !== "user" && item.role !== "system" && item.role !== "developer") {
        throwInvalidField("role", item.role, "system, developer, user or assistant");
      }
      baseId = undefined;
      messages.push(parseTextMessage(item.role === "user" ? "user" : "system", item.content));
    } else if (type.endsWith("_call_output")) {
      const hasTextOutput = type === "function_call_output" || type === "custom_tool_call_output" ||
        typeof item.output === "string";
      messages.push(parseToolResult(hasTextOutput ? item.output : "", asString(item.call_id), "output"));
    } else if (type === "message" || type === "reasoning" || type === "item_reference" || type.endsWith("_call")) {
      const itemBaseId = parseBaseId(item.id);
      if (itemBaseId === undefined || itemBaseId !== baseId) reply = getOrAddModelMessage(messages);
      reply.baseId = (baseId = itemBaseId) ?? reply.baseId;
      if (type === "message") reply.text += extractText(item.content);
      if (typeof item.call_id === "string") {
        reply.calls.push(createTranscriptCall(item.call_id, item.name ?? type, item.arguments ?? item.input));
      }
    }
  };
}

function parseTools(list: unknown, tools: ToolDefinition[]): void {
  forEachObject(list, "tools", (tool) => {
    if (tool.type !== "namespace") addTool(tools, tool, tool.parameters);
    else forEachObject(tool.tools, "tools", (inner) => addTool(tools, inner, inner.parameters, asString(tool.name)));
  });
}
