import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { createMockLlm, startMockLlm } from "../../mock_llm.ts";
import { until } from "../support/cli.ts";

const user = (content) => ({ role: "user", content });
const post = async (llm, path, body) => {
  const response = await llm.fetch(`http://127.0.0.1/v1/${path}`, {
    method: "POST",
    body: JSON.stringify({ model: "m", ...body }),
  });
  return { status: response.status, ...await response.json() };
};
const postChat = (llm, body) => post(llm, "chat/completions", { messages: [user("Hi")], ...body });
const fetchReplyText = async (...args) => (await postChat(...args)).choices[0].message.content;
const parameters = {
  type: "object",
  properties: { id: { type: "number" } },
  required: ["id"],
  additionalProperties: false,
};
const tools = [{ type: "function", function: { name: "refund", strict: true, parameters } }];
const refund = { name: "refund", arguments: { id: 1 } };

Deno.test("a rule whose fault was never retried fails verify, and an entry that is only a fault does not", async () => {
  const when = { last_user: "Hi" };
  const retried = createMockLlm({ match: [{ when, fail: ["rate_limit"], content: "Hello." }] });
  await postChat(retried);
  assert.throws(retried.verify, /unused: match\[0\]/);
  await postChat(retried);
  retried.verify();

  const failing = createMockLlm({ sequence: [{ fail: [{ error: "invalid_key", times: 2 }] }, { content: "Next." }] });
  await postChat(failing);
  assert.throws(failing.verify, /sequence\[0\]/);
  assert.equal((await postChat(failing)).status, 401);
  assert.equal(await fetchReplyText(failing), "Next.");
  failing.verify();
});

Deno.test("a client that sends its body late and then disconnects has not received the reply", async () => {
  await using llm = await startMockLlm({
    sequence: [{ content: "Slow.", delay_ms: 150, asked: "Hi" }, { content: "Next.", asked: "Hi" }],
  });
  const socket = await Deno.connect({ hostname: "127.0.0.1", port: +new URL(llm.url).port });
  const body = JSON.stringify({ model: "m", messages: [user("Hi")] });
  for (
    const part of [`POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: ${body.length}\r\n\r\n`, body]
  ) {
    await socket.write(new TextEncoder().encode(part));
    await delay(20); // Sends the headers and the body in separate packets.
  }
  await until(() => llm.requests.length);
  socket.close();
  // A request that fails `asked` consumes no entry, and its error names the next one.
  await until(async () => /sequence\[0\]:/.test((await postChat(llm, { messages: [user("Probe")] })).error.message));
  assert.throws(llm.verify, /unused: sequence\[0\], sequence\[1\]/);
  assert.equal(await fetchReplyText(llm), "Slow.");
});

Deno.test("a call must fit a strict tool's schema", async () => {
  const llm = createMockLlm({ replies: [{ tool_calls: [{ name: "refund", arguments: { order: 1 } }] }] });
  assert.match((await postChat(llm, { tools })).error.message, /breaks the strict schema of "refund".*\bid\b/);
  const nonStrictTools = [{ type: "function", function: { name: "refund", parameters } }];
  assert.equal((await postChat(llm, { tools: nonStrictTools })).status, 200);
});

Deno.test("verify fails on a reply that the request forbids, unless the reply is lenient", async () => {
  for (
    const [request, reply, expectedError] of [
      [{ tools, tool_choice: "none" }, { tool_calls: [refund] }, /allows none/],
      [{ tools, tool_choice: "required" }, { content: "Hi." }, /demands one/],
      [{ tools, tool_choice: { type: "function", function: { name: "refund" } } }, {}, /does not call "refund"/],
      [{ tools, parallel_tool_calls: false }, { tool_calls: [refund, refund] }, /parallel calls/],
      [{ response_format: { type: "json_object" } }, { content: "Prose." }, /not JSON/],
    ]
  ) {
    const [strict, lenient] = [reply, { ...reply, strict: false }].map((turn) => createMockLlm({ replies: [turn] }));
    for (const llm of [strict, lenient]) await postChat(llm, request);
    assert.throws(strict.verify, expectedError);
    lenient.verify();
  }
  const llm = createMockLlm({ replies: [{ tool_calls: [refund] }] });
  await postChat(llm, { tools, tool_choice: "required", parallel_tool_calls: false });
  llm.verify();
});

Deno.test("a reply is recognized without its <think> block, and verify explains a repeated reply", async () => {
  const llm = createMockLlm({ replies: [{ content: "<think>Let me consider this.</think>Hi." }, { content: "Bye." }] });
  await postChat(llm);
  await postChat(llm, { messages: [user("Other")] });
  assert.throws(llm.verify, /replies\[0\] was sent 2 times.*use sequence/);
  assert.equal(
    await fetchReplyText(llm, { messages: [user("Hi"), { role: "assistant", content: "Hi." }, user("Go")] }),
    "Bye.",
  );
});

Deno.test("a forgotten await and an undefined condition are refused", () => {
  assert.throws(() => createMockLlm({ replies: [Promise.resolve({})] }), /is a promise/);
  assert.throws(() => createMockLlm({ replies: [{ content: Promise.resolve("") }] }), /is a promise/);
  assert.throws(
    () => createMockLlm({ match: [{ when: { model: "m", last_user: undefined } }] }),
    /last_user: is undefined/,
  );
});

Deno.test("an unstored response, a system message first and an empty input are refused by name", async () => {
  const llm = createMockLlm({ replies: [{}, {}] });
  const { id } = await post(llm, "responses", { input: "Hi", store: false });
  for (
    const [path, body, expectedError] of [
      ["responses", { input: "On", previous_response_id: id }, /store: false/],
      ["messages", { max_tokens: 9, messages: [{ role: "system", content: "Be" }, user("Hi")] }, /messages\[0\].role/],
      ["embeddings", { input: ["a", ""] }, /input\[1\]/],
    ]
  ) assert.match((await post(llm, path, body)).error.message, expectedError);
});

Deno.test("a round amount is not masked as a timestamp", async () => {
  const llm = createMockLlm({ replies: [{ asked: "Send 1800000000 at 1799271234" }] });
  assert.equal((await postChat(llm, { messages: [user("Send 1800000000 at 1799279999")] })).status, 200);
  assert.equal((await postChat(llm, { messages: [user("Send 1900000000 at 1799271234")] })).status, 400);
});
