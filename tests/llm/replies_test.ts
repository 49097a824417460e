// How a request's settings affect a reply, and the routes other than conversations.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { createMockLlm, parsePlaybook } from "../../mock_llm.ts";
import { APIS, ask, eventsOf, post, reply, requestFor, testEachApi, user } from "../support/wire.ts";

const [CHAT, RESPONSES, ANTHROPIC, GEMINI] = APIS;
const postJson = async (...args) => await (await post(...args)).json();

Deno.test("n and candidateCount give that many choices, streamed too", async () => {
  const llm = createMockLlm({ replies: [{ content: "Hi." }] });
  for (const [api, extra] of [[CHAT, { n: 3 }], [GEMINI, { generationConfig: { candidateCount: 3 } }]]) {
    const unstreamed = await postJson(llm, ...requestFor(api, { extra }));
    const last = eventsOf(await (await ask(llm, api, { extra, stream: true })).text()).at(-1);
    for (const body of [unstreamed, last]) {
      assert.deepEqual((body.choices ?? body.candidates).map(({ index }) => index), [0, 1, 2]);
    }
  }
});

Deno.test("stop sequences and a token limit truncate a reply", async () => {
  const llm = createMockLlm({ replies: [{ content: "one two END three", usage: { completion_tokens: 17 } }] });
  for (
    const [api, extra, text, finish] of [
      [CHAT, { stop: "END" }, "one two ", "stop"],
      [CHAT, { stop: ["END"], max_completion_tokens: 3 }, "one", "length"],
      [RESPONSES, { max_output_tokens: 7 }, "one two", "max_output_tokens"],
      [ANTHROPIC, { stop_sequences: ["three", "two"] }, "one ", "stop_sequence"],
      [ANTHROPIC, { max_tokens: 3 }, "one", "max_tokens"],
      [GEMINI, { generationConfig: { stopSequences: ["END"] } }, "one two ", "STOP"],
      [GEMINI, { generation_config: { max_output_tokens: 3 } }, "one", "MAX_TOKENS"],
      [CHAT, { max_tokens: 17 }, "one two END three", "stop"],
    ]
  ) {
    const actual = await reply(llm, api, { extra });
    assert.deepEqual([actual.text, actual.finish], [text, finish]);
  }
});

testEachApi("a reply or its content may be a function", async (api) => {
  const llm = createMockLlm({
    sequence: [
      ({ messages }) => messages[0].text.toUpperCase(),
      { content: ({ model }) => Promise.resolve({ model }) },
      () => ({ tool_calls: [{ name: "t" }] }),
      () => ({ text: "typo" }),
    ],
  });
  const fetchNextReply = () => reply(llm, api, { tools: [{ name: "t" }] });
  assert.deepEqual([
    (await fetchNextReply()).text,
    (await fetchNextReply()).text,
    (await fetchNextReply()).calls[0].name,
  ], [
    "HI",
    '{"model":"m"}',
    "t",
  ]);
  assert.match((await fetchNextReply()).error, /its function failed: .*did you mean "content"/);
  assert.throws(
    () => createMockLlm({ replies: [{ tool_calls: [{ name: "t", arguments: { a() {} } }] }] }),
    /is a function/,
  );
});

Deno.test("named faults have each vendor's status and code, and a fault takes code, headers and times", async () => {
  const expected = {
    [CHAT]: "429 rate_limit_exceeded, 400 context_length_exceeded, 503 server_is_overloaded, 401 invalid_api_key",
    [ANTHROPIC]: "429 rate_limit_error, 400 invalid_request_error, 529 overloaded_error, 401 authentication_error",
    [GEMINI]: "429 RESOURCE_EXHAUSTED, 400 INVALID_ARGUMENT, 503 UNAVAILABLE, 400 INVALID_ARGUMENT",
  };
  for (const [api, faults] of Object.entries(expected)) {
    const llm = createMockLlm(
      parsePlaybook("{ _note: x, replies: [{ fail: [rate_limit, context_overflow, overloaded, invalid_key] }] }"),
    );
    const actual = [];
    for (let response; !(response = await ask(llm, api)).ok;) {
      const { error } = await response.json();
      actual.push(`${response.status} ${error.status ?? error.code ?? error.type}`);
    }
    assert.equal(actual.join(", "), faults);
    llm.verify();
  }
  const fail = [{ error: "rate_limit", code: "insufficient_quota", headers: { "Retry-After": "7" }, times: 2 }];
  const llm = createMockLlm({ replies: [{ fail }] });
  for (let i = 0; i < 2; i++) {
    const { headers, body } = await ask(llm, CHAT);
    assert.deepEqual([headers.get("retry-after"), headers.get("retry-after-ms")], ["7", null]);
    assert.equal((await new Response(body).json()).error.code, "insufficient_quota");
  }
  assert.ok((await ask(llm, CHAT)).ok);
  assert.throws(() => parsePlaybook("replies: [{ fail: [rate-limit] }]"), /did you mean "rate_limit"/);
  assert.throws(() => parsePlaybook('replies: [{ fail: [{ status: 500, headers: { a: "b\\nc" } }] }]'), /is no header/);
});

