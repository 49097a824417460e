import assert from "node:assert/strict";
import { createMockLlm, parsePlaybook } from "../../mock_llm.ts";
import { LOOPS, OUTCOME, PLAYBOOK } from "../support/sdk_loops.ts";
import { APIS, ask, called, post, reply, result, said, testEachApi, user } from "../support/wire.ts";

const createLlmFromYaml = (yaml) => createMockLlm(parsePlaybook(yaml));
const createResultRequest = (text) => ({ transcript: [user("Hi"), called("call_1"), result("call_1", text)] });

for (const [client, loop] of Object.entries(LOOPS)) {
  Deno.test(`${client} finishes the tool loop through fetch, with no socket`, async () => {
    for (const stream of [false, true]) {
      assert.deepEqual(
        await loop({ url: "http://127.0.0.1:1", fetch: createMockLlm(PLAYBOOK).fetch, stream }),
        OUTCOME,
      );
    }
  });
}

testEachApi("each condition tests its own part of the request", async (api) => {
  const llm = createLlmFromYaml(`
    match:
      - { when: { last_user: { contains: refund }, model: { pattern: '^gpt' } }, content: both }
      - { when: { system: { contains: pirate } }, content: system }
      - { when: { has_tool: search }, content: tool }
      - { when: { prompt: Count }, replies: [{ content: one }, { content: two }] }
      - { when: { any_message: { contains: secret }, after_replies: 1 }, content: seen }
      - { when_contains: RAW, content: raw }
    turns: [{ content: none }]`);
  const text = async (options) => (await reply(llm, api, options)).text;
  assert.equal(await text({ model: "gpt-5", transcript: [user("A refund")] }), "both");
  assert.equal(await text({ model: "claude", transcript: [user("A refund")] }), "none");
  assert.equal(await text({ system: "You are a pirate." }), "system");
  assert.equal(await text({ transcript: [user("You are a pirate.")] }), "none");
  assert.equal(await text({ tools: [{ name: "read" }, { name: "search" }] }), "tool");
  assert.equal(await text({ transcript: [user("Count"), said("one"), user("Go on")] }), "two");
  assert.equal(await text(createResultRequest("a secret")), "seen");
  assert.equal(await text({ transcript: [user("a secret")] }), "none");
  assert.equal(await text({ extra: { metadata: { tag: "RAW" } } }), "raw");
});

