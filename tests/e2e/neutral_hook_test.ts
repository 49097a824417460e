import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

Deno.test("hook and check resolve a patch's paths, and check rejects an eval on a tool that the harness lacks", async () => {
  const mocks = [
    { name: "source", match: { tool: "write", path: { pattern: "^src/" } }, deny: "read-only" },
    { name: "reads", match: { tool: "read" } },
  ];
  using directory = folder({
    "write.json": { mocks, evals: [{ type: "called", mock: "source", times: 1, where: { path: "./src/a" } }] },
    "read.json": { mocks, evals: [{ type: "not_called", mock: "reads" }] },
  });
  const cwd = realpathSync(directory.cwd);
  const runCommand = (args, stdin) => understudy([...args, "--spy-file", "spy.jsonl"], { cwd, stdin });
  for (const [path, expected] of [["src/a", /read-only/], ["lib/src/a", /^$/]]) {
    const event = { cwd, tool_name: "apply_patch", tool_input: { command: `*** Add File: ${cwd}/${path}\n+a` } };
    assert.match(
      (await runCommand(["hook", "codex", "--mocks", "write.json"], JSON.stringify(event))).stdout,
      expected,
    );
  }
  assert.match((await runCommand(["check", "write.json"])).stdout, /1 passed, 0 failed/);
  assert.match((await runCommand(["check", "read.json"])).stderr, /cannot be used on codex, which has no read tool/);
});
