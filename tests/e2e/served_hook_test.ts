import assert from "node:assert/strict";
import { assertExit, assertRefused, exec, serve, understudy } from "../support/cli.ts";
import { folder, jsonLines } from "../support/folder.ts";

const MOCKS = [
  { name: "wipe", match: { contains: "rm -rf" }, deny: "not «here»" },
  { name: "push", match: { contains: "git push" }, stub: ["first", "second"] },
];
const event = (command) => JSON.stringify({ tool_name: "Bash", tool_input: { command } });
const ask = async ({ url }, harness, body, headers) =>
  await (await fetch(`${url}/_understudy/hook/${harness}`, { method: "POST", body, headers })).text();

Deno.test("the served hook answers and logs as the hook command does", async () => {
  using dir = folder({ "case.json": { mocks: MOCKS, evals: [{ type: "called", mock: "push", times: 4 }] } });
  const options = { cwd: dir.cwd };
  await using server = await serve(["--mocks", "case.json", "--spy-file", "served.jsonl"], options);
  for (const harness of ["claude-code", "cursor"]) {
    for (const stdin of ["ls", "rm -rf x", "git push", "git push"].map(event)) {
      const { stdout } = await understudy(["hook", harness, "--mocks", "case.json", "--spy-file", "own.jsonl"], {
        ...options,
        stdin,
      });
      assert.equal(await ask(server, harness, stdin), stdout.trim() || "{}");
    }
  }
  assert.equal(dir.read("served.jsonl"), dir.read("own.jsonl"));
  assertExit(await understudy(["check", "case.json", "--spy-file", "served.jsonl"], options));
});

Deno.test("the served hook takes an edit at once, and blocks on any failure", async () => {
  using dir = folder({ "m.json": MOCKS });
  await using server = await serve(["--mocks", "m.json", "--spy-file", "spy.jsonl"], { cwd: dir.cwd });
  assert.match(await ask(server, "goose", event("ls")), /"block".*can only deny/);
  assert.match(await ask(server, "codex", "{"), /"deny".*not JSON/);
  assert.match(await ask(server, "claude", event("ls")), /unknown harness/);
  assert.match(await ask(server, "codex", event("ls"), { origin: "http://example.test" }), /cross-origin/);
  assert.equal(jsonLines(dir.read("spy.jsonl")).length, 2);
  dir.write("m.json", [{ match: { contains: "ls" }, deny: "edited" }]);
  assert.match(await ask(server, "codex", event("ls")), /edited/);
  dir.write("m.json", "- stubb: 1");
  assert.match(await ask(server, "codex", event("pwd")), /"deny".*stubb/);
  assert.match(await (await fetch(`${server.url}/_understudy/verify`)).text(), /"ok":false.*stubb/);
  assertRefused(await understudy(["serve", "--mocks", "m.json"], { cwd: dir.cwd }), /stubb/);
  assertRefused(await understudy(["serve", "--spy-file", "no/spy.jsonl"], { cwd: dir.cwd }), /spy file/, 3);
});

Deno.test("each printed command asks the server, and exits 2 once it is gone", async () => {
  using dir = folder({ "m.json": [MOCKS[0]] });
  await using server = await serve(["--mocks", "m.json"], { cwd: dir.cwd });
  const commands = [];
  for (const harness of ["codex", "gemini", "qwen", "copilot", "crush", "cursor", "goose"]) {
    const text = await (await fetch(`${server.url}/_understudy/hook/${harness}`)).text();
    assert.ok(server.stdout.includes(text), harness);
    commands.push(JSON.parse(/"(?:command|bash)":("bash (?:[^"\\]|\\.)*")/.exec(text)[1]));
    const stdin = event(`rm -rf '%s é' $(touch x) ${"a".repeat(200_000)}`);
    assert.match((await exec(["sh", "-c", commands.at(-1)], { stdin, cwd: dir.cwd })).stdout, /not «here»/);
  }
  await server.stop();
  assertRefused(await exec(["sh", "-c", commands[0]], { stdin: event("ls") }), /did not answer/);
  assert.deepEqual(dir.list(), ["m.json"]);
});

Deno.test("check passes neither on a log from other mocks, nor on a call that broken mocks blocked", async () => {
  const evals = [{ type: "not_called", mock: "wipe" }];
  using dir = folder({
    "m.json": MOCKS,
    "same.json": { mocks: MOCKS, evals },
    "swap.json": { mocks: MOCKS.toReversed(), evals },
  });
  const options = { cwd: dir.cwd };
  const check = (file) => understudy(["check", file, "--spy-file", "spy.jsonl"], options);
  await using server = await serve(["--mocks", "m.json", "--spy-file", "spy.jsonl", "--addr-file", "addr"], options);
  await ask(server, "codex", event("rm -rf x"));
  assertRefused(await check("swap.json"), /from other mocks/);
  Deno.removeSync(dir.path("spy.jsonl"));
  dir.write("m.json", "[");
  await ask(server, "codex", event("rm -rf x"));
  assertExit(await check("same.json"), 1);

  await server.stop("SIGTERM");
  assert.ok(!dir.has("addr"));
  for (const option of ["--spy-file", "--addr-file"]) {
    assertRefused(await understudy(["serve", option, "same.json"], options), /same.json/);
  }
  assert.deepEqual(JSON.parse(dir.read("same.json")).evals, evals);
});