Deno.test("usage can be estimated, and have cached and reasoning tokens", async () => {
  const estimating = createMockLlm({ usage: "estimate", replies: [{ content: "x".repeat(40) }] });
  for (const size of [400, 800]) {
    const { usage } = await postJson(estimating, ...requestFor(CHAT, { transcript: [user("y".repeat(size))] }));
    assert.deepEqual([usage.prompt_tokens, usage.completion_tokens], [size / 4, 10]);
  }
  const llm = createMockLlm({ replies: [{ usage: { prompt_tokens: 100, cached_tokens: 80, reasoning_tokens: 20 } }] });
  const [chat, responses, anthropic, gemini] = await Promise.all(APIS.map((api) => postJson(llm, ...requestFor(api))));
  assert.deepEqual([chat.usage.prompt_tokens_details.cached_tokens, chat.usage.completion_tokens], [80, 25]);
  assert.equal(responses.usage.output_tokens_details.reasoning_tokens, 20);
  assert.deepEqual([anthropic.usage.input_tokens, anthropic.usage.cache_read_input_tokens], [20, 80]);
  assert.deepEqual([gemini.usageMetadata.candidatesTokenCount, gemini.usageMetadata.totalTokenCount], [5, 125]);
});

Deno.test("texts that share words have close vectors, and vectors can be scripted", async () => {
  const input = [
    "How do refunds work?",
    "Our refund policy",
    "How do I ship to the moon?",
    "退款政策",
    "如何退款",
    "天气很好",
  ];
  const vectors = (await postJson(createMockLlm(), "/v1/embeddings", { model: "e", input })).data.map(({ embedding }) =>
    embedding
  );
  const cosine = (a, b) => vectors[a].reduce((sum, component, i) => sum + component * vectors[b][i], 0);
  assert.ok(
    Math.abs(cosine(0, 0) - 1) < 1e-5 && cosine(0, 1) > cosine(0, 2) + 0.2 && cosine(3, 4) > cosine(3, 5) + 0.2,
  );

  const llm = createMockLlm({ embeddings: [{ input: "a", vector: [0.1, 0.2] }] });
  const content = { parts: [{ text: "a" }] };
  assert.deepEqual(await postJson(llm, "/v1beta/models/e:embedContent", { content }), {
    embedding: { values: [0.1, 0.2] },
  });
  assert.equal(
    (await postJson(llm, "/v1beta/models/e:batchEmbedContents", { requests: [{ content }, { content }] })).embeddings
      .length,
    2,
  );
  assert.match(
    (await postJson(llm, "/v1/embeddings", { model: "e", input: "b" })).error.message,
    /no vector of e for "b"/,
  );
});

Deno.test("gzip, stored prompts, Vertex and the rarer routes are answered, and what is past a limit is refused", async () => {
  const llm = createMockLlm({ replies: [{ content: "Hi." }] });
  const [path, body] = requestFor(CHAT);
  const postGzipped = (text) =>
    llm.fetch(`http://mock${path}`, { method: "POST", body: gzipSync(text), headers: { "content-encoding": "gzip" } });
  assert.match(await (await postGzipped(JSON.stringify(body))).text(), /Hi\./);
  assert.equal((await postGzipped(" ".repeat(65 << 20))).status, 413);
  assert.equal((await postJson(llm, "/v1/responses", { prompt: { id: "pmpt_1" } })).status, "completed");
  assert.equal((await postJson(llm, "/v1/responses/input_tokens", { model: "m", input: "12345678" })).input_tokens, 2);
  assert.equal((await (await llm.fetch("http://mock/v1/models/ft:a:b")).json()).id, "ft:a:b");
  const vertexBody = { ...requestFor(ANTHROPIC)[1], model: undefined };
  const vertex = "/v1/projects/p/locations/l/publishers/anthropic/models/claude@1";
  assert.equal((await postJson(llm, `${vertex}:rawPredict`, vertexBody)).model, "claude@1");
  assert.match(
    await (await post(llm, `${vertex}:streamRawPredict`, { ...vertexBody, stream: true })).text(),
    /message_stop/,
  );
  const deep = JSON.stringify(body).replace(/\}$/, `,"x":${"[".repeat(1e5)}${"]".repeat(1e5)}}`);
  assert.match((await postJson(llm, path, deep)).error.message, /128/);
  const shell = createMockLlm({ replies: [{ tool_calls: [{ shell: "ls" }] }] });
  assert.equal(
    (await reply(shell, CHAT, { tools: [{ name: "exec", description: { toString: 1 } }, { name: "bash" }] })).calls[0]
      .name,
    "bash",
  );
});
