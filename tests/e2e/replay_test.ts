// What a recording keeps, and when it replays.
import assert from "node:assert/strict";
import { createMockLlm, parsePlaybook } from "../../mock_llm.ts";
import { assertExit, serve } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { startUpstream } from "../support/upstreams.ts";
import { APIS, ask, called, eventsOf, post, reply, requestFor, result, said, user } from "../support/wire.ts";

const [CHAT, RESPONSES, ANTHROPIC, GEMINI] = APIS;
const saying = (content, more) => ({ choices: [{ message: { content, ...more }, finish_reason: "stop" }] });
const calling = (args) =>
  saying(null, { tool_calls: [{ id: "x", function: { name: "t", arguments: JSON.stringify(args) } }] });

/** Records a server that gives `answers` in turn, and gives a mock that replays it. */
async function recorded(answers, talk) {
  const left = [...answers];
  await using upstream = startUpstream(() => {
    const answer = left.shift();
    return typeof answer === "string"
      ? new Response(answer, { headers: { "content-type": "text/event-stream" } })
      : Response.json(answer);
  });
  using dir = folder();
  await using relay = await serve(["--record", "out.yaml", "--upstream", upstream.url], dir);
  await talk(relay);
  assertExit(await relay.stop("SIGINT"));
  return Object.assign(createMockLlm(parsePlaybook(dir.read("out.yaml"))), { file: dir.read("out.yaml") });
}

const asking = async (llm, ...transcript) => {
  const { text, error } = await reply(llm, CHAT, { transcript });
  return text ?? error;
};
const texts = async (llm, ...prompts) => {
  const got = [];
  for (const prompt of prompts) got.push(await asking(llm, user(prompt)));
  return got;
};

Deno.test("timestamps and ids in a prompt may differ, and nothing else", async () => {
  const prompts = (n) => [`Now is 202${n}-01-0${n}T10:0${n}:00Z. Weather?`, `Ticket ${crypto.randomUUID()}: status?`];
  const llm = await recorded([saying("Sunny."), saying("Open.")], (relay) => texts(relay, ...prompts(1)));
  assert.deepEqual(await texts(llm, ...prompts(2).reverse()), ["Open.", "Sunny."]);
  assert.match(
    await asking(llm, user("Now is 10:00. Traffic?")),
    /prompt differs: expected "Now is \*. Weather\?", and got "Now is \*. Traffic\?"/,
  );

  const examples = [user("Example"), said("Answer")];
  const one = await recorded(
    [saying("Paris.")],
    (relay) => asking(relay, ...examples, user("Capital of France, at 9:30?")),
  );
  assert.equal(await asking(one, ...examples, user("Capital of France, at 11:45?")), "Paris.");
  assert.match(
    await asking(one, ...examples, user("Capital of Spain, at 9:30?")),
    /not the one in asked: expected .*France.*Spain/,
  );
});

Deno.test("prompts that differ in a date alone are told apart, and in a time alone are served in order", async () => {
  const days = ["Weather on 2027-01-01", "Weather on 2027-01-02"];
  const llm = await recorded(["a", "b"].map((text) => saying(text)), (relay) => texts(relay, ...days));
  assert.deepEqual(await texts(llm, ...days.toReversed()), ["b", "a"]);
  const timed = await recorded(["a", "b"].map((text) => saying(text)), (relay) => texts(relay, "At 10:00", "At 10:01"));
  assert.deepEqual(await texts(timed, "At 12:00", "At 12:01"), ["a", "b"]);
});

Deno.test("one request's answers replay in order, beside another's", async () => {
  const prompts = ["Roll", "Other", "Roll", "Roll", "Other"];
  const answers = ["1", "x", "1", "6", "x"];
  const llm = await recorded(answers.map((text) => saying(text)), (relay) => texts(relay, ...prompts));
  assert.deepEqual(await texts(llm, ...prompts), answers);
  llm.verify();
});

Deno.test("requests that differ in a setting or an image each get their own answer, in any order", async () => {
  const image = (url) => ({
    transcript: [user([{ type: "image_url", image_url: { url } }, { type: "text", text: "Hi" }])],
  });
  const options = [{}, { extra: { response_format: { type: "json_object" } } }, image("data:a"), image("data:b")];
  const llm = await recorded(["0", "1", "2", "3"].map((text) => saying(text)), async (relay) => {
    for (const each of options) await reply(relay, CHAT, each);
  });
  for (const i of [3, 1, 0, 2]) assert.equal((await reply(llm, CHAT, options[i])).text, String(i));
});

