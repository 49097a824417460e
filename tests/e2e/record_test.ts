import assert from "node:assert/strict";
import { parsePlaybook } from "../../mock_llm.ts";
import { agent, DONE, runIn, running } from "../support/cases.ts";
import { assertExit, assertRefused, serve, understudy, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { KEY, OFFICIAL_LOOPS, OUTCOME, PLAYBOOK } from "../support/sdk_loops.ts";
import { startAimock, startUpstream } from "../support/upstreams.ts";
import { ask, called, post, reply, requestFor, result, said, testEachApi, user } from "../support/wire.ts";

const record = (dir, { url }, name = "out.yaml", ...more) =>
  serve(["--record", dir.path(name), "--upstream", url, ...more]);

/** Records a conversation with each of `talks` in turn, and gives the file. */
async function recording(playbook, ...talks) {
  using dir = folder({ "upstream.json": playbook });
  await using upstream = await serve([dir.path("upstream.json")]);
  const files = [];
  for (const talk of talks) {
    await using relay = await record(dir, upstream, "out.yaml", "--force");
    await talk(relay);
    assertExit(await relay.stop("SIGINT"));
    files.push(dir.read("out.yaml"));
  }
  return files;
}

async function replay(text) {
  using dir = folder({ "p.yaml": text });
  return await serve([dir.path("p.yaml")]);
}

Deno.test("every SDK, streamed or not, records the same file through a 429, and it replays through each", async () => {
  const playbook = structuredClone(PLAYBOOK);
  playbook.replies[1].fail = [{ status: 429, retry_after_ms: 1 }];
  const talks = Object.values(OFFICIAL_LOOPS).flatMap((loop) =>
    [false, true].map((stream) => async ({ url }) => assert.deepEqual(await loop({ url, stream }), OUTCOME))
  );
  const files = await recording(playbook, ...talks);
  assert.deepEqual([...new Set(files)], [files[0]]);
  assert.deepEqual(parsePlaybook(files[0]), {
    replies: PLAYBOOK.replies.map((turn, i) => ({
      ...i === 0 && { asked: "Where are my orders?" },
      usage: { prompt_tokens: 11, completion_tokens: 7 },
      ...turn,
    })),
  });
  await using server = await replay(files[0]);
  for (const talk of talks) await talk(server);
});

for (const [client, loop] of Object.entries(OFFICIAL_LOOPS)) {
  Deno.test(`${client} records from aimock, and replays with it stopped`, async () => {
    for (const stream of [false, true]) {
      using dir = folder();
      let live;
      {
        const toolCalls = OUTCOME.calls.slice(0, 2).map((input) => ({
          name: "lookup",
          arguments: JSON.stringify(input),
        }));
        await using upstream = await startAimock(dir, [
          { match: { hasToolResult: true }, response: { content: "Both have shipped, déjà." } },
          { match: { userMessage: "orders" }, response: { toolCalls } },
        ]);
        // aimock serves Gemini under /v1beta alone, and the SDK asks for /v1.
        await using relay = await record(dir, { url: upstream.url + (client.includes("genai") ? "/v1beta" : "") });
        live = await loop({ url: relay.url, stream });
        assertExit(await relay.stop("SIGINT"));
      }
      assert.deepEqual([live.calls, live.text], [OUTCOME.calls.slice(0, 2), "Both have shipped, déjà."]);
      await using server = await serve([dir.path("out.yaml")]);
      assert.deepEqual(await loop({ url: server.url, stream }), live);
    }
  });
}

testEachApi("several conversations replay apart, in whatever order they were recorded", async (api) => {
  const main = { tools: [{ name: "bash" }], system: "You are an agent." };
  const requests = [
    [{ ...main, transcript: [user("Fix it")] }, "Looking."],
    [{ ...main, transcript: [user("Fix it"), called("call_1"), result("call_1", "ok")] }, "Fixed."],
    [{ system: "Write a title.", transcript: [user("Fix it")] }, "A fix"],
    [{ ...main, transcript: [user("Search")] }, "Found."],
    [{ ...main, transcript: [user("Search"), said("Found."), user("Left")] }, "Went left."],
    [{ ...main, transcript: [user("Search"), said("Found."), user("Right")] }, "Went right."],
  ];
  const match = [
    { when: { system: { contains: "title" } }, content: "A fix" },
    ...[["Fix it", "Looking."], ["Search", "Found."], ["Left", "Went left."], ["Right", "Went right."]].map((
      [last_user, content],
    ) => ({ when: { last_user }, content })),
  ];
  const talk = (list) => async (server) => {
    for (const [request, text] of list) assert.equal((await reply(server, api, request)).text, text);
  };
  const [forwards, backwards] = await recording(
    { match, turns: [{ content: "Fixed." }] },
    talk([requests[0], ...requests]),
    talk(requests.toReversed()),
  );
  assert.equal(forwards, backwards);
  assert.equal(forwards.match(/Looking/g).length, 1);
  assert.match(forwards, /prompt: Fix it\n\s+system: Write a title\./);
  await using server = await replay(forwards);
  await talk(requests)(server);
  assert.equal((await reply(server, api, { transcript: [user("Something else")] })).status, 400);
});

testEachApi("an upstream's errors, cuts and garbage are relayed and not recorded", async (api) => {
  using dir = folder({
    "up.json": {
      turns: [{
        content: "Whole, in more than two chunks of text.",
        fail: [{ status: 500 }, { disconnect_after_chunks: 1 }, { malformed: true }],
      }],
    },
  });
  await using upstream = await serve([dir.path("up.json")]);
  await using relay = await record(dir, upstream);
  const read = async () => await (await ask(relay, api, { stream: true })).text();
  assert.match(await read(), /scripted failure with status 500/);
  await assert.rejects(read(), TypeError);
  await read();
  assert.ok(!dir.has("out.yaml"));
  await read();
  await relay.stop("SIGKILL");
  assert.deepEqual(dir.list(), ["out.yaml", "up.json"]);
  assert.equal(parsePlaybook(dir.read("out.yaml")).replies[0].content, "Whole, in more than two chunks of text.");
});

Deno.test("a slow stream is relayed frame by frame", async () => {
  const frame = (delta, finish_reason) =>
    new TextEncoder().encode(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`);
  const { readable, writable } = new TransformStream();
  await using upstream = startUpstream(() =>
    new Response(readable, { headers: { "content-type": "text/event-stream" } })
  );
  using dir = folder();
  await using relay = await record(dir, upstream);
  const writer = writable.getWriter();
  writer.write(frame({ content: "one " }));
  const reader = (await ask(relay, "openai-chat", { stream: true })).body.pipeThrough(new TextDecoderStream())
    .getReader();
  // The upstream sends no more until the client has the first frame.
  assert.match((await reader.read()).value, /one /);
  writer.write(frame({ content: "two" }, "stop"));
  writer.close();
  while (!(await reader.read()).done);
  assert.equal(parsePlaybook(dir.read("out.yaml")).replies[0].content, "one two");
});

Deno.test("credentials reach the upstream and nothing else", async () => {
  const seen = [];
  await using upstream = startUpstream((request) => {
    seen.push(request.headers.get("authorization"), new URL(request.url).search);
    return Response.json({ choices: [{ message: { content: "Hi." } }] }, {
      headers: { "access-control-allow-origin": "*" },
    });
  });
  using dir = folder();
  await using relay = await record(dir, upstream);
  const [path, body] = requestFor("openai-chat");
  const send = (headers) =>
    post(relay, `${path}?key=QUERY-SECRET`, body, { headers: { authorization: `Bearer ${KEY}`, ...headers } });
  const [plain, browser] = [await send(), await send({ origin: "http://other.test" })];
  assert.deepEqual([plain.status, plain.headers.get("access-control-allow-origin"), browser.status], [200, null, 403]);
  assert.deepEqual(seen, [`Bearer ${KEY}`, "?key=QUERY-SECRET"]);
  await Promise.all([plain.text(), browser.text(), upstream.shutdown()]);
  const unreachable = await (await send()).text();
  assert.match(unreachable, /cannot reach/);
  const journal = await (await fetch(`${relay.url}/_understudy/requests`)).text();
  const { stdout, stderr } = await relay.stop("SIGINT");
  for (const text of [dir.read("out.yaml"), journal, stdout, stderr, unreachable]) {
    assert.doesNotMatch(text, new RegExp(`${KEY}|SECRET`));
  }
});

Deno.test("a redirect is not followed", async () => {
  const paths = [];
  await using upstream = startUpstream((
    { url },
  ) => (paths.push(new URL(url).pathname), Response.redirect(new URL("/elsewhere", url), 307)));
  using dir = folder();
  await using relay = await record(dir, upstream);
  assert.match((await reply(relay, "anthropic")).error, /redirects are not followed/);
  assert.deepEqual(paths, ["/v1/messages"]);
});

Deno.test("a file is recorded over only with --force, and an unwritable one is refused at the start", async () => {
  using dir = folder({ "out.yaml": "mine" });
  const start = (name) => understudy(["serve", "--record", dir.path(name), "--upstream", "http://127.0.0.1:1"]);
  assertRefused(await start("out.yaml"), /exists: pass --force/);
  assertRefused(await start("no/out.yaml"), /cannot write the recording/, 3);
  assert.equal(dir.read("out.yaml"), "mine");
  const options = ["--live", "--record", "--force", "--upstream", "http://127.0.0.1:1"];
  assertRefused(await runIn(dir, { llm: "case.json" }, { options }), /it is a case or a mocks file/);
});

Deno.test("a recording that fails midway leaves the old playbook, and nothing else", async () => {
  const [first] = running("true").replies;
  const outage = { fail: Array(9).fill({ status: 500 }), content: "Done." };
  using dir = folder({ "up.json": { replies: [first, outage] }, "book.yaml": "old", "tmp/.keep": "" });
  await using upstream = await serve([dir.path("up.json")]);
  const options = ["--live", "--record", "--force", "--upstream", upstream.url];
  for (const flaw of [[], ["swallows-errors"], ["quits-early"]]) {
    const evals = [flaw[0] === "swallows-errors" ? { type: "model_saw", equals: "Go." } : DONE];
    const ran = await runIn(dir, { input: "Go.", llm: "book.yaml", evals }, { options, command: agent(...flaw) });
    assert.match(ran.stderr, /book.yaml is left as it was/);
    assert.notEqual(ran.code, 0);
  }
  for (const [signal, status] of [["SIGINT", 3], ["SIGKILL", 137]]) {
    await using relay = await record(dir, upstream, "book.yaml", "--force");
    const tools = [{ name: "bash" }];
    const { calls } = await reply(relay, "anthropic", { tools, transcript: [user("Go.")] });
    await reply(relay, "anthropic", { tools, transcript: [user("Go."), called(...calls), result("call_1", "")] });
    assertExit(await relay.stop(signal), status);
  }
  await using hungUp = await record(dir, upstream, "book.yaml", "--force");
  await reply(hungUp, "anthropic", { tools: [{ name: "bash" }], transcript: [user("Go.")] });
  assertExit(await hungUp.stop("SIGHUP"), 3);
  assert.deepEqual([dir.read("book.yaml"), dir.list()], ["old", ["book.yaml", "case.json", "tmp", "up.json"]]);
});

Deno.test("a long recording is whole after a stop, and soon after its last reply without one", async () => {
  using dir = folder();
  await using upstream = await serve([]);
  await using relay = await record(dir, upstream);
  const talk = async (from, to) => {
    for (let i = from; i < to; i++) await reply(relay, "anthropic", { transcript: [user(`question ${i}`)] });
  };
  const rules = () => parsePlaybook(dir.read("out.yaml")).match.length;
  await talk(0, 100);
  await until(() => rules() === 100);
  await talk(100, 200);
  assertExit(await relay.stop("SIGTERM"));
  assert.equal(rules(), 200);
});

Deno.test("run --live --record writes the case's playbook, with a placeholder for the workspace", async () => {
  const [first] = running("pwd").replies;
  using dir = folder({
    "upstream.json": {
      replies: [first, { echo_tool_result: true, tool_calls: [{ shell: "git push" }] }, { content: "Done." }],
    },
    "case.json": {
      llm: "book.yaml",
      mocks: [{ name: "push", match: { contains: "push" }, stub: "ok" }],
      evals: [DONE, { type: "called", mock: "push" }],
    },
  });
  const run = (...options) => understudy(["run", "case.json", ...options, ...agent()], { cwd: dir.cwd });
  assertRefused(await run(), /make it with run --live --record/);
  {
    await using upstream = await serve([dir.path("upstream.json")]);
    const live = ["--live", "--record", "--upstream", upstream.url];
    assertExit(await run(...live));
    const text = dir.read("book.yaml");
    assert.equal(parsePlaybook(text).replies[1].content, "{{understudy.workspace}}\n");
    assertRefused(await run(...live), /pass --force/);
    assertExit(await run(...live, "--force"));
    assert.equal(dir.read("book.yaml"), text);
  }
  const { timeline } = JSON.parse((await run("--format", "json")).stdout).results[0];
  const [pwd, echoed] = timeline.slice(4, 6).map(({ text }) => text);
  assert.ok(pwd.includes("/workspace") && echoed.startsWith(pwd), echoed);
});
