// Agent frameworks finish their loops, and fail once a tool's result is dropped on its way to the model.
import assert from "node:assert/strict";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { ChatAnthropic } from "@langchain/anthropic";
import { ContextOverflowError } from "@langchain/core/errors";
import { tool as langChainTool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner, tool } from "@openai/agents";
import * as ai7 from "ai";
import * as ai6 from "ai-6";
import { createAnthropic as createAnthropic6 } from "ai-6-anthropic";
import { createOpenAI as createOpenAI6 } from "ai-6-openai";
import OpenAI from "openai";
import { z } from "zod";
import { createMockLlm } from "../../mock_llm.ts";

const apiKey = "dummy";
const schema = z.object({ order: z.number() });
const REFUNDS = [
  {
    reasoning: "Both.",
    content: "Refunding.",
    tool_calls: [1, 2].map((order) => ({ name: "refund", arguments: { order } })),
  },
  { content: "Refunded." },
];

/** Removes the last tool result from a request. */
function dropResult(body) {
  const last = (body.messages ?? body.input ?? body.contents).at(-1);
  const blocks = last.parts ?? last.content;
  if (last.role === "tool" || last.type === "function_call_output") (body.messages ?? body.input).pop();
  else if (Array.isArray(blocks) && blocks.length > 1) blocks.pop();
  return body;
}

function testLoop(name, playbook, loop) {
  Deno.test(`${name} finishes its loop, and fails once a result is dropped`, async () => {
    const [llm, other] = [createMockLlm(playbook), createMockLlm(playbook)];
    const refunded = [];
    const refund = ({ order }) => (refunded.push(order), "ok");
    assert.equal(await loop(llm.fetch, refund), "Refunded.");
    assert.deepEqual(refunded.sort(), [1, 2]);
    llm.verify();
    const lossyFetch = (url, init) =>
      other.fetch(url, { ...init, body: JSON.stringify(dropResult(JSON.parse(init.body))) });
    await assert.rejects(loop(lossyFetch, refund));
    assert.throws(() => other.verify(), /which has no result|there must be one for each/);
  });
}

for (const Model of [OpenAIResponsesModel, OpenAIChatCompletionsModel]) {
  const playbook = {
    match: [{ when: { system: "Billing." }, replies: REFUNDS }],
    replies: [{ tool_calls: [{ name: "transfer_to_billing" }] }],
  };
  testLoop(`the Agents SDK with a handoff, on ${Model.name},`, playbook, async (fetch, execute) => {
    const model = new Model(new OpenAI({ apiKey, fetch }), "gpt-5");
    const tools = [tool({ name: "refund", description: "", parameters: schema, execute })];
    const billing = new Agent({ name: "billing", instructions: "Billing.", model, tools });
    const triage = new Agent({ name: "triage", instructions: "Triage.", model, handoffs: [billing] });
    return (await new Runner({ tracingDisabled: true }).run(triage, "Refund.")).finalOutput;
  });
}

const LANG_CHAIN = {
  chat: (fetch) => new ChatOpenAI({ apiKey, model: "gpt-4.1", maxRetries: 0, configuration: { fetch } }),
  responses: (fetch) =>
    new ChatOpenAI({ apiKey, model: "gpt-5", useResponsesApi: true, maxRetries: 0, configuration: { fetch } }),
  anthropic: (fetch) =>
    new ChatAnthropic({ apiKey, model: "claude-sonnet-4-5", maxRetries: 0, clientOptions: { fetch } }),
};

for (const [api, createModel] of Object.entries(LANG_CHAIN)) {
  testLoop(`LangGraph on ${api}`, { replies: REFUNDS }, async (fetch, refund) => {
    const agent = createReactAgent({
      llm: createModel(fetch),
      tools: [langChainTool(refund, { name: "refund", schema })],
    });
    return (await agent.invoke({ messages: [{ role: "user", content: "Refund." }] })).messages.at(-1).text;
  });

  Deno.test(`LangChain on ${api} recognizes the named faults`, async () => {
    const invokeWithFault = (name) => createModel(createMockLlm({ replies: [{ fail: [name] }] }).fetch).invoke("Hi");
    await assert.rejects(invokeWithFault("context_overflow"), ContextOverflowError.isInstance);
    await assert.rejects(invokeWithFault("rate_limit"), { lc_error_code: "MODEL_RATE_LIMIT" });
    await assert.rejects(invokeWithFault("invalid_key"), { lc_error_code: "MODEL_AUTHENTICATION" });
  });
}

for (
  const [name, ai, create, model] of [
    ["ai 6 on Responses", ai6, createOpenAI6, "gpt-5"],
    ["ai 6 on Anthropic", ai6, createAnthropic6, "claude-sonnet-4-5"],
    ["ai 7 on Responses", ai7, createOpenAI, "gpt-5"],
    ["ai 7 on Anthropic", ai7, createAnthropic, "claude-sonnet-4-5"],
    ["ai 7 on Gemini", ai7, createGoogleGenerativeAI, "gemini-3-pro-preview"],
  ]
) {
  testLoop(name, { replies: REFUNDS }, async (fetch, execute) => {
    const tools = { refund: ai.tool({ inputSchema: schema, execute }) };
    const options = { model: create({ apiKey, fetch })(model), prompt: "Refund.", tools, stopWhen: ai.stepCountIs(5) };
    return (await ai.generateText(options)).text;
  });
}
