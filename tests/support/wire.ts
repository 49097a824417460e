// One transcript in each API's own form, and each API's reply in one form. Written apart from lib/llm on purpose.
import { createParser } from "eventsource-parser";

export const APIS = ["openai-chat", "openai-responses", "anthropic", "gemini"];

export const user = (text) => ({ user: text });
export const said = (text) => ({ model: text, calls: [] });
/** Each call is an id, or a call as `reply` gives it. */
export const called = (...calls) => ({ model: undefined, calls });
const callsOf = ({ calls }) => calls.map((call) => typeof call === "string" ? { id: call, name: "t", args: {} } : call);
export const result = (id, text) => ({ id, result: text });

const FORMS = {
  "openai-chat": ({ transcript, system, tools, model, stream }) => ["/v1/chat/completions", {
    model,
    stream,
    tools: tools?.map((tool) => ({ type: "function", function: tool })),
    messages: [
      ...system ? [{ role: "system", content: system }] : [],
      ...transcript.map((m) =>
        m.user !== undefined ? { role: "user", content: m.user } : m.calls
          ? {
            role: "assistant",
            content: m.model ?? null,
            tool_calls: m.calls.length === 0 ? undefined : callsOf(m).map(({ id, name, args }) => ({
              id,
              type: "function",
              function: { name, arguments: JSON.stringify(args) },
            })),
          }
          : { role: "tool", tool_call_id: m.id, content: m.result }
      ),
    ],
  }],
  "openai-responses": ({ transcript, system, tools, model, stream }) => ["/v1/responses", {
    model,
    stream,
    instructions: system,
    tools: tools?.map((tool) => ({ type: "function", ...tool })),
    input: transcript.flatMap((m) =>
      m.user !== undefined ? { role: "user", content: m.user } : m.calls
        ? [
          ...m.model ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text: m.model }] }] : [],
          ...callsOf(m).map(({ id, name, args }) => ({
            type: "function_call",
            call_id: id,
            name,
            arguments: JSON.stringify(args),
          })),
        ]
        : { type: "function_call_output", call_id: m.id, output: m.result }
    ),
  }],
  anthropic: ({ transcript, system, tools, model, stream }) => ["/v1/messages", {
    model,
    stream,
    system,
    max_tokens: 100,
    tools: tools?.map(({ parameters = { type: "object" }, ...tool }) => ({ ...tool, input_schema: parameters })),
    messages: transcript.map((m) =>
      m.user !== undefined ? { role: "user", content: m.user } : m.calls
        ? {
          role: "assistant",
          content: [
            ...m.model ? [{ type: "text", text: m.model }] : [],
            ...callsOf(m).map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
          ],
        }
        : { role: "user", content: [{ type: "tool_result", tool_use_id: m.id, content: m.result }] }
    ),
  }],
  gemini: ({ transcript, system, tools, model, stream }) => [
    `/v1beta/models/${model}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
    {
      systemInstruction: system && { parts: [{ text: system }] },
      tools: tools && [{ functionDeclarations: tools }],
      contents: transcript.map((m) =>
        m.user !== undefined
          ? { role: "user", parts: typeof m.user === "string" ? [{ text: m.user }] : m.user }
          : m.calls
          ? {
            role: "model",
            parts: [
              ...m.model ? [{ text: m.model }] : [],
              ...callsOf(m).map((functionCall) => ({ functionCall })),
            ],
          }
          : { role: "user", parts: [{ functionResponse: { id: m.id, name: "t", response: { output: m.result } } }] }
      ),
    },
  ],
};

/** A request's path and body. */
export function requestFor(api, { extra, ...options } = {}) {
  const [path, body] = FORMS[api]({ transcript: [user("Hi")], model: "m", ...options });
  return [path, { ...body, ...extra }];
}

/** Posts to a server, over its socket if it has one. */
export function post(llm, path, body, init) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  return (llm.url ? fetch : llm.fetch)(`${llm.url ?? "http://mock"}${path}`, { method: "POST", body: text, ...init });
}

export const ask = (llm, api, options) => post(llm, ...requestFor(api, options), options?.init);

/** The data of each event, less `[DONE]`. */
export function eventsOf(text) {
  const events = [];
  createParser({ onEvent: ({ data }) => data === "[DONE]" || events.push(JSON.parse(data)) }).feed(text);
  return events;
}

const READERS = {
  "openai-chat": ({ id, choices: [{ message, finish_reason }] }) => ({
    id,
    text: message.content,
    reasoning: message.reasoning_content,
    calls: (message.tool_calls ?? []).map((call) => ({
      id: call.id,
      name: call.function.name,
      args: JSON.parse(call.function.arguments),
    })),
    finish: finish_reason,
  }),
  "openai-responses": ({ id, output, status, incomplete_details }) => ({
    id,
    text: output.find(({ type }) => type === "message")?.content[0].text,
    reasoning: output.find(({ type }) => type === "reasoning")?.summary[0].text,
    calls: output.filter(({ call_id }) => call_id).map((call) => ({
      id: call.call_id,
      name: call.name,
      args: JSON.parse(call.arguments),
    })),
    finish: incomplete_details?.reason ?? status,
  }),
  anthropic: ({ id, content, stop_reason }) => ({
    id,
    text: content.find(({ type }) => type === "text")?.text,
    reasoning: content.find(({ type }) => type === "thinking")?.thinking,
    calls: content.filter(({ input }) => input).map(({ id, name, input }) => ({ id, name, args: input })),
    finish: stop_reason,
  }),
  gemini: ({ responseId, candidates: [{ content: { parts }, finishReason }] }) => ({
    id: responseId,
    text: parts.find(({ text, thought }) => text && !thought)?.text,
    reasoning: parts.find(({ thought }) => thought)?.text,
    calls: parts.flatMap(({ functionCall }) => functionCall ?? []),
    finish: finishReason,
  }),
};

/** Asks without streaming, and reads the reply. An error gives `{ status, error }`. */
export async function reply(llm, api, options) {
  const response = await ask(llm, api, options);
  const body = await response.json();
  return response.ok ? READERS[api](body) : { status: response.status, error: body.error.message };
}

/** Declares a test once for each API. */
export function testEachApi(name, test) {
  for (const api of APIS) Deno.test(`${api}: ${name}`, () => test(api));
}
