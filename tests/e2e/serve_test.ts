import assert from "node:assert/strict";
import { assertExit, assertRefused, hidden, serve, understudy, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { connect, httpPost } from "../support/socket.ts";
import { ask, called, eventsOf, post, reply, requestFor, result, testEachApi, user } from "../support/wire.ts";

const linux = { ignore: Deno.build.os !== "linux" };

Deno.test("the hidden mode writes host:port, and spawn-churn calls on every turn", async () => {
  using dir = folder();
  await using server = await hidden(dir, "spawn-churn");
  assert.match(dir.read("addr.txt"), /^127\.0\.0\.1:\d+$/);
  assert.deepEqual(dir.list(), ["addr.txt"]);
  for (let turn = 1, transcript = [user("Go")]; turn <= 5; turn++) {
    const [{ id, name }] = (await reply(server, "openai-chat", { transcript })).calls;
    assert.deepEqual([id, name], [`call_${turn}`, "subagent.spawn"]);
    transcript = [...transcript, called(id), result(id, "ok")];
  }
});

Deno.test("a bad script exits 2 before the address file exists", async () => {
  using dir = folder({ "bad.json": { match: [{ when_contains: "" }] } });
  for (
    const [script, cause] of [["nope", /unknown script/], ["file:gone.json", /cannot read/], [
      "file:bad.json",
      /is empty/,
    ]]
  ) {
    assertRefused(await understudy(["--internal-mock-llm", "addr.txt", script], { cwd: dir.cwd }), cause);
    assert.ok(!dir.has("addr.txt"));
  }
});

Deno.test("200 requests held by slow wait side by side", async () => {
  using dir = folder();
  await using server = await hidden(dir, "slow");
  const began = performance.now();
  const waits = await Promise.all(Array.from({ length: 200 }, async () => {
    assert.equal((await reply(server, "openai-chat")).text, "mock-llm done");
    return performance.now() - began;
  }));
  // If any had waited for another, it would have taken two delays.
  assert.ok(
    Math.min(...waits) > 4900 && Math.max(...waits) < 10_000,
    `${Math.min(...waits)} to ${Math.max(...waits)} ms`,
  );
  assert.equal(server.stderr, "");
});

Deno.test("serve prints its variables and each request, and reloads a playbook unless the edit is broken", async () => {
  using dir = folder({ "p.yaml": "replies: [{ content: one }]" });
  await using server = await serve(["p.yaml", "--addr-file", "addr"], { cwd: dir.cwd });
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:/);
  assert.ok(server.stdout.includes(`export OPENAI_BASE_URL=${server.url}/v1\n`));
  const text = async () => (await reply(server, "anthropic")).text;
  assert.equal(await text(), "one");
  assert.equal(`http://${dir.read("addr")}`, server.url);
  await until(() => server.stdout.endsWith("POST /v1/messages 200 replies[0]\n"));

  dir.write("p.yaml", "match: [{ when: { last_user: { pattern: H. } }, content: two }]");
  await until(() => server.stderr.includes("reloaded"));
  assert.equal(await text(), "two");
  dir.write("p.yaml", "replies: [{ contnt: three }]");
  await until(() => /p.yaml:1:13: .*"content"[^]*still serving/.test(server.stderr));
  assert.equal(await text(), "two");

  assert.equal((await reply(server, "anthropic", { transcript: [user("Bye")] })).status, 400);
  await until(() => server.stderr.includes('match[0]: last_user pattern "H." failed: got "Bye"'));
  assertRefused(await understudy(["serve", "--port", new URL(server.url).port]), /cannot listen on .*in use/, 3);
  assertExit(await server.stop("SIGINT"));
});

testEachApi("faults come in order, and then the reply", async (api) => {
  const fail = [{ status: 429, retry_after_ms: 100 }, { disconnect_after_chunks: 2 }, { malformed: true }];
  const content = "All clean, and long enough for several chunks of a stream.";
  using dir = folder({ "p.json": { replies: [{ fail, content, chunk_delay_ms: 5 }] } });
  await using server = await serve([dir.path("p.json")]);
  for (const stream of [false, true]) {
    const read = async () => {
      const text = await (await ask(server, api, { stream })).text();
      return stream ? eventsOf(text) : [JSON.parse(text)];
    };
    const limited = await ask(server, api, { stream });
    await limited.text();
    assert.deepEqual([limited.status, limited.headers.get("retry-after-ms")], [429, "100"]);
    const chunks = [];
    await assert.rejects(async () => {
      for await (const text of (await ask(server, api, { stream })).body.pipeThrough(new TextDecoderStream())) {
        chunks.push(text);
      }
    }, TypeError);
    assert.equal(eventsOf(chunks.join("")).length, stream ? 2 : 0);
    await assert.rejects(read(), SyntaxError);
    assert.match(JSON.stringify(await read()), /All clean/);
    await (await post(server, "/_understudy/reset", "")).text();
  }
  assert.equal((await server.stop("SIGTERM")).stderr, "");
});

