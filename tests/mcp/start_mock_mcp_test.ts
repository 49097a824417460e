import assert from "node:assert/strict";
import { startMockMcp } from "../../mock_mcp.ts";
import { MockSet, scoreEval } from "../../mod.ts";
import { connect } from "../support/mcp.ts";

Deno.test("the library gives the calls, and verify throws on an error that the client ignored", async () => {
  await using mcp = await startMockMcp({ tools: { poll: { stub: ["a", "b"] } } });
  await using client = await connect(mcp.url);
  assert.deepEqual([await client.text("poll", { n: 1 }), await client.text("poll")], ["a", "b"]);
  const set = new MockSet([{ name: "poll", match: { tool: "poll" } }]);
  assert.ok(scoreEval(set, { type: "called", mock: "poll", times: 1, where: { n: "1" } }, mcp.calls).passed);
  for (const tool of ["pol", "ci.poll"]) {
    const score = scoreEval(
      new MockSet([{ name: "s", match: { tool } }]),
      { type: "not_called", mock: "s" },
      mcp.calls,
    );
    assert.match(score.summary, /but one is to "poll"/);
  }
  mcp.verify();
  await client.call("pol").catch(() => {});
  assert.throws(() => mcp.verify(), /did you mean "poll"/);
  mcp.reset();
  mcp.verify();
  assert.deepEqual([await client.text("poll"), mcp.calls.length], ["a", 1]);
  await assert.rejects(startMockMcp({ tool: {} }), /fake: unknown key "tool": did you mean "tools"/);
});

Deno.test("a schema's patterns are JavaScript's, in linear time where they can be", async () => {
  const patterns = { digits: "^[\\d.]\\d+$", slow: "^(a+)+$", ahead: "^(?!x)\\u0061" };
  const properties = Object.fromEntries(Object.entries(patterns).map(([name, pattern]) => [name, { pattern }]));
  await using mcp = await startMockMcp({
    tools: { t: { input_schema: { type: "object", properties }, result: "ok" } },
  });
  await using client = await connect(mcp.url);
  assert.equal(await client.text("t", { digits: ".12", slow: "aa", ahead: "a" }), "ok");
  for (const args of [{ digits: "١٢" }, { slow: `${"a".repeat(99)}b` }, { ahead: "x" }]) {
    assert.match(await client.text("t", args), /must match pattern/);
  }
});
