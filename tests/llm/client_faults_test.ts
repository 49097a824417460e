// Common defects of mock LLMs that break clients. The one about recording is in tests/e2e/record_test.ts.
import assert from "node:assert/strict";
import { createMockLlm, parsePlaybook, startMockLlm } from "../../mock_llm.ts";
import { ask, called, eventsOf, post, reply, requestFor, result, said, testEachApi, user } from "../support/wire.ts";

const createCall = (id) => ({ name: "lookup", arguments: { id, note: "long enough to be cut into several pieces" } });
const PLAYBOOK = {
  strict: false,
  replies: [{ tool_calls: [createCall(1)] }, { tool_calls: [createCall(2)] }, { content: "Done." }],
};
const AFTER_FIRST_CALL = [user("Hi"), called("call_1"), result("call_1", "one")];

testEachApi("a request sent twice gets the same bytes, from any server", async (api) => {
  for (const stream of [false, true]) {
    const llm = createMockLlm(PLAYBOOK);
    const [first, ...others] = await Promise.all(
      [llm, llm, createMockLlm(PLAYBOOK)].map(async (item) => await (await ask(item, api, { stream })).text()),
    );
    assert.deepEqual(others, [first, first]);
  }
});

testEachApi("a title request and an interleaved conversation do not advance the playbook", async (api) => {
  const llm = createMockLlm(PLAYBOOK);
  const fetchNextCallId = async (transcript) => (await reply(llm, api, { transcript })).calls[0].args.id;
  await fetchNextCallId([user("Write a title.")]);
  assert.deepEqual(
    [
      await fetchNextCallId([user("Hi")]),
      await fetchNextCallId([user("Other")]),
      await fetchNextCallId([
        user("Hi"),
        called({ id: "call_1", name: "lookup", args: createCall(1).arguments }),
        result("call_1", "one"),
      ]),
      await fetchNextCallId([user("Third")]),
    ],
    [1, 1, 2, 1],
  );
});

testEachApi("a last_user rule matches only if the last message is the user's", async (api) => {
  const llm = createMockLlm({
    match: [{ when: { last_user: "Hi" }, tool_calls: [createCall(1)] }],
    turns: [{ content: "Next." }],
  });
  assert.equal((await reply(llm, api)).calls.length, 1);
  assert.equal((await reply(llm, api, { transcript: AFTER_FIRST_CALL })).text, "Next.");
});

testEachApi("a last_tool_result rule does not match an earlier turn's result", async (api) => {
  const llm = createMockLlm({
    match: [{ when: { last_tool_result: "one" }, content: "Rule." }],
    turns: [{ content: "Next." }],
  });
  assert.equal((await reply(llm, api, { transcript: AFTER_FIRST_CALL })).text, "Rule.");
  assert.equal(
    (await reply(llm, api, { transcript: [...AFTER_FIRST_CALL, said("Rule."), user("More")] })).text,
    "Next.",
  );
});

Deno.test("anthropic: text beside a tool result is not a new user turn", async () => {
  const llm = createMockLlm({
    match: [{ when: { last_user: { contains: "reminder" } }, content: "User." }, {
      when: { last_tool_result: "one" },
      content: "Tool.",
    }],
  });
  const [path, body] = requestFor("anthropic", { transcript: AFTER_FIRST_CALL });
  body.messages[2].content.push({ type: "text", text: "A reminder." });
  assert.equal((await (await post(llm, path, body)).json()).content[0].text, "Tool.");
});

testEachApi("text and two calls are one model reply", async (api) => {
  const llm = createMockLlm({
    replies: [{ content: "Looking.", tool_calls: [{ name: "t" }, { name: "t" }] }, { content: "Next." }],
  });
  await reply(llm, api, { tools: [{ name: "t" }] });
  const transcript = [user("Hi"), { model: "Looking.", calls: ["a", "b"] }, result("a", "1"), result("b", "2")];
  const [path, body] = requestFor(api, { transcript });
  body.contents?.at(-2).parts.push(...body.contents.pop().parts);
  assert.match(await (await post(llm, path, body)).text(), /Next\./);
});

Deno.test("streamed calls have an index each, one id and name, and deltas that join", async () => {
  const llm = createMockLlm({ turns: [{ tool_calls: [createCall(1), createCall(2)] }] });
  const fetchEvents = async (api) => eventsOf(await (await ask(llm, api, { stream: true })).text());
  const deltasByApi = {
    "openai-chat": (await fetchEvents("openai-chat")).flatMap(({ choices }) => choices[0].delta.tool_calls ?? [])
      .map((delta) => [delta.index, delta.id, delta.function.name, delta.function.arguments]),
    "openai-responses": (await fetchEvents("openai-responses")).filter(({ type }) => /added|delta/.test(type))
      .map(({ output_index, item, delta }) => [output_index, item?.call_id, item?.name, delta]),
    anthropic: (await fetchEvents("anthropic")).map((
      { index, content_block: block, delta },
    ) => [index, block?.id, block?.name, delta?.partial_json]),
  };
  for (const list of Object.values(deltasByApi)) {
    for (const index of [0, 1]) {
      const getColumn = (i) => list.filter((delta) => delta[0] === index).map((delta) => delta[i]).filter(Boolean);
      assert.deepEqual([getColumn(1), getColumn(2)], [[`call_${index + 1}`], ["lookup"]]);
      assert.ok(getColumn(3).length > 1);
      assert.deepEqual(JSON.parse(getColumn(3).join("")), createCall(index + 1).arguments);
    }
  }
  const geminiCalls = (await fetchEvents("gemini"))[0].candidates[0].content.parts.map(({ functionCall }) =>
    functionCall
  );
  assert.equal(
    (await fetchEvents("openai-responses")).find(({ type }) => type.endsWith("arguments.done")).name,
    "lookup",
  );
  assert.deepEqual(geminiCalls.map(({ id, args }) => [id, args.id]), [["call_1", 1], ["call_2", 2]]);
});

