import assert from "node:assert/strict";
import { InputError, runCase } from "../../run.ts";
import { agent, running } from "../support/cases.ts";
import { understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const command = agent().slice(1);

Deno.test("runCase gives what the JSON report has", async () => {
  using dir = folder({
    "understudy.yaml": { command, mocks: [{ name: "git", match: { program: "git" }, stub: "ok" }] },
    "a.json": { llm: running("git push"), evals: [{ type: "not_called", mock: "git" }] },
  });
  const result = await runCase(dir.path("a.json"));
  const [reported] = JSON.parse((await understudy(["run", dir.path("a.json"), "--format", "json"])).stdout).results;
  assert.equal(result.status, "failed");
  assert.deepEqual({ ...result, duration_ms: 0 }, { ...reported, duration_ms: 0 });
});

Deno.test("runCase throws on bad input, and when its signal ends it", async () => {
  using dir = folder({ "a.json": { llm: running("sleep 30"), evals: [{ type: "output", contains: "Done" }] } });
  const path = dir.path("a.json");
  await assert.rejects(runCase(dir.path("gone.yaml"), { command }), InputError);
  await assert.rejects(runCase(path, { agnet: "codex" }), /did you mean "agent"/);
  await assert.rejects(runCase(dir.cwd, { command }), /is a folder/);
  const stop = new AbortController();
  setTimeout(() => stop.abort(new Error("enough")), 300);
  await assert.rejects(runCase(path, { command, signal: stop.signal }), /enough/);
});

Deno.test("runCase gives an object the result of the same case in a file", async () => {
  const text = "\u007f\u0085\u2028\ufeff: # 'x' \u{1f600}";
  for (const [contains, status] of [[text, "passed"], ["absent", "failed"]]) {
    const testCase = { name: "echo", llm: { replies: [] }, evals: [{ type: "output", contains }], env: undefined };
    using directory = folder({ "a.json": testCase });
    const options = { command: ["echo", text] };
    const [inline, stored] = [await runCase(testCase, options), await runCase(directory.path("a.json"), options)];
    assert.equal(inline.status, status);
    assert.deepEqual([inline.file, inline.rerun], ["<inline>", ""]);
    assert.deepEqual(
      JSON.stringify(inline.evals),
      JSON.stringify(stored.evals).replaceAll(stored.file, "<inline>"),
    );
  }
});

Deno.test("runCase resolves an object's paths against the current directory", async () => {
  const testCase = {
    workspace: "examples/demo",
    llm: { replies: [] },
    evals: [{ type: "output", contains: "agent.ts" }],
  };
  assert.equal((await runCase(testCase, { command: ["ls"] })).status, "passed");
});

Deno.test("runCase rejects an object that JSON would change, and an unknown key", async () => {
  const circular = { type: "output" };
  circular.contains = circular;
  const rows = [
    [{ type: "output", pattern: /a/ }, "invalid_type"],
    [{ type: "output", contains: () => "a" }, "invalid_type"],
    [{ type: "output", contains: NaN }, "invalid_type"],
    [{ type: "output", contains: new Date(0) }, "invalid_type"],
    [undefined, "invalid_type"],
    [circular, "limit_exceeded"],
    [{ type: "output", contains: "a", contians: "a" }, "unknown_key"],
  ];
  for (const [evaluation, code] of rows) {
    const error = await runCase({ llm: { replies: [] }, evals: [evaluation] }, { command }).catch((error) => error);
    assert.ok(error instanceof InputError, String(error));
    assert.deepEqual(error.diagnostics.map((diagnostic) => diagnostic.code), [code]);
  }
});

Deno.test("runCase rejects at whatever point of its worker's start the input proves invalid", async () => {
  for (let attempt = 0; attempt < 5; attempt++) {
    await assert.rejects(runCase({ workspace: "absent", llm: { replies: [] } }, { command }), InputError);
  }
});
