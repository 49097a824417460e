// MCP servers and stubs of any kind under `run`, on an agent of the user's own.
import assert from "node:assert/strict";
import { runIn, running } from "../support/cases.ts";
import { assertExit, assertRefused, DENO_RUN, ROOT, SANDBOXED, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { PNG_BYTES, realServer } from "../support/mcp.ts";

const command = ["--", ...DENO_RUN, `${ROOT}tests/support/mcp_agent.ts`];
const input_schema = { type: "object", properties: { title: { type: "string" } }, required: ["title"] };
const github = { tools: { create_issue: { input_schema, result: { number: 7 } }, mute: {} } };

async function stepping(steps, rest, files) {
  using dir = folder(files);
  return await runIn(dir, { mcp: { github }, steps: [{ user: "Go." }, ...steps], ...rest }, { command });
}

Deno.test("mocks act on a fake's tools and on a real server's", async () => {
  const ran = await stepping([
    { mcp: "github.create_issue", arguments: { title: "Bug" }, expect: "ran", result: '{"number":7}' },
    { mcp: "github.create_issue", arguments: { title: "Dupe" }, expect: "mocked", result: "Already exists" },
    { mcp: "github.create_issue", arguments: { title: "Dupe" }, result: "From a file." },
    { mcp: "github.create_issue", expect: "rejected" },
    { mcp: "db.count", expect: "ran", result: "count 1" },
    { mcp: "db.drop", arguments: { command: "all" }, expect: "mocked", result: "Not here." },
    { mcp: "db.drop", arguments: { command: "some" }, expect: "mocked", result: "really dropped" },
  ], {
    mcp: { github: "fakes/github.json", db: { command: realServer() } },
    mocks: [
      {
        name: "dupe",
        match: { tool: "github.create_issue", input: { title: "Dupe" } },
        stub: [{ error: "Already exists" }, { file: "said.txt" }],
      },
      { name: "all", match: { tool: "db.drop", contains: "all" }, deny: "Not here." },
      { match: { tool: "db.drop" }, rewrite: { command: "none" } },
      { name: "any", match: { tool: "github.create_issue" } },
    ],
    evals: [
      { type: "called", mock: "any", times: 4 },
      { type: "called_in_order", mocks: ["dupe", "all"] },
      { type: "file", path: "dropped", equals: "none" },
    ],
  }, { "fakes/github.json": github, "said.txt": "From a file." });
  assertExit(ran);
  assert.deepEqual(ran.result.calls.at(-1).ran, { command: "none" });
});

Deno.test("a call that a server cannot answer fails the run, whatever the evals say", async () => {
  for (
    const [call, cause] of [
      [
        { mcp: "github.create_issue", arguments: { title: 7 } },
        /breaks input_schema: arguments.title is 7, and must be string/,
      ],
      [{ mcp: "github.mute" }, /the fake has no result for \{\}/],
      [{ mcp: "github.create_isue" }, /did you mean "create_issue"/],
    ]
  ) {
    using dir = folder();
    const mocks = [{ match: { tool: "github.create_issue" }, stub: "Stubbed." }];
    const llm = { replies: [{ tool_calls: [call] }, { content: "Done." }] };
    const ran = await runIn(dir, { input: "Go.", mcp: { github }, llm, mocks }, { command });
    assertExit(ran, 1);
    assert.match(ran.result.problems.join("\n"), cause);
  }
  for (const mcp of ["github.mute", "github.craete_issue", "absent.tool"]) {
    assertExit(await stepping([{ mcp, expect: "rejected" }]), 1);
  }
  assertExit(await stepping([{ mcp: "github.delete_repo", expect: "rejected" }]));
});

Deno.test("a name that no server has is refused, or fails", async () => {
  const mocking = (match) => ({ mocks: [{ match, deny: "No." }] });
  assertRefused(await stepping([{ mcp: "github.create_isue" }]), /did you mean "create_issue"/);
  assertRefused(await stepping([{ mcp: "create_issue" }]), /must be SERVER.TOOL/);
  assertRefused(await stepping([{ say: "Done." }], mocking({ tool: "gihub.mute" })), /did you mean "github"/);
  assertRefused(await stepping([{ say: "Done." }], { mcp: { db: { command: ["node server.js"] } } }), /each word/);
  for (const match of [{ tool: "db.dorp" }, { tool: "db.drop", input: { comand: "x" } }]) {
    const ran = await stepping([{ say: "Done." }], { mcp: { db: { command: realServer() } }, ...mocking(match) });
    assert.match(ran.result.problems.join(), /did you mean "(db.drop|command)"/);
  }
});

Deno.test("a real server that dies or garbles is an error that names it", async () => {
  for (
    const [flaw, cause] of [
      ["stillborn", /the MCP server db exited with status 1, after printing:\nno config/],
      ["dies", /the MCP server db exited with status 7, after printing:\nout of luck/],
      ["garbles", /the MCP server db sent broken JSON/],
    ]
  ) {
    const ran = await stepping([{ mcp: "db.count" }], { mcp: { db: { command: realServer(flaw) } } });
    assertExit(ran, 3);
    assert.match(ran.result.problems.join(), cause);
  }
});

Deno.test("a real server is sandboxed", { ignore: !SANDBOXED }, async () => {
  using outside = folder();
  const script = `touch '${outside.path("escaped")}'; exec "$@"`;
  assertExit(
    await stepping([{ mcp: "db.count" }], { mcp: { db: { command: ["sh", "-c", script, "sh", ...realServer()] } } }),
  );
  assert.deepEqual(outside.list(), []);
});

Deno.test("a tool with no command is held back, and the model gets the stub", async () => {
  const ran = await stepping([
    { tool: "lookup", arguments: { id: 1 }, expect: "mocked", result: '{"id":1,"says":"\\"hi\\" $&"}' },
    { tool: "lookup", arguments: { id: 2 }, expect: "mocked", result: "Gone." },
  ], {
    mocks: [{
      match: { tool: "lookup" },
      stub: [{ json: { id: 1, says: '"hi" $&' } }, { error: "Gone.", delay_ms: 300 }],
    }],
    evals: [{ type: "model_never_saw", contains: "understudy-stub" }],
  });
  assertExit(ran);
  assert.deepEqual(ran.result.calls.map(({ held }) => held), [true, true]);
  assert.ok(ran.result.duration_ms > 300);
});

Deno.test("commands and programs take every stub that is text", async () => {
  using dir = folder({ "said.txt": "a\nb\n", "dot.png": PNG_BYTES });
  const ran = await runIn(dir, {
    input: "Go.",
    llm: running("first", "gh; echo $?; gh; echo $?"),
    mocks: [
      { match: { contains: "first" }, stub: { json: [1], delay_ms: 10 } },
      { match: { program: "gh" }, stub: [{ file: "said.txt", delay_ms: 10 }, { error: "No." }] },
      { match: { program: "sleep" }, deny: "No waiting." },
    ],
  });
  assertExit(ran);
  assert.deepEqual(ran.results, ["[1]\n", "a\nb\n0\nNo.\n1\n"]);
  assert.equal(ran.result.calls.length, 4);
  dir.write("image.json", [{ match: { program: "gh" }, stub: { file: "dot.png" } }]);
  assertRefused(await understudy(["validate", "image.json"], dir), /a command prints only text/);
});

Deno.test("a bare hook matches SERVER.TOOL on any agent, and refuses a stub that it cannot apply", async () => {
  using dir = folder({ "deny.json": [{ match: { tool: "my-db.drop" }, deny: "No." }] });
  const hook = (file, tool_name) =>
    understudy(["hook", "claude-code", "--mocks", file], {
      cwd: dir.cwd,
      stdin: JSON.stringify({ tool_name, tool_input: { command: "x" } }),
    });
  for (
    const name of [
      "mcp__my-db__drop",
      "mcp__my_db__drop",
      "mcp__plugin_kit_my-db__drop",
      "mcp_my-db_drop",
      "my-db_drop",
      "my-db-drop",
    ]
  ) {
    assert.match((await hook("deny.json", name)).stdout, /"deny"/);
  }
  for (const name of ["mcp__my-db__drop_all", "mcp__db__drop", "drop"]) {
    assert.equal((await hook("deny.json", name)).stdout, "");
  }
  for (const tool of ["my-db.drop", "WebFetch"]) {
    dir.write("stub.json", [{ match: { tool }, stub: "x" }]);
    assertRefused(await hook("stub.json", "Bash"), /a hook can stub only a shell command/);
  }
  dir.write("stub.json", [{ match: { contains: "x" }, stub: "x" }]);
  assert.match((await hook("stub.json", "mcp__k8s__exec")).stdout, /"deny".*only a shell command/);
});
