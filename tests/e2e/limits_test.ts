import assert from "node:assert/strict";
import { assertRefused, serve, understudy } from "../support/cli.ts";
import { bashEvent } from "../support/events.ts";
import { folder } from "../support/folder.ts";
import { connect } from "../support/socket.ts";
import { post, reply } from "../support/wire.ts";

const MIB = 1024 * 1024;
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
/** A refusal must not need the memory that the input asks for. */
const env = { DENO_V8_FLAGS: "--max-old-space-size=256" };

Deno.test("a file past a limit is refused by that limit", async () => {
  const bomb = Array.from({ length: 30 }, (_, i) => `- &a${i + 1} [*a${i}, *a${i}, *a${i}]`).join("\n");
  const files = [
    [`# ${"x".repeat(16 * MIB)}`, /larger than the limit of 16 MiB/],
    [nested(100_000), /128/],
    [`- &a0 x\n${bomb}`, /with aliases expanded, this is past the limit/],
    [`[${"0,".repeat(8_000_000)}0]`, /limit of 2000000 commas/],
    [`- match: { pattern: ${"a".repeat(10_001)} }`, /limit of 10000 characters/],
    [`- match: { pattern: '${"(abcdefghij){1000}".repeat(500)}' }`, /limit of 50000 instructions|too large/],
    ["- match: { pattern: '((a{1000}){1000}){1000}' }", /invalid regex/],
  ];
  using dir = folder();
  for (const [text, cause] of files) {
    assertRefused(await understudy(["--mocks", dir.write("m.yaml", text)], { env }), cause);
  }
  assertRefused(await understudy(["--mocks", "/dev/zero"], { env }), /larger than the limit/);
});

Deno.test("an event past a limit blocks the call", async () => {
  const hook = (stdin) => understudy(["hook", "codex"], { stdin, env });
  assertRefused(await hook(bashEvent("x".repeat(64 * MIB))), /larger than the limit of 64 MiB/);
  assertRefused(await hook(`{"tool_input":${nested(100_000)}}`), /limit of 128 levels/);
  assertRefused(await hook(`{"tool_input":[${"[],".repeat(20_000_000)}[]]}`), /limit of 1000000/);
});

Deno.test("a request past a limit is refused, and the server goes on", async () => {
  await using server = await serve([], { env });
  using socket = await connect(server.url);
  await socket.send(`POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${65 * MIB}\r\n\r\n`);
  assert.match(await socket.receive(/MiB/), /^HTTP\/1.1 413 [^]*request_too_large[^]*limit of 64 MiB/);

  for (const body of [`[${"[],".repeat(20_000_000)}[]]`, nested(10_000_000)]) {
    assert.match(await (await post(server, "/v1/messages", body)).text(), /more than the limit of 1000000/);
  }
  const deep = await post(
    server,
    "/v1beta/models/m:generateContent",
    `{"contents":[{"parts":[{"functionResponse":{"response":{"a":${nested(100_000)}}}}]}]}`,
  );
  assert.match(await deep.text(), /limit of 128 levels/);
  assert.equal((await (await fetch(`${server.url}/_understudy/requests`)).json()).requests.at(-1).status, 400);
  assert.equal((await reply(server, "anthropic")).text, "mock-llm done");
});