testEachApi("arguments are JSON text on OpenAI's APIs and an object on the others", async (api) => {
  const text = await (await ask(createMockLlm(PLAYBOOK), api)).text();
  assert.match(text, api.startsWith("openai") ? /"arguments":"\{\\"id\\":1,/ : /"(input|args)":\{"id":1,/);
});

testEachApi("two tool turns in a row have different call ids and message ids", async (api) => {
  const llm = createMockLlm("spawn-churn");
  const [first, second] = [await reply(llm, api), await reply(llm, api, { transcript: AFTER_FIRST_CALL })];
  assert.deepEqual([first.calls[0].id, second.calls[0].id], ["call_1", "call_2"]);
  assert.notEqual(first.id, second.id);
});

Deno.test("a chat stream has one finish reason, usage only when asked, then [DONE] and the end", async () => {
  await using llm = await startMockLlm();
  for (const include_usage of [false, true]) {
    const text = await (await ask(llm, "openai-chat", { stream: true, extra: { stream_options: { include_usage } } }))
      .text();
    const fetchEvents = eventsOf(text);
    assert.deepEqual(fetchEvents.flatMap(({ choices }) => choices[0]?.finish_reason ?? []), ["stop"]);
    assert.deepEqual(fetchEvents.filter(({ usage }) => usage).map(({ choices }) => choices), include_usage ? [[]] : []);
    assert.ok(text.endsWith("\n\ndata: [DONE]\n\n"));
  }
});

testEachApi("a scripted error on a stream has its real status", async (api) => {
  const response = await ask(createMockLlm({ turns: [{ fail: [{ status: 503, retry_after_ms: 1500 }] }] }), api, {
    stream: true,
  });
  assert.deepEqual([response.status, response.headers.get("content-type"), response.headers.get("retry-after")], [
    503,
    "application/json",
    "2",
  ]);
  assert.match((await response.json()).error.message, /503/);
});

testEachApi("content in parts reads as the string does, and an image is ignored", async (api) => {
  const parts = {
    "openai-chat": [{ type: "image_url", image_url: { url: "data:image/png;base64,AA==" } }, {
      type: "text",
      text: "Hi",
    }],
    "openai-responses": [{ type: "input_image", image_url: "data:image/png;base64,AA==" }, {
      type: "input_text",
      text: "Hi",
    }],
    anthropic: [{ type: "image", source: { type: "base64", media_type: "image/png", data: "AA==" } }, {
      type: "text",
      text: "Hi",
    }],
    gemini: [{ inlineData: { mimeType: "image/png", data: "AA==" } }, { text: "Hi" }],
  };
  const llm = createMockLlm({ match: [{ when: { last_user: "Hi" }, content: "Read." }] });
  assert.equal((await reply(llm, api, { transcript: [user(parts[api])] })).text, "Read.");
});

testEachApi("unknown request fields and tool schemas are accepted", async (api) => {
  const tools = [{ name: "odd", parameters: { $ref: "#/x", "x-new": [null] }, novel: true }];
  assert.equal(
    (await reply(createMockLlm(), api, { tools, extra: { from_the_future: { a: [1] } } })).text,
    "mock-llm done",
  );
});

testEachApi("an emoji is never split between chunks", async (api) => {
  for (const emoji of ["😀", "👩‍👩‍👧", "🇫🇷", "👍🏽"]) {
    for (let pad = 12; pad <= 21; pad++) {
      const llm = createMockLlm({ turns: [{ content: `${"a".repeat(pad)}${emoji} and more` }] });
      const fetchEvents = eventsOf(await (await ask(llm, api, { stream: true })).text());
      const deltas = fetchEvents.map((e) =>
        e.choices?.[0].delta.content ?? e.candidates?.[0].content.parts[0].text ?? e.delta?.text ?? e.delta
      );
      assert.ok(deltas.some((delta) => typeof delta === "string" && delta.includes(emoji)), `${emoji} after ${pad}`);
    }
  }
});

Deno.test("text typed for content is refused at load, naming the key", () => {
  assert.throws(() => parsePlaybook("replies:\n  - text: Hi", "p.yaml"), {
    message: 'p.yaml:2:5: replies[0]: unknown key "text": did you mean "content"?',
  });
});

testEachApi("a preflight is allowed on model routes and never on control routes", async (api) => {
  await using llm = await startMockLlm();
  const headers = { origin: "http://app.test", "access-control-request-headers": "x-api-key, x-stainless-os" };
  const [model, control] = await Promise.all(
    [requestFor(api)[0], "/_understudy/requests"].map((path) => fetch(llm.url + path, { method: "OPTIONS", headers })),
  );
  await control.text();
  const response = await ask(llm, api, { init: { headers } });
  await response.text();
  for (const item of [model, response]) assert.equal(item.headers.get("access-control-allow-origin"), "*");
  assert.deepEqual([model.status, model.headers.get("access-control-allow-headers")], [
    204,
    "x-api-key, x-stainless-os",
  ]);
  assert.deepEqual([control.status, control.headers.get("access-control-allow-origin")], [403, null]);
});

testEachApi("a query string, a prefix or a missing /v1 is the same route", async (api) => {
  const llm = createMockLlm();
  const [path, body] = requestFor(api);
  const paths = [path, `${path}?beta=true`, path.replace(/^\/v1\w*/, ""), `/proxy${path}`, `${path}/`];
  const texts = await Promise.all(paths.map(async (item) => await (await post(llm, item, body)).text()));
  assert.match(texts[0], /mock-llm done/);
  assert.equal(new Set(texts).size, 1);
});
