// One test for each entry point. CI runs these on the binary and the bundle, which skip the other end-to-end tests.
import assert from "node:assert/strict";
import { runIn, running } from "../support/cases.ts";
import { assertExit, hidden, ROOT, SANDBOXED, serve, understudy } from "../support/cli.ts";
import { bashEvent } from "../support/events.ts";
import { folder } from "../support/folder.ts";
import { connect } from "../support/mcp.ts";
import { APIS, reply } from "../support/wire.ts";

Deno.test("smoke: --version prints the package's version", async () => {
  const { version } = JSON.parse(Deno.readTextFileSync(`${ROOT}deno.json`));
  assert.deepEqual(await understudy(["--version"]), { code: 0, stdout: `understudy ${version}\n`, stderr: "" });
});

Deno.test("smoke: hook denies a call that matches a pattern", async () => {
  using dir = folder({ "mocks.yaml": "- { match: { pattern: 'rm\\s' }, deny: not in tests }" });
  const args = ["hook", "claude-code", "--mocks", "mocks.yaml"];
  const result = await understudy(args, { cwd: dir.cwd, stdin: bashEvent("rm notes.txt") });
  assertExit(result);
  const { permissionDecision, permissionDecisionReason } = JSON.parse(result.stdout).hookSpecificOutput;
  assert.deepEqual([permissionDecision, permissionDecisionReason], ["deny", "not in tests"]);
});

Deno.test("smoke: serve replies on each API", async () => {
  using dir = folder({ "playbook.yaml": "replies: [{ content: Hello. }]" });
  await using server = await serve(["playbook.yaml"], { cwd: dir.cwd });
  for (const api of APIS) assert.equal((await reply(server, api)).text, "Hello.");
});

Deno.test("smoke: mcp serves a fake over stdio", async () => {
  using dir = folder({ "fake.yaml": "tools: { status: { result: passed } }" });
  await using client = await connect(["mcp", "fake.yaml"], { cwd: dir.cwd });
  assert.equal(await client.text("status", {}), "passed");
});

Deno.test("smoke: the hidden mode serves a built-in script", async () => {
  using dir = folder();
  await using server = await hidden(dir, "read");
  assert.equal((await reply(server, "openai-chat")).calls[0].name, "resource.read");
});

Deno.test("smoke: run isolates the workspace, mocks a program and writes an HTML report", async () => {
  using dir = folder({ "repo/notes.txt": "original\n" });
  const run = await runIn(dir, {
    workspace: "repo",
    llm: running("cat notes.txt; git push > notes.txt"),
    mocks: [{ name: "push", match: { program: "git" }, stub: "stubbed push" }],
    evals: [{ type: "called", mock: "push", times: 1 }, { type: "file", path: "notes.txt", contains: "stubbed push" }],
  }, { options: ["--report", "report.html"] });
  assertExit(run);
  assert.deepEqual(run.results, ["original\n"]);
  assert.equal(run.result.sandbox, SANDBOXED);
  assert.equal(dir.read("repo/notes.txt"), "original\n");
  assert.match(dir.read("report.html"), /<style[^]*stubbed push/);
});
