// `not_called` with a matcher whose subject has another reading.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { MockSet, scoreEval } from "../../mod.ts";
import { bindScope } from "../../lib/mocks/engine/match_scope.ts";
import { createCall, createCliAgent, RunBuilder } from "../support/run_builder.ts";

const FILES = { ".env": "" };

function testInWorkspace(name, test) {
  Deno.test(name, async () => {
    const directory = mkdtempSync(join(tmpdir(), "variants-"));
    try {
      for (const [path, text] of Object.entries(FILES)) {
        mkdirSync(dirname(join(directory, path)), { recursive: true });
        writeFileSync(join(directory, path), text);
      }
      await test(directory);
    } finally {
      rmSync(directory, { recursive: true });
    }
  });
}

/** Returns the ambiguities of a `not_called` on `match`. `addCalls` adds the run's calls to a `RunBuilder`. */
async function listProblems(match, addCalls, { others = [], directory, assertion = { type: "not_called" } } = {}) {
  const mocks = bindScope([{ name: "m", match }, ...others], { workspace: "/workspace", home: "/home/user" });
  const builder = Object.assign(new RunBuilder(createCliAgent(), mocks), directory && { directory });
  builder.tools.push(...["read", "write", "edit"].map((name) => ({ name })));
  addCalls(builder);
  const { evals: [{ status, code, summary }] } = await builder.evaluate({ evals: [{ ...assertion, mock: "m" }] });
  assert.equal(status, code === "ambiguous_matcher" ? "failed" : "passed");
  return status === "failed" ? summary : "";
}

const addTool = (tool, input) => (builder) =>
  builder.addReply([createCall("1", tool, input)]).addPreTool("1", input, tool).addPostTool("1", input, tool);
const addCommand = (command) => (builder) => builder.addCompletedCall("1", command);

Deno.test("from: hook is ambiguous beside a tool's use, unless a declaration has from: tool", async () => {
  const [match, addUse] = [{ program: "ruff", from: "hook" }, (builder) => builder.addProgramCall("ruff", ["check"])];
  assert.match(await listProblems(match, addUse), /such as a git hook/);
  assert.match(await listProblems(match, addUse, { assertion: { type: "called", times: 0 } }), /such as a git hook/);
  assert.equal(await listProblems(match, addUse, { others: [{ match: { program: "ruff", from: "tool" } }] }), "");
  assert.equal(await listProblems({ ...match, args: { equals: "format" } }, addUse), "");
});

Deno.test("write and edit are ambiguous for the same file, unless both are declared", async () => {
  const addWrite = addTool("write", { path: "a.ts", content: "TODO" });
  const addEdit = addTool("edit", { path: "a.ts", old: "a", new: "TODO" });
  assert.match(await listProblems({ tool: "edit", path: "a.ts" }, addWrite), /with tool: write/);
  assert.match(await listProblems({ tool: "write", input: { content: "TODO" } }, addEdit), /with tool: edit/);
  assert.equal(await listProblems({ tool: "edit", path: "b.ts" }, addWrite), "");
  assert.equal(await listProblems({ tool: "edit" }, addWrite), "");
  const others = [{ match: { tool: "write", path: "a.ts" } }];
  assert.equal(await listProblems({ tool: "edit", path: "a.ts" }, addWrite, { others }), "");
});

testInWorkspace("contains and pattern may mean a path, and a path that exists means that file", async (directory) => {
  const addRead = addTool("read", { path: "/workspace/app/.env" });
  assert.match(await listProblems({ contains: "./app/.env" }, addRead), /contains tests a path/);
  assert.match(await listProblems({ tool: "read", pattern: "^app/" }, addRead), /pattern tests a path/);
  assert.equal(await listProblems({ pattern: String.raw`\./app/\.env` }, addRead), "");
  assert.equal(await listProblems({ path: ".env" }, addRead, { directory }), "");
});

testInWorkspace("a program is misspelled if a near name is used or installed", async (directory) => {
  const addStubbedUse = (builder) => builder.addProgramCall("flyctl", [], { action: "stub", rule: 0, mock: "stub" });
  const others = [{ name: "stub", match: { program: "flyctl" }, stub: "ok" }];
  const match = { program: "flytcl" };
  assert.match(await listProblems(match, addStubbedUse, { others }), /means "flyctl"/);
  assert.match(await listProblems(match, addCommand("flyctl deploy"), { directory }), /means "flyctl"/);
  assert.match(await listProblems({ program: "mkdri" }, addCommand("true")), /means "mkdir"/);
  const spies = [{ match: { program: "flyctl" } }];
  assert.equal(await listProblems(match, addCommand("flyctl deploy"), { directory, others: spies }), "");
  assert.equal(await listProblems({ program: "flyctl" }, addCommand("make"), { directory }), "");
  for (const program of ["act", "podman", "install.sh"]) {
    assert.equal(await listProblems({ program }, addCommand("true")), "");
  }
});

Deno.test("a call mock is ambiguous for an observed use inside a script, unless it has input", async () => {
  const addUse = (builder) => builder.addCompletedCall("1", "./release.sh").addProgramCall("git", ["tag", "v1"]);
  assert.match(await listProblems({ contains: "git tag" }, addUse), /started "git tag v1".*program: git/);
  assert.equal(await listProblems({ input: { command: { contains: "git tag" } } }, addUse), "");
  assert.equal(await listProblems({ contains: "git push" }, addUse), "");
  assert.equal(await listProblems({ tool: "read", contains: "git tag" }, addUse), "");
});

Deno.test("equals compares a list or a map as JSON, and a string as text", () => {
  const set = new MockSet([{ name: "m", match: { tool: "create" } }]);
  const input = { labels: ["bug", "ui"], meta: { a: 1, b: "x y" }, text: '["a"]' };
  const calls = [{ tool: "create", input, action: "allow", rule: null, mock: null }];
  const wheres = [{ labels: '["bug", "ui"]' }, { meta: '{"b": "x y", "a": 1}' }, { labels: '["ui"]' }, {
    text: '[ "a" ]',
  }];
  const results = wheres.map((where) => scoreEval(set, { type: "called", mock: "m", where }, calls).passed);
  assert.deepEqual(results, [true, true, false, false]);
});
