import assert from "node:assert/strict";
import { MockSet, parseMocks, wrapTools } from "../../mod.ts";

Deno.test("wrapped tools are stubbed, denied, rewritten and spied on", async () => {
  const ran = [];
  const set = new MockSet(parseMocks(`
- { name: ci, match: { contains: status }, stub: [queued, { output: failed, exit_code: 1 }, passed] }
- { name: wipe, match: { contains: rm }, deny: not in tests }
- { name: swap, match: { contains: prod }, rewrite: { command: cat test } }
- { name: all, match: { tool: bash } }`));
  const { tools: { bash }, calls } = wrapTools(set, {
    bash(input, extra) {
      ran.push([{ ...input }, extra]);
      input.command = "changed by the tool";
      return 7;
    },
  });
  assert.equal(await bash({ command: "status" }), "queued");
  await assert.rejects(bash({ command: "status" }), { name: "MockedToolError", message: "failed", exitCode: 1 });
  assert.deepEqual([await bash({ command: "status" }), await bash({ command: "status" })], ["passed", "passed"]);
  await assert.rejects(bash({ command: "rm x" }), { message: "not in tests", exitCode: undefined });
  assert.equal(await bash({ command: "cat prod", cwd: "/" }, "context"), 7);
  assert.equal(await bash({ command: "ls" }), 7);

  assert.deepEqual(ran, [[{ command: "cat test", cwd: "/" }, "context"], [{ command: "ls" }, undefined]]);
  assert.deepEqual(calls.slice(4), [
    { tool: "bash", input: { command: "rm x" }, action: "deny", rule: 1, mock: "wipe" },
    { tool: "bash", input: { command: "cat prod", cwd: "/" }, action: "rewrite", rule: 2, mock: "swap" },
    { tool: "bash", input: { command: "ls" }, action: "allow", rule: null, mock: null },
  ]);
  assert.equal(set.recordsFor("all", calls).length, 7);
});

Deno.test("a stub gives JSON, an error, a file or blocks, after its delay", async () => {
  const stub = [{ json: { n: 1 }, delay_ms: 30 }, { json: null }, { error: "No." }, { file: "a.txt" }, {
    file: "a.png",
  }];
  const decls = [{ match: { tool: "get" }, stub }];
  assert.throws(() => new MockSet(decls), /give MockSet the option readFile/);
  const { tools } = wrapTools(new MockSet(decls, [], { readFile: () => Uint8Array.of(104, 105, 10) }), { get() {} });
  const start = Date.now();
  assert.deepEqual([await tools.get(), await tools.get()], [{ n: 1 }, null]);
  assert.ok(Date.now() - start >= 29);
  await assert.rejects(tools.get(), { name: "MockedToolError", message: "No." });
  assert.equal(await tools.get(), "hi\n");
  assert.deepEqual(await tools.get(), { content: [{ type: "image", data: "aGkK", mimeType: "image/png" }] });
});