Deno.test("an id that a tool made is taken from its result", async () => {
  const talk = async (llm, id) => {
    const transcript = [user("Go")];
    for (const text of [JSON.stringify({ ticket: { ref: id }, n: 5 }), "ok", "ok"]) {
      const { calls } = await reply(llm, CHAT, { transcript, tools: [{ name: "t" }] });
      transcript.push(called(...calls), result(calls[0].id, text));
    }
    return transcript.flatMap(({ calls }) => calls?.[0].args ?? []);
  };
  const [old, fresh] = [crypto.randomUUID(), crypto.randomUUID()];
  const llm = await recorded([{}, { ticket: old, n: 5 }, { again: old }].map(calling), (relay) => talk(relay, old));
  assert.deepEqual(await talk(llm, fresh), [{}, { ticket: fresh, n: 5 }, { again: fresh }]);
  assert.match(llm.file, /arguments_from_tool_result:\n +ticket: \/ticket\/ref/);
});

Deno.test("what a playbook has no words for replays on its API, whole or streamed, and misses on another", async () => {
  const cited = { type: "text", text: "Cited.", citations: [{ type: "char_location", cited_text: "x" }] };
  const search = { type: "server_tool_use", id: "s", name: "web_search", input: { query: "q" } };
  const annotated = { type: "output_text", text: "Found.", annotations: [{ type: "url_citation", url: "u" }] };
  const bodies = {
    [CHAT]: {
      choices: [{
        index: 0,
        message: { role: "assistant", content: "Hi.", audio: { id: "a", data: "AA" } },
        finish_reason: "stop",
      }],
    },
    [RESPONSES]: {
      output: [{ type: "tool_search_call", id: "t" }, { type: "message", id: "m", content: [annotated] }],
    },
    [ANTHROPIC]: { content: [{ type: "redacted_thinking", data: "x" }, search, cited], stop_reason: "pause_turn" },
    [GEMINI]: {
      candidates: [{
        content: { role: "model", parts: [{ inlineData: { data: "AA" } }] },
        finishReason: "MALFORMED_FUNCTION_CALL",
      }],
    },
  };
  for (const [api, body] of Object.entries(bodies)) {
    const talk = async (relay, stream) => await (await ask(relay, api, { stream })).text();
    const first = await recorded([body], talk);
    // Its stream is recorded in turn, so both directions must keep everything.
    const stream = await talk(first, true);
    const second = await recorded([stream], (relay) => talk(relay, true));
    for (const llm of [first, second]) assert.partialDeepStrictEqual(JSON.parse(await talk(llm)), body);
    assert.match((await reply(first, api === CHAT ? GEMINI : CHAT)).error, new RegExp(`in the form of ${api}`));
  }
});

Deno.test("namespaces, phases, stop sequences, cached tokens and embeddings are kept", async () => {
  const call = { type: "function_call", call_id: "c", name: "search", namespace: "b", arguments: "{}" };
  const message = { type: "message", phase: "commentary", content: [{ type: "output_text", text: "Hm." }] };
  const tools = ["a", "b"].map((name) => ({ type: "namespace", name, tools: [{ type: "function", name: "search" }] }));
  const usage = { input_tokens: 3, cache_read_input_tokens: 80, cache_creation_input_tokens: 7, output_tokens: 2 };
  const exchanges = [
    [requestFor(RESPONSES, { extra: { tools } }), { output: [message, { ...call, call_id: "call_1" }] }],
    [requestFor(ANTHROPIC, { transcript: [user("Other")] }), {
      content: [{ type: "text", text: "a" }],
      stop_reason: "stop_sequence",
      stop_sequence: "END",
      usage,
    }],
    [["/v1/embeddings", { model: "e", input: ["a", "b"] }], {
      data: [{ index: 0, embedding: [0.1, -0.0123456] }, { index: 1, embedding: [1, 0] }],
    }],
  ];
  const llm = await recorded(exchanges.map(([, answer]) => answer), async (relay) => {
    for (const [request] of exchanges) await (await post(relay, ...request)).text();
  });
  assert.doesNotMatch(llm.file, /native/);
  for (const [request, answer] of exchanges) {
    assert.partialDeepStrictEqual(await (await post(llm, ...request)).json(), answer);
  }
});

Deno.test("an empty audio and a stream with no finish reason are plain replies", async () => {
  const stream = `data: ${JSON.stringify({ choices: [{ delta: { content: "Hi.", audio: {} } }] })}\n\ndata: [DONE]\n\n`;
  const llm = await recorded(
    [stream],
    async (relay) => eventsOf(await (await ask(relay, CHAT, { stream: true })).text()),
  );
  assert.equal((await reply(llm, GEMINI)).text, "Hi.");
});
