// Fake MCP servers by themselves, recording and checking, through the official client.
import assert from "node:assert/strict";
import { assertExit, assertRefused, serve, understudy, until } from "../support/cli.ts";
import { folder, jsonLines } from "../support/folder.ts";
import { connect, PNG, PNG_BYTES, realServer } from "../support/mcp.ts";

const FILES = {
  "fakes/dot.png": PNG_BYTES,
  "fakes/notes.md": "# Notes\n",
  "fakes/github.yaml": `
instructions: Be brief.
tools:
  create_issue:
    description: Opens an issue.
    input_schema: { type: object, properties: { title: { type: string } }, required: [title] }
    result: { number: 7 }
    calls: [{ arguments: { title: Dupe }, stub: { error: Already exists } }]
  status: { stub: [queued, { output: passed, delay_ms: 50 }] }
  shot: { stub: { file: dot.png } }
  notes: { stub: { file: notes.md } }
  big: { result: { id: 9007199254740993 } }
  typed: { output_schema: { type: object, required: [n] }, result: '{"m": 1}' }
  find: { calls: [{ arguments: { q: a, page: 1 }, result: found }] }
resources:
  repo://readme: Hello.
  repo://logo: { file: dot.png }
  repo://issues/{id}: Issue {id}
prompts:
  triage: Sort these issues.
  greet: { arguments: [{ name: who, required: true }], messages: "Greet {who}, {else}." }
`,
};
const FAKE = "fakes/github.yaml";
const rpc = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

for (const transport of ["stdio", "http"]) {
  for (const mode of ["legacy", { pin: "2026-07-28" }]) {
    Deno.test(`the official client gets all that a file says, over ${transport}, in ${mode.pin ?? 2025}`, async () => {
      using dir = folder(FILES);
      await using server = transport === "http" ? await serve(["--mcp", FAKE], dir) : null;
      await using client = await connect(server ? `${server.url}/mcp` : ["mcp", FAKE], { mode, cwd: dir.cwd });
      assert.equal(client.getNegotiatedProtocolVersion(), mode.pin ?? "2025-11-25");
      assert.equal(client.getInstructions(), "Be brief.");
      assert.deepEqual((await client.listTools()).tools[0].inputSchema.required, ["title"]);

      assert.deepEqual((await client.call("create_issue", { title: "Bug" })).structuredContent, { number: 7 });
      const dupe = await client.call("create_issue", { title: "Dupe" });
      assert.deepEqual([dupe.isError, dupe.content], [true, [{ type: "text", text: "Already exists" }]]);
      const start = Date.now();
      for (const said of ["queued", "passed", "passed"]) assert.equal(await client.text("status"), said);
      assert.ok(Date.now() - start >= 95);
      assert.deepEqual((await client.call("shot")).content, [{ type: "image", data: PNG, mimeType: "image/png" }]);
      assert.equal(await client.text("notes"), "# Notes\n");
      assert.equal(await client.text("big"), '{"id":9007199254740993}');
      assert.equal(await client.text("find", { page: 1, q: "a" }), "found");

      assert.match(await client.text("create_issue", { titel: "Bug" }), /lacks "title", and has "titel"/);
      assert.match(await client.text("find", { q: "b", page: 1 }), /no result for .* calls\[0\], which differs in q:/);
      assert.match(await client.text("typed"), /breaks output_schema: result lacks "n"/);
      await assert.rejects(client.call("create_isue"), /did you mean "create_issue"/);

      const read = async (uri) => (await client.readResource({ uri })).contents[0];
      assert.deepEqual((await client.listResources()).resources.map(({ uri }) => uri), [
        "repo://readme",
        "repo://logo",
      ]);
      assert.equal((await read("repo://issues/12")).text, "Issue 12");
      assert.deepEqual(await read("repo://logo"), { uri: "repo://logo", mimeType: "image/png", blob: PNG });
      await assert.rejects(read("repo://readmee"), /did you mean "repo:\/\/readme"/);
      const { messages } = await client.getPrompt({ name: "greet", arguments: { who: "{who} $&" } });
      assert.equal(messages[0].content.text, "Greet {who} $&, {else}.");
      await assert.rejects(client.getPrompt({ name: "greet" }), /needs the argument "who"/);
    });
  }
}

