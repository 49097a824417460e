import assert from "node:assert/strict";
import { assertExit, exec, serve, UNDERSTUDY } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const MIB = 1024 * 1024;
const onLinux = { ignore: Deno.build.os !== "linux" };

for (const [kind, headers] of [["of known length", []], ["in chunks", ["-H", "Transfer-Encoding: chunked"]]]) {
  Deno.test(`16 bodies of 60 MiB ${kind} wait their turn within 1 GB`, onLinux, async () => {
    using dir = folder({ "body.json": { model: "m", messages: [{ role: "user", content: "x".repeat(60 * MIB) }] } });
    await using server = await serve([]);
    const send = () =>
      exec([
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "-X",
        "POST",
        "-T",
        dir.path("body.json"),
        ...headers,
        `${server.url}/v1/chat/completions`,
      ]);
    for (const { stdout } of await Promise.all(Array.from({ length: 16 }, send))) assert.match(stdout, /mock-llm done/);
    const peak = /VmHWM:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${server.pid}/status`))[1] * 1024;
    assert.ok(peak < 1e9, `the peak was ${peak} bytes`);
  });
}

Deno.test("check reads a spy log of 256 MiB in under 500 MB", onLinux, async () => {
  const event = { tool_name: "Bash", tool_input: { command: `git log ${"é".repeat(100)}` } };
  const line = `${JSON.stringify({ harness: "codex", event, action: "allow", rule: null })}\n`;
  const times = Math.floor(256 * MIB / new TextEncoder().encode(line).length);
  using dir = folder({
    "spy.jsonl": line.repeat(times),
    "case.json": { mocks: [{ name: "git", match: { tool: "bash" } }], evals: [{ type: "called", mock: "git", times }] },
  });
  const watch = '"$@" & while sed -n "s/^VmHWM://p" /proc/$!/status | grep .; do sleep 0.05; done >&2; wait $!';
  const result = await exec(["sh", "-c", watch, "sh", ...UNDERSTUDY, "check", "case.json", "--spy-file", "spy.jsonl"], {
    cwd: dir.cwd,
  });
  assertExit(result);
  const peak = result.stderr.match(/\d+(?= kB)/g).at(-1) * 1024;
  assert.ok(peak < 500e6, `the peak was ${peak} bytes`);
});
