// A playbook's index depends only on the replies that this server sent, whatever else a transcript contains.
import assert from "node:assert/strict";
import { createMockLlm, startMockLlm } from "../../mock_llm.ts";
import { until } from "../support/cli.ts";
import { ask, called, post, reply, requestFor, result, said, testEachApi, user } from "../support/wire.ts";

const createTextTurns = (...texts) => texts.map((content) => ({ content }));
const tools = [{ name: "t" }];
const createCallTurn = (n) => ({ tool_calls: [{ name: "t", arguments: { n } }] });

testEachApi("examples, greetings and prefills do not advance the playbook", async (api) => {
  const llm = createMockLlm({ replies: createTextTurns("positive", "second") });
  const text = async (...transcript) => (await reply(llm, api, { transcript })).text;
  const examples = [user("Good"), said("positive"), user("Bad"), said("negative"), user("Fine")];
  assert.deepEqual([await text(...examples), await text(...examples)], ["positive", "positive"]);
  assert.equal(await text(...examples, said("positive"), user("More")), "second");
  assert.equal(await text(said("Hello! How can I help?"), user("Hi")), "positive");
  assert.equal(await text(user("Hi"), said("{")), "positive");
  const llmWithRule = createMockLlm({ match: [{ when: { last_user: "Hi" }, content: "Rule." }] });
  assert.equal((await reply(llmWithRule, api, { transcript: [user("Hi"), said("{")] })).text, "Rule.");
  assert.equal((await reply(llmWithRule, api, { transcript: [user("Hi"), said("Rule.")] })).status, 400);
});

testEachApi("a reply is recognized when the client has wrapped or reformatted it", async (api) => {
  const llm = createMockLlm({ replies: createTextTurns({ label: "bug", sure: true }, "second") });
  await reply(llm, api);
  for (const changed of ['{ "label": "bug",\n "sure": true }', '<name>a</name>{"label":"bug","sure":true}']) {
    assert.equal((await reply(llm, api, { transcript: [user("Other"), said(changed), user("More")] })).text, "second");
  }
});

testEachApi("each list keeps its own index through handoffs", async (api) => {
  const llm = createMockLlm({
    match: [{ when: { system: "billing" }, replies: [createCallTurn(1), createCallTurn(2)] }],
    replies: [createCallTurn(1), { content: "Back." }],
  });
  const transcript = [user("Hi")];
  const entries = [];
  for (const system of ["triage", "billing", "billing", "triage"]) {
    const { calls } = await reply(llm, api, { transcript, tools, system });
    if (calls.length > 0) transcript.push(called(...calls), result(calls[0].id, "ok"));
    entries.push(llm.requests.at(-1).entry);
  }
  assert.deepEqual(entries, ["replies[0]", "match[0].replies[0]", "match[0].replies[1]", "replies[1]"]);
  llm.verify();
});

testEachApi(
  "a client that keeps only its last round completes the playbook, even where replies repeat",
  async (api) => {
    const llm = createMockLlm({
      replies: [createCallTurn(1), createCallTurn(1), createCallTurn(1), createCallTurn(2), { content: "End." }],
    });
    for (const prompt of ["One", "Two"]) {
      let round = [];
      const outputs = [];
      for (let i = 0; i < 5; i++) {
        const { calls, text } = await reply(llm, api, { transcript: [user(prompt), ...round], tools });
        outputs.push(text ?? calls[0].args.n);
        round = [called(...calls), result(calls[0]?.id, "ok")];
      }
      assert.deepEqual(outputs, [1, 1, 1, 2, "End."]);
    }
  },
);

Deno.test("a reply that comes back as two messages counts once", async () => {
  const repeatedTurn = { content: "Looking.", ...createCallTurn(1) };
  const llm = createMockLlm({ replies: [repeatedTurn, repeatedTurn, { content: "End." }] });
  const { calls } = await reply(llm, "openai-chat", { tools });
  await reply(llm, "openai-chat", {
    tools,
    transcript: [user("Hi"), said("Looking."), called(...calls), result("call_1", "")],
  });
  assert.equal(llm.requests[1].entry, "replies[1]");
});