Deno.test("on stdio, each bad line gets an error and the next is answered", async () => {
  using dir = folder(FILES);
  const lines = [
    '{"jsonrpc":',
    '{"id":5,"method":"ping"}',
    `"${"x".repeat(65 << 20)}"`,
    "",
    rpc(1, "tools/call", { name: "status" }),
    rpc(2, "tools/call", { name: "status" }),
  ];
  const ran = await understudy(["mcp", FAKE], { cwd: dir.cwd, stdin: lines.join("\r\n") });
  assertExit(ran);
  const answers = jsonLines(ran.stdout);
  assert.deepEqual(answers.map(({ id, error }) => [id, error?.code]), [[null, -32700], [5, -32600], [null, -32700], [
    1,
    undefined,
  ], [2, undefined]]);
  assert.match(ran.stderr, /cannot read the message[^]*needs "jsonrpc": "2.0"[^]*larger than the limit of 64 MiB/);
});

Deno.test("serve --mcp keeps calls in the journal, resets, reloads and refuses what is foreign or broken", async () => {
  using dir = folder(FILES);
  await using server = await serve(["--mcp", FAKE], dir);
  const post = async (body, headers) => {
    const response = await fetch(`${server.url}/mcp`, { method: "POST", body, headers: { ...HEADERS, ...headers } });
    return `${response.status} ${await response.text()}`;
  };
  const status = rpc(1, "tools/call", { name: "status" });
  assert.match(await post(status), /^200 [^]*queued/);
  assert.match(await post("{"), /^400 .*-32700.*cannot read the message/);
  assert.match(await post('{"jsonrpc":"2.0","id":1}'), /^400 .*-32600.*needs a \\"method/);
  assert.match(await post(rpc(1, "tools/call", { name: "status", arguments: [] })), /-32602/);
  assert.match(await post(status, { origin: "http://other.test" }), /^403 .*cross-origin/);
  const { requests } = await (await fetch(`${server.url}/_understudy/requests`)).json();
  assert.match(requests[1].problem, /cannot read the message/);
  assert.deepEqual(requests.slice(0, 2).map(({ problem: _, ...rest }) => rest), [
    { api: "mcp", method: "POST", path: "/mcp", body: JSON.parse(status), status: 200, entry: "tools/call status" },
    { api: "mcp", method: "POST", path: "/mcp", body: "{", status: 400, entry: null },
  ]);
  await (await fetch(`${server.url}/_understudy/reset`, { method: "POST" })).text();
  assert.match(await post(status), /queued/);
  dir.write(FAKE, "tools: { status: { result: edited } }");
  await until(async () => (await post(status)).includes("edited"));
});

Deno.test("a recording of a real server replays with it gone, holds no secret, and can be checked", async () => {
  using dir = folder();
  const session = async (args) => {
    await using client = await connect(["mcp", ...args], { cwd: dir.cwd, env: { SERVICE_TOKEN: "s3cr3t-value-123" } });
    return [
      (await client.listTools()).tools,
      await client.call("count", {}),
      await client.call("count", {}),
      await client.call("drop", { command: "null" }),
      await client.call("mixed", {}),
      await client.readResource({ uri: "db://schema" }),
      await client.readResource({ uri: "db://other" }),
      await client.getPrompt({ name: "greet", arguments: { who: "Ann" } }),
      await client.text("token", {}),
    ];
  };
  const live = await session(["--record", "db.yaml", "--", ...realServer()]);
  const replayed = await session(["db.yaml"]);
  assert.deepEqual([live.pop(), replayed.pop()], ["it is s3cr3t-value-123", "it is [redacted]"]);
  assert.deepEqual(replayed, live);
  assert.match((await understudy(["validate", "db.yaml"], dir)).stdout, /valid MCP file, 4 tools/);

  const mcp = (...args) => understudy(["mcp", ...args], dir);
  const recorded = dir.read("db.yaml");
  assertRefused(await mcp("--record", "db.yaml", "--", ...realServer()), /exists: pass --force/);
  const dying = ["mcp", "--record", "db.yaml", "--force", "--", ...realServer("dies")];
  const died = await understudy(dying, { cwd: dir.cwd, stdin: rpc(1, "tools/call", { name: "count" }) });
  assertRefused(died, /exited with status 7, after printing:\nout of luck\ndb.yaml is left as it was/, 3);
  assert.match(jsonLines(died.stdout)[0].error.message, /exited with status 7/);
  assert.equal(dir.read("db.yaml"), recorded);

  assertExit(await mcp("--check", "db.yaml", "--", ...realServer()));
  const changed = await mcp("--check", "db.yaml", "--", ...realServer("changed"));
  assertExit(changed, 1);
  assert.match(
    changed.stdout,
    /tools.drop.input_schema.properties.command.type: the file has "string", and the server has "number"/,
  );
  dir.write("part.yaml", "tools: { cuont: {} }");
  assert.match(
    (await mcp("--check", "part.yaml", "--", ...realServer())).stdout,
    /it has "count"[^]*lacks count, drop/,
  );
  dir.write("part.yaml", "{ tools: { count: {} }, partial: true }");
  assertExit(await mcp("--check", "part.yaml", "--", ...realServer()));
  assertRefused(
    await mcp("--check", "part.yaml", "--", ...realServer("stillborn")),
    /status 1, after printing:\nno config/,
    3,
  );
});

Deno.test("a file's faults are refused with their places", async () => {
  for (
    const [tool, cause] of [
      ["{ inputSchema: { type: object } }", /1:15: .*did you mean "input_schema"/],
      ["{ input_schema: { title: { type: string } } }", /with type: object/],
      ["{ input_schema: { type: object, require: [a] } }", /did you mean "required"/],
      ["{ input_schema: { type: object, properties: { a: { type: strng } } } }", /is not a JSON Schema.*strng/],
      ["{ result: { error: No } }", /reads as a stub/],
      ["{ result: { error: No, delay: 5 } }", /reads as a stub/],
      [
        "{ input_schema: { type: object, properties: { title: {} } }, calls: [{ arguments: { titel: a }, result: b }] }",
        /did you mean "title"/,
      ],
      ["{ result: a, stub: b }", /cannot stand beside result/],
      ["{ stub: { number: 7 } }", /unknown key "number"/],
      ["{ stub: { file: gone.txt } }", /stub.file: cannot read gone.txt/],
      ["{ stub: { content: [{ type: image, data: a.png, mimeType: image/png }] } }", /is not base64/],
      ["{ calls: [{ arguments: {}, result: a }, { arguments: {}, result: b }] }", /those of an earlier call/],
    ]
  ) {
    using dir = folder({ "f.yaml": `tools: { t: ${tool} }` });
    assertRefused(await understudy(["validate", "f.yaml"], dir), cause);
  }
});

Deno.test("a long number keeps its digits through a recording and its replay", async () => {
  using dir = folder();
  const stdin = rpc(1, "tools/call", { name: "count", arguments: { big: 7 } }).replace(":7", ":12345678901234567890");
  for (const args of [["--record", "db.yaml", "--", ...realServer()], ["db.yaml"]]) {
    assert.match(
      (await understudy(["mcp", ...args], { cwd: dir.cwd, stdin })).stdout,
      /\{"big":12345678901234567890\}/,
    );
  }
  assert.match(
    (await understudy(["mcp", "db.yaml"], { cwd: dir.cwd, stdin: stdin.replace("890", "891") })).stdout,
    /has no result/,
  );
});

Deno.test("a credential in an option, a header or a URL is not recorded, and its call still replays", async () => {
  using dir = folder();
  const [a, b, c] = ["first-value-1", "second-value-2", "third-value-3"];
  const command = [
    ...realServer("none"),
    `--env=X_SECRET=${a}`,
    "--header",
    `Authorization: Bearer ${b}`,
    `db://me:${c}@host`,
  ];
  const stdin = rpc(1, "tools/call", { name: "drop", arguments: { command: `${a} ${b} ${c}` } });
  const recorded = await understudy(["mcp", "--record", "db.yaml", "--", ...command], { cwd: dir.cwd, stdin });
  assert.match(recorded.stderr, /in 3 places/);
  assert.doesNotMatch(dir.read("db.yaml"), /value-/);
  assert.match((await understudy(["mcp", "db.yaml"], { cwd: dir.cwd, stdin })).stdout, /really dropped/);
});
