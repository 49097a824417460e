// A tool loop on each real SDK. Streams go through the SDK's own accumulator, and retries through its own logic.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import { generateText, isStepCount, jsonSchema, streamText } from "ai";
import OpenAI from "openai";

globalThis.AI_SDK_LOG_WARNINGS = false;

export const KEY = "sk-test-0123456789abcdefghij";
const name = "lookup";
const parameters = {
  type: "object",
  properties: { id: { type: "number" }, note: { type: "string" } },
  required: ["id"],
};

/** Reasoning, text beside parallel calls, a second call and a final text. */
export const PLAYBOOK = {
  replies: [
    {
      reasoning: "Two orders are open, so I will look both up.",
      content: "Looking.",
      tool_calls: [{ name, arguments: { id: 1 } }, { name, arguments: { id: 2, note: 'a "long" note, déjà vu 👩‍👩‍👧' } }],
    },
    { tool_calls: [{ name, arguments: { id: 3 } }] },
    { content: "All three orders have shipped 🎉", usage: { prompt_tokens: 40, completion_tokens: 9 } },
  ],
};

/** What a loop gives for `PLAYBOOK`. */
export const OUTCOME = {
  calls: PLAYBOOK.replies.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.arguments)),
  text: PLAYBOOK.replies[2].content,
  usage: [40, 9],
};

async function chatCompletions({ url, fetch, stream, prompt }, lookup) {
  const runner = new OpenAI({ apiKey: KEY, baseURL: `${url}/v1`, fetch }).chat.completions.runTools({
    model: "gpt-5",
    messages: [{ role: "user", content: prompt }],
    tools: [{ type: "function", function: { name, parameters, parse: JSON.parse, function: lookup } }],
    ...stream ? { stream, stream_options: { include_usage: true } } : {},
  });
  const { choices, usage } = await runner.finalChatCompletion();
  return { text: choices[0].message.content, usage: [usage.prompt_tokens, usage.completion_tokens] };
}

const responses = (chained) => async ({ url, fetch, stream, prompt }, lookup) => {
  const api = new OpenAI({ apiKey: KEY, baseURL: `${url}/v1`, fetch }).responses;
  const request = { model: "gpt-5", tools: [{ type: "function", name, parameters }] };
  for (let input = [{ role: "user", content: prompt }];;) {
    const { id, output, output_text, usage } =
      await (stream ? api.stream({ ...request, input }).finalResponse() : api.create({ ...request, input }));
    const results = output.filter(({ type }) => type === "function_call").map((call) => ({
      type: "function_call_output",
      call_id: call.call_id,
      output: lookup(JSON.parse(call.arguments)),
    }));
    if (results.length === 0) return { text: output_text, usage: [usage.input_tokens, usage.output_tokens] };
    if (chained) request.previous_response_id = id;
    input = chained ? results : [...input, ...output, ...results];
  }
};

async function anthropic({ url, fetch, stream, prompt }, lookup) {
  const api = new Anthropic({ apiKey: KEY, baseURL: url, fetch }).messages;
  const messages = [{ role: "user", content: prompt }];
  const request = { model: "claude-test", max_tokens: 500, messages, tools: [{ name, input_schema: parameters }] };
  for (;;) {
    const { content, stop_reason, usage } = await (stream ? api.stream(request).finalMessage() : api.create(request));
    if (stop_reason !== "tool_use") {
      return { text: content.at(-1).text, usage: [usage.input_tokens, usage.output_tokens] };
    }
    const results = content.filter(({ type }) => type === "tool_use")
      .map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: lookup(input) }));
    messages.push({ role: "assistant", content }, { role: "user", content: results });
  }
}

async function genai({ url, fetch, stream, prompt }, lookup) {
  const httpOptions = { baseUrl: url, fetch, retryOptions: { attempts: 3, initialDelay: 0.01, jitter: 0.01 } };
  const chat = new GoogleGenAI({ apiKey: KEY, vertexai: false, httpOptions }).chats.create({
    model: "gemini-2.5-pro",
    config: { tools: [{ functionDeclarations: [{ name, parametersJsonSchema: parameters }] }] },
  });
  for (let message = prompt;;) {
    const chunks = stream
      ? await Array.fromAsync(await chat.sendMessageStream({ message }))
      : [await chat.sendMessage({ message })];
    const parts = chunks.flatMap(({ candidates }) => candidates[0].content.parts);
    message = parts.flatMap(({ functionCall: call }) =>
      call ? { functionResponse: { id: call.id, name, response: { output: lookup(call.args) } } } : []
    );
    if (message.length > 0) continue;
    const { promptTokenCount, candidatesTokenCount } = chunks.at(-1).usageMetadata;
    return { text: chunks.map(({ text }) => text ?? "").join(""), usage: [promptTokenCount, candidatesTokenCount] };
  }
}

const vercel = (modelOf) => async ({ url, fetch, stream, prompt }, execute) => {
  const result = await (stream ? streamText : generateText)({
    model: modelOf({ apiKey: KEY, baseURL: `${url}/v1`, fetch }),
    prompt,
    tools: { [name]: { inputSchema: jsonSchema(parameters), execute } },
    stopWhen: isStepCount(10),
    maxOutputTokens: 500,
  });
  const { text, usage } = (await result.steps).at(-1);
  return { text, usage: [usage.inputTokens, usage.outputTokens] };
};

/** Gives a loop its tool, and adds the calls that the tool got to the outcome. */
const withTool = (loop) => async (options) => {
  const calls = [];
  const lookup = (input) => (calls.push(input), `order ${input.id} has shipped`);
  return { calls, ...await loop({ prompt: "Where are my orders?", ...options }, lookup) };
};

export const OFFICIAL_LOOPS = {
  "openai, chat completions": withTool(chatCompletions),
  "openai, Responses": withTool(responses(false)),
  "openai, Responses with previous_response_id": withTool(responses(true)),
  "@anthropic-ai/sdk": withTool(anthropic),
  "@google/genai": withTool(genai),
};

export const LOOPS = {
  ...OFFICIAL_LOOPS,
  "ai, chat completions": withTool(vercel((options) => createOpenAI(options).chat("gpt-5"))),
  "ai, Responses": withTool(vercel((options) => createOpenAI(options).responses("gpt-5"))),
  "ai, Anthropic": withTool(vercel((options) => createAnthropic(options)("claude-sonnet-4-5"))),
  "ai, Gemini": withTool(vercel((options) => createGoogleGenerativeAI(options)("gemini-2.5-pro"))),
};