testEachApi("past the end of replies is a miss that says what arrived and what was tried", async (api) => {
  const llm = createLlmFromYaml(
    "{ match: [{ when: { last_user: { contains: refund } }, content: x }], replies: [{ content: a }] }",
  );
  await reply(llm, api);
  const { status, error } = await reply(llm, api, { transcript: [user("Hi"), said("a"), user("More")] });
  assert.equal(status, 400);
  assert.match(error, /arrived: model "m", 0 tools, 1 model reply, 0 tool results, ending in the user's "More"/);
  assert.match(error, /match\[0\]: last_user contains "refund" failed: got "More"/);
  assert.match(error, /replies: has 1 entry, and this request needs replies\[1\]/);
});

Deno.test("reasoning and finish reasons use each API's own values", async () => {
  const finishReasons = {
    stop: ["stop", "completed", "end_turn", "STOP"],
    length: ["length", "max_output_tokens", "max_tokens", "MAX_TOKENS"],
    content_filter: ["content_filter", "content_filter", "refusal", "SAFETY"],
  };
  for (const [finish_reason, expected] of Object.entries(finishReasons)) {
    const llm = createMockLlm({ turns: [{ reasoning: "Hm.", content: "Well", finish_reason }] });
    const replies = await Promise.all(APIS.map((api) => reply(llm, api)));
    assert.deepEqual(
      replies.map(({ finish, reasoning, text }) => [finish, reasoning, text]),
      expected.map((reason) => [reason, "Hm.", "Well"]),
    );
  }
});

testEachApi("shell takes the name and argument shape of the offered tool", async (api) => {
  const llm = createLlmFromYaml("turns: [{ tool_calls: [{ shell: git status }] }]");
  const fetchShellCall = async (name, properties, required) => {
    const { calls, error } = await reply(llm, api, {
      tools: [{ name: "read" }, { name, parameters: { properties, required } }],
    });
    return error ?? [calls[0].name, calls[0].args];
  };
  const text = { type: "string" };
  assert.deepEqual(await fetchShellCall("Bash", { command: text, timeout: {} }), ["Bash", { command: "git status" }]);
  assert.deepEqual(await fetchShellCall("exec_command", { cmd: text, workdir: text }), ["exec_command", {
    cmd: "git status",
  }]);
  assert.deepEqual(await fetchShellCall("shell", { command: { type: "array" } }), ["shell", {
    command: ["bash", "-c", "git status"],
  }]);
  assert.match(await fetchShellCall("bash", { command: text, cwd: text }, ["cwd"]), /requires "cwd"/);
  assert.match(
    await fetchShellCall("write", {}),
    /shell needs a shell tool, such as bash, and the request offers read, write/,
  );
});

testEachApi("echoes and pointers take from the request, and miss when there is nothing to take", async (api) => {
  const echo = createLlmFromYaml("turns: [{ echo_tool_result: true }]");
  assert.equal((await reply(echo, api, createResultRequest("pong"))).text, "pong");
  assert.match((await reply(echo, api)).error, /echo_tool_result needs a tool result/);

  const system = createMockLlm("echo-system");
  assert.equal((await reply(system, api, { system: "Be brief." })).text, "Be brief.");
  assert.match((await reply(system, api)).error, /needs a system prompt/);

  const pointerLlm = createLlmFromYaml(
    "turns: [{ tool_calls: [{ name: get, arguments: { a: 1 }, arguments_from_tool_result: { id: /items/0/x~1y } }] }]",
  );
  assert.deepEqual((await reply(pointerLlm, api, createResultRequest('{"items":[{"x/y":7}]}'))).calls[0].args, {
    a: 1,
    id: 7,
  });
  assert.match((await reply(pointerLlm, api, createResultRequest("{}"))).error, /finds nothing at \/items\/0\/x~1y/);
});

Deno.test("previous_response_id continues the conversation, and an unknown one is refused", async () => {
  const llm = createLlmFromYaml("match: [{ when: { prompt: Count }, replies: [{ content: one }, { content: two }] }]");
  const continueResponse = (text, previous_response_id) =>
    reply(llm, "openai-responses", { transcript: [user(text)], extra: { previous_response_id } });
  assert.equal((await continueResponse("Go on", (await continueResponse("Count")).id)).text, "two");
  assert.match(
    (await continueResponse("Go on", "resp_other")).error,
    /previous_response_id "resp_other" was not found/,
  );
});

Deno.test("Gemini streams a JSON array without alt=sse", async () => {
  const response = await post(createMockLlm(), "/v1beta/models/m:streamGenerateContent", {
    contents: [{ parts: [{ text: "Hi" }] }],
  });
  assert.equal((await response.json())[0].candidates[0].content.parts[0].text, "mock-llm done");
});

Deno.test("numbers in arguments are sent as they were written", async () => {
  const llm = createLlmFromYaml(
    "turns: [{ tool_calls: [{ name: t, arguments: { id: 9007199254740993, ratio: 1.0 } }] }]",
  );
  assert.match(await (await ask(llm, "anthropic")).text(), /"input":\{"id":9007199254740993,"ratio":1\.0\}/);
});

Deno.test("an invalid playbook is refused at load", () => {
  const expectedErrors = {
    "": /is empty/,
    "match: [{ content: x }]": /has no condition/,
    "match: [{ when_contains: '', content: x }]": /is empty, so it would match everything/,
    "match: [{ when: { last_usr: a } }]": /did you mean "last_user"/,
    "match: [{ when: { model: { pattern: '(?=a)' } } }]": /lookahead/,
    "{ replies: [{}], turns: [{}] }": /turns: cannot stand beside replies/,
    "replies: [{ tool_calls: [{ arguments: {} }] }]": /give exactly one of name, shell/,
    "replies: [{ fail: [{ status: 200 }] }]": /is 200: the least is 400/,
    "replies: [{ content: a, echo_tool_result: true }]": /content: cannot stand beside echo_tool_result/,
    "replies: [{ finish_reason: lenght }]": /did you mean "length"/,
    "replies: [{ tool_calls: [{ name: t, arguments_from_tool_result: { a: id } }] }]": /not a JSON pointer/,
  };
  for (const [text, expectedError] of Object.entries(expectedErrors)) {
    assert.throws(() => parsePlaybook(text), expectedError, text);
  }
  assert.throws(() => createMockLlm({ replies: [{ text: "a" }] }), /playbook: replies\[0\]: unknown key "text"/);
});