testEachApi("a new server resumes from a transcript of the playbook's first replies", async (api) => {
  const transcript = [
    user("Hi"),
    called({ id: "x", name: "t", args: { n: 1 } }),
    result("x", ""),
    said("two"),
    user("More"),
  ];
  const llm = createMockLlm({ replies: [createCallTurn(1), ...createTextTurns("two", "three")] });
  assert.equal((await reply(llm, api, { transcript })).text, "three");
  assert.throws(() => llm.verify(), /unused: replies\[0\], replies\[1\]$/);
});

testEachApi("a recording of 0.1.0 counts every reply of the model", async (api) => {
  const usage = { prompt_tokens: 1, completion_tokens: 1 };
  const llm = createMockLlm({ replies: createTextTurns("one", "two").map((turn) => ({ ...turn, usage })) });
  assert.equal((await reply(llm, api, { transcript: [user("Hi"), said("Rewritten."), user("More")] })).text, "two");
});

Deno.test("previous_response_id and conversation keep each list's index", async () => {
  for (const createReference of [(id) => ({ previous_response_id: id }), () => ({ conversation: "conv_1" })]) {
    const llm = createMockLlm({
      match: [{ when: { model: "b" }, replies: createTextTurns("b0") }],
      replies: createTextTurns("a0", "a1"),
    });
    let last = {};
    for (const text of ["a0", "b0", "a1"]) {
      last = await reply(llm, "openai-responses", { model: text[0], extra: createReference(last.id) });
      assert.equal(last.text, text);
    }
  }
});

testEachApi("a sequence is served in order of arrival, and advances only after a complete reply", async (api) => {
  const content = "draft, which is long enough for several chunks";
  const slow = { content, delay_ms: 100, chunk_delay_ms: 20, asked: "Hi" };
  await using llm = await startMockLlm({
    sequence: [{ content: "outline", fail: [{ status: 500 }] }, slow, { content: "polish", asked: "Hi" }],
  });
  assert.equal((await reply(llm, api)).status, 500);
  assert.equal((await reply(llm, api)).text, "outline");
  const controller = new AbortController();
  const aborted = ask(llm, api, { init: { signal: controller.signal } }).catch(() => {});
  await until(() => llm.requests.length === 3);
  controller.abort();
  await aborted;
  // A request that fails `asked` consumes no entry, and its error names the next one.
  await until(async () => /sequence\[1\]:/.test((await reply(llm, api, { transcript: [user("Probe")] })).error));
  const texts = await Promise.all([reply(llm, api), reply(llm, api)]);
  assert.deepEqual(texts.map(({ text }) => text).sort(), [slow.content, "polish"]);
  assert.throws(llm.verify, ({ message }) => message.includes("Probe") && !message.includes("unused"));
  assert.match((await reply(llm, api)).error, /sequence: has 3 entries, and this request needs sequence\[3\]/);
});

testEachApi("verify throws on an error that the client caught, and the journal has its cause", async (api) => {
  const llm = createMockLlm({ replies: createTextTurns("one", "two") });
  await reply(llm, api);
  assert.throws(() => llm.verify(), /unused: replies\[1\]/);
  await reply(llm, api, { transcript: [user("Hi"), said("one"), user("More")] });
  llm.verify();
  await post(llm, requestFor(api)[0], "{");
  assert.throws(() => llm.verify(), /not valid JSON/);
  assert.match(llm.requests[2].problem, /not valid JSON/);
  llm.reset();
  assert.throws(() => llm.verify(), /unused: replies\[0\], replies\[1\]$/);
  assert.throws(() => createMockLlm({ match: [{ when: { model: "m" } }] }).verify(), /never called/);
});

testEachApi("the journal gives a request in one form", async (api) => {
  const llm = createMockLlm();
  const call = { id: "a", name: "t", args: { n: 1 } };
  const parameters = { type: "object" };
  const transcript = [user("Hi"), { model: "Looking.", calls: [call] }, result("a", "found")];
  await reply(llm, api, { transcript, system: "Be brief.", tools: [{ name: "t", parameters }] });
  assert.deepEqual(llm.requests[0].conversation, {
    model: "m",
    system: "Be brief.",
    messages: [
      { role: "user", text: "Hi" },
      { role: "assistant", text: "Looking.", tool_calls: [{ id: "a", name: "t", arguments: { n: 1 } }] },
      { role: "tool", text: "found", tool_call_id: "a" },
    ],
    tools: [{ name: "t", parameters }],
  });
});
