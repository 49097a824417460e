// Requests that vendors refuse, and replies that they could not produce.
import assert from "node:assert/strict";
import { createMockLlm } from "../../mock_llm.ts";
import { APIS, called, post, reply, requestFor, result, said, testEachApi, user } from "../support/wire.ts";

const [CHAT, RESPONSES, ANTHROPIC, GEMINI] = APIS;
const PLAYBOOK = { match: [{ when: { model: { contains: "m" } }, content: "{}" }] };
const tools = [{ name: "t" }];
const openSchema = {
  type: "object",
  properties: { a: { type: "object" } },
  required: ["a"],
  additionalProperties: false,
};
const optionalSchema = { type: "object", properties: { a: {} }, additionalProperties: false };
const toolRound = [user("Hi"), called("a"), result("a", "1")];
const cachedBlocks = Array(5).fill({ type: "text", text: "x", cache_control: { type: "ephemeral" } });
const reasoning = { type: "reasoning", id: "rs_1", summary: [] };

/** Each row has the APIs, the request options, the expected error, and an optional mutation of the body. */
const REFUSED = [
  [
    APIS,
    { transcript: [user("Hi"), result("a", "1")] },
    /\[1\].* (is a result for "a"|has 1 function response after a turn with 0)/,
  ],
  [
    APIS,
    { transcript: [user("Hi"), called("a", "b"), result("a", "1")] },
    /has the call "b" to t|with 2 calls, to t, t/,
  ],
  [APIS, { transcript: [user("Hi"), called("a"), user("More")] }, /has the call "a" to t|with 1 call/],
  [APIS, { transcript: [user("Hi"), called("a")] }, /has the call "a" to t|with 1 call/],
  [[CHAT, ANTHROPIC, GEMINI], { transcript: [user("Hi"), called("a"), user("More"), result("a", "1")] }, /call/],
  [
    [CHAT, ANTHROPIC, GEMINI],
    { transcript: [...toolRound, result("a", "1")] },
    /no unanswered call|after a turn with 0/,
  ],
  [[CHAT, RESPONSES, ANTHROPIC], { transcript: [user("Hi"), called("a"), result("b", "1")] }, /is a result for "b"/],
  [APIS, { tools: [{ name: "look up" }] }, /"look up"/],
  [[CHAT, RESPONSES, ANTHROPIC], { tools: [{ name: "notes.add" }] }, /tools\[0\].*name is "notes.add"/],
  [
    [CHAT, RESPONSES, ANTHROPIC],
    { tools: [{ name: "t", strict: true, parameters: openSchema }] },
    /properties.a needs additionalProperties: false, in the strict schema of "t"/,
  ],
  [[CHAT, RESPONSES], { tools: [{ name: "t", strict: true, parameters: optionalSchema }] }, /required lacks "a"/],
  [[ANTHROPIC, GEMINI], { tools: [...tools, ...tools] }, /has "t" twice/],
  [[CHAT, RESPONSES, ANTHROPIC], { extra: { temperature: -1 } }, /temperature is -1/],
  [
    [CHAT],
    { extra: { response_format: { json_schema: { name: "r", strict: true, schema: openSchema } } } },
    /schema of "r"/,
  ],
  [
    [CHAT],
    { tools, extra: { tool_choice: { type: "function", function: { name: "u" } } } },
    /names "u", which is not on offer/,
  ],
  [[RESPONSES], { tools, extra: { tool_choice: { type: "function", name: "u" } } }, /names "u"/],
  [[ANTHROPIC], { tools, extra: { tool_choice: { type: "tool", name: "u" } } }, /names "u"/],
  [[GEMINI], { tools, extra: { toolConfig: { functionCallingConfig: { allowedFunctionNames: ["u"] } } } }, /names "u"/],
  [[CHAT, RESPONSES], { extra: { tool_choice: "required" } }, /tool_choice/],
  [[CHAT], { extra: { tools: [{ type: "function", name: "t" }] } }, /tools\[0\].function is missing/],
  [[RESPONSES, ANTHROPIC, GEMINI], { extra: { tools: [{ type: "function", function: { name: "t" } }] } }, /tools\[0\]/],
  [
    [CHAT],
    { transcript: toolRound },
    /arguments is an object/,
    (body) => body.messages[1].tool_calls[0].function.arguments = {},
  ],
  [[RESPONSES], { transcript: toolRound }, /arguments is an object/, (body) => body.input[1].arguments = {}],
  [
    [CHAT],
    { transcript: [user("Hi"), said("a"), user("b")] },
    /tool_calls is empty/,
    (body) => body.messages[1].tool_calls = [],
  ],
  [[RESPONSES], {}, /reasoning "rs_1", without/, (body) => body.input.unshift(reasoning)],
  [
    [RESPONSES],
    {},
    /reasoning "rs_1", without/,
    (body) => body.input.unshift(reasoning, { role: "assistant", content: "Changed." }),
  ],
  [[ANTHROPIC], { transcript: [user([{ type: "text", text: "" }])] }, /content\[0\].text is empty/],
  [[ANTHROPIC], { transcript: [user("")] }, /content is empty/],
  [[ANTHROPIC], { transcript: [...toolRound, called("a"), result("a", "2")] }, /as an earlier call's is/],
  [[ANTHROPIC], { extra: { thinking: { type: "enabled", budget_tokens: 1023 } } }, /budget_tokens is 1023/],
  [[ANTHROPIC], { extra: { system: cachedBlocks } }, /is on 5 blocks/],
  [
    [GEMINI],
    { transcript: toolRound, model: "gemini-3-pro" },
    /contents\[1\] has the call to t without its thoughtSignature/,
  ],
];

testEachApi("what the vendor refuses is refused, unless the playbook or the reply is lenient", async (api) => {
  const lenient = [
    { ...PLAYBOOK, strict: false },
    { match: [{ ...PLAYBOOK.match[0], strict: false }] },
    { turns: [{}] },
    "final",
  ];
  for (const [, options, expectedError, mutate] of REFUSED.filter(([apis]) => apis.includes(api))) {
    const [path, body] = requestFor(api, options);
    mutate?.(body);
    const llm = createMockLlm(PLAYBOOK);
    const response = await post(llm, path, body);
    assert.equal(response.status, 400, String(expectedError));
    assert.match((await response.json()).error.message, expectedError);
    assert.throws(() => llm.verify(), expectedError);
    for (const playbook of lenient) {
      assert.equal((await post(createMockLlm(playbook), path, body)).status, 200, String(expectedError));
    }
  }
  assert.equal(
    (await reply(createMockLlm(PLAYBOOK), api, { transcript: [...toolRound, said("a"), user("b")], tools })).text,
    "{}",
  );
});

Deno.test("thinking and signatures that we sent must come back unchanged", async () => {
  const playbook = { replies: [{ reasoning: "Hm.", tool_calls: [{ name: "t" }] }, {}] };
  const mutations = {
    [ANTHROPIC]: [
      (block) => block.thinking += "!",
      (block) => block.signature += "x",
      (block) => delete block.signature,
    ],
    [GEMINI]: [(_, call) => delete call.thoughtSignature],
  };
  for (const [api, list] of Object.entries(mutations)) {
    for (const mutate of [undefined, ...list]) {
      const llm = createMockLlm(playbook);
      const options = { tools, model: "gemini-3-pro" };
      const sent = await (await post(llm, ...requestFor(api, options))).json();
      const blocks = sent.content ?? sent.candidates[0].content.parts;
      mutate?.(...blocks);
      const [path, body] = requestFor(api, {
        ...options,
        transcript: [user("Hi"), called("call_1"), result("call_1", "")],
      });
      Object.assign((body.messages ?? body.contents)[1], { [sent.content ? "content" : "parts"]: blocks });
      assert.equal((await post(llm, path, body)).status, mutate ? 400 : 200);
    }
  }
});

Deno.test("after previous_response_id, each call needs its output", async () => {
  const llm = createMockLlm({ replies: [{ tool_calls: [{ name: "t" }, { name: "t" }] }, { content: "Done." }] });
  const extra = { previous_response_id: (await reply(llm, RESPONSES, { tools })).id };
  const sendResults = (...ids) => reply(llm, RESPONSES, { transcript: ids.map((id) => result(id, "")), extra });
  assert.match((await sendResults("call_1")).error, /has the call "call_2"/);
  assert.match((await sendResults("call_1", "call_2", "call_3")).error, /is a result for "call_3"/);
  assert.equal((await sendResults("call_2", "call_1")).text, "Done.");
});

testEachApi("a call to a tool that is not offered, or text that violates the schema, is a miss", async (api) => {
  const turn = { tool_calls: [{ name: "lokup" }] };
  const offered = { tools: [{ name: "lookup" }] };
  assert.match((await reply(createMockLlm({ replies: [turn] }), api, offered)).error, /did you mean "lookup"/);
  assert.equal(
    (await reply(createMockLlm({ replies: [{ ...turn, strict: false }] }), api, offered)).calls[0].name,
    "lokup",
  );

  const schema = {
    type: "object",
    properties: { n: { type: "integer" } },
    required: ["n"],
    additionalProperties: false,
  };
  const format = { type: "json_schema", name: "r", strict: true, schema };
  const extra = {
    [CHAT]: { response_format: { type: "json_schema", json_schema: format } },
    [RESPONSES]: { text: { format } },
    [ANTHROPIC]: { output_config: { format } },
    [GEMINI]: {
      generationConfig: { responseSchema: { type: "OBJECT", properties: { n: { type: "INTEGER" } }, required: ["n"] } },
    },
  }[api];
  const fetchReplyWithContent = (content, strict) =>
    reply(createMockLlm({ replies: [{ content }], strict }), api, { extra });
  assert.equal((await fetchReplyWithContent({ n: 1 })).text, '{"n":1}');
  assert.match((await fetchReplyWithContent({ n: "1" })).error, /content.n is "1", and must be integer/);
  assert.match((await fetchReplyWithContent("Sure!")).error, /which is not JSON/);
  assert.equal((await fetchReplyWithContent("Sure!", false)).text, "Sure!");
});