testEachApi("an invalid body gets that API's 400, naming the cause", async (api) => {
  await using server = await serve([]);
  const [path, body] = requestFor(api);
  const list = Object.keys(body).at(-1);
  const bodies = [["{", /not valid JSON/], ["[]", /expected a JSON object/], [
    { ...body, [list]: undefined },
    new RegExp(`${list} is missing`),
  ], [{ ...body, [list]: [{ role: "robot" }] }, /\[0\]\.role is "robot"/]];
  for (const [bad, cause] of bodies) {
    const response = await post(server, path, bad);
    const { type, error } = await response.json();
    assert.match(error.message, cause);
    const kind = { anthropic: ["error", "invalid_request_error"], gemini: [undefined, "INVALID_ARGUMENT"] }[api] ??
      [undefined, "invalid_request_error"];
    assert.deepEqual([response.status, type, error.type ?? error.status], [400, ...kind]);
  }
});

Deno.test("an unknown route lists the routes, a websocket gets 426, and control routes refuse strangers", async () => {
  await using server = await serve([]);
  const answer = async (head) => {
    using socket = await connect(server.url);
    await socket.send(`${head.replaceAll("\n", "\r\n")}\r\n\r\n`);
    return await socket.receive(/\}$/);
  };
  assert.match(
    await answer("GET /v2/nothing HTTP/1.1\nHost: localhost"),
    /^HTTP\/1.1 404 [^]*POST \/v1\/chat\/completions, POST \/v1\/responses/,
  );
  assert.match(
    await answer("GET /v1/responses HTTP/1.1\nHost: localhost\nConnection: Upgrade\nUpgrade: websocket"),
    /^HTTP\/1.1 426 /,
  );
  assert.match(await answer("GET /_understudy/requests HTTP/1.1\nHost: localhost"), /^HTTP\/1.1 200 /);
  assert.match(await answer("GET /_understudy/requests HTTP/1.1\nHost: other.test"), /^HTTP\/1.1 403 /);
  assert.match(
    await answer("POST /_understudy/reset HTTP/1.1\nHost: localhost\nOrigin: http://other.test"),
    /^HTTP\/1.1 403 /,
  );
});

Deno.test(
  "the server outlives vanishing clients, slow readers and 2,000 held connections, and frees them",
  linux,
  async () => {
    const match = [
      { when: { last_user: "wait" }, delay_ms: 600_000 },
      { when: { last_user: "drip" }, content: "x".repeat(100), chunk_delay_ms: 600_000 },
      { when: { last_user: "flood" }, content: "x".repeat(8_000_000) },
    ];
    using dir = folder({ "p.json": { match, turns: [{ content: "Alive." }] } });
    await using server = await serve([dir.path("p.json")]);
    const open = () => [...Deno.readDirSync(`/proc/${server.pid}/fd`)].length;
    const request = (text) => httpPost(requestFor("openai-chat", { stream: true, transcript: [user(text)] }));
    assert.equal((await reply(server, "gemini")).text, "Alive.");
    const before = open();
    {
      using held = new DisposableStack();
      const kinds = [request("wait"), request("drip"), request("wait").slice(0, -9), ""];
      for (let i = 0; i < 2000; i++) {
        await held.use(await connect(server.url)).send(
          i < 3 ? request("flood") : kinds[i % 4],
        );
      }
      await until(() => open() >= before + 2000);
      assert.equal((await reply(server, "gemini")).text, "Alive.");
    }
    await until(() => open() <= before + 2, "the connections to be freed");
    assert.equal((await reply(server, "gemini")).text, "Alive.");
    assert.equal((await server.stop("SIGTERM")).stderr, "");
  },
);
