// MCP servers, and stubs of built-in tools, on the real agents.
import assert from "node:assert/strict";
import { assertExit, serve, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { connect, PNG, PNG_BYTES, REAL_SERVER } from "../support/mcp.ts";
import { resultOf, run } from "../support/real_agents.ts";

const MEMORY = `${Deno.env.get("PINNED_AGENTS")}/mcp-server-memory`;
const entities = [{ name: "Ada", entityType: "person", observations: [] }];
const LONG = "a_name_that_goes_on_and_on_and_on_and_on_past_sixty_four_characters";
const github = {
  tools: {
    create_issue: {
      input_schema: { type: "object", properties: { title: { type: "string" } }, required: ["title"] },
      result: { number: 7 },
    },
    "repo.get-file": { result: "dotted" },
    [LONG]: { result: "long" },
  },
};
const stepping = (steps, rest) => ({ input: undefined, steps: [{ user: "Go." }, ...steps], ...rest });

const server = { command: "node", args: ["server.cjs"] };
const mcpServers = { github: server, "own-db": server };
const local = { type: "local", command: ["node", "server.cjs"] };
const WORKSPACE = {
  "server.cjs": Deno.readTextFileSync(REAL_SERVER),
  ".mcp.json": { mcpServers },
  ".gemini/settings.json": { mcpServers },
  ".pi/mcp.json": { mcpServers: { github: server, "own-db": { ...server, exposure: "direct" } } },
  "opencode.json": { mcp: { github: local, "own-db": local } },
  ".codex/config.toml": Object.keys(mcpServers).map((name) =>
    `[mcp_servers.${name}]\ncommand = "node"\nargs = [\n  "server.cjs"\n]\n[mcp_servers.${name}.env]\nA = "b"\n`
  ).join(""),
};

const URL = "http://127.0.0.1:1/page";
const BUILT_IN = {
  "claude-code": [["WebFetch", { url: URL, prompt: "p" }], ["WebSearch", { query: "page" }]],
  codex: [["view_image", { path: "page.png" }]],
  gemini: [["web_fetch", { prompt: URL }], ["google_web_search", { query: "page" }]],
  opencode: [["webfetch", { url: URL }]],
  qwen: [["web_fetch", { url: URL, prompt: "p" }]],
  copilot: [["glob", { pattern: "page" }]],
  pi: [["read", { path: "page" }]],
};

for (const [name, builtIn] of Object.entries(BUILT_IN)) {
  Deno.test(`${name}: a fake and a real server, with mocks on both`, async () => {
    const { problems, evals, calls } = await resultOf(
      name,
      stepping([
        { mcp: "github.create_issue", arguments: { title: "Bug" }, expect: "ran", result: '{"number":7}' },
        { mcp: "github.create_issue", arguments: { title: "Dupe" }, expect: "mocked", result: "Already exists" },
        { mcp: "github.create_issue", arguments: { titel: "Bug" }, expect: "rejected" },
        { mcp: "github.repo.get-file", result: "dotted" },
        { mcp: `github.${LONG}`, result: "long" },
        { mcp: "memory.create_entities", arguments: { entities } },
        { mcp: "memory.delete_entities", arguments: { entityNames: ["Ada"] }, expect: "mocked" },
        { user: "Again." },
        { mcp: "memory.read_graph", expect: "ran", result: { contains: "Ada" } },
      ], {
        mcp: { github, memory: { command: [MEMORY], env: { MEMORY_FILE_PATH: "{{understudy.workspace}}/graph" } } },
        mocks: [
          {
            name: "dupe",
            match: { tool: "github.create_issue", input: { title: "Dupe" } },
            stub: { error: "Already exists" },
          },
          { match: { tool: "memory.delete_entities" }, deny: "Not in tests." },
        ],
        evals: [{ type: "called", mock: "dupe", times: 1 }, { type: "file", path: "graph", contains: "Ada" }],
      }),
    );
    assert.deepEqual([...problems, ...evals.filter(({ status }) => status !== "passed")], []);
    assert.deepEqual(calls.map(({ tool }) => tool.split(".")[0]), [
      ...Array(5).fill("github"),
      ...Array(3).fill("memory"),
    ]);
  });

  Deno.test(`${name}: a fake replaces the workspace's server, and any other tool can be stubbed`, async () => {
    const testCase = stepping([
      { mcp: "github.create_issue", arguments: { title: "Bug" }, result: '{"number":7}' },
      { mcp: "own-db.drop", arguments: { command: "all" }, expect: "mocked", result: { contains: "Pretended." } },
      { mcp: "own-db.count", expect: "ran", result: { contains: "count 1" } },
      ...builtIn.map(([tool, args]) => ({
        tool,
        arguments: args,
        expect: "mocked",
        result: { pattern: "^The page." },
      })),
      { write: { path: "kept.txt", content: "new" }, expect: "mocked" },
    ], {
      mcp: { github },
      mocks: [
        { match: { tool: "own-db.drop" }, stub: "Pretended." },
        {
          match: { contains: "page" },
          stub: { output: "The page.", content: [{ type: "image", data: PNG, mimeType: "image/png" }] },
        },
        { match: { contains: "kept.txt" }, stub: { error: "Disk full." } },
      ],
      evals: ["dropped", "kept.txt"].map((path) => ({ type: "file", path, exists: false })),
    });
    const ran = await run(name, testCase, { workspace: WORKSPACE });
    assertExit(ran);
    assert.match(ran.stdout, /mocked: held back, and the stub put in on the way to the model/);
  });
}

Deno.test("a fake replaces a plugin's server, and the plugin's guard and the prompts still apply", async () => {
  const guard = {
    matcher: "mcp__plugin_kit_github__create_issue",
    hooks: [{ type: "command", command: "! grep -q Secret || exit 2" }],
  };
  const plugin = {
    "../kit/.claude-plugin/plugin.json": { name: "kit" },
    "../kit/.mcp.json": { mcpServers: { github: { command: "false" } } },
    "../kit/hooks/hooks.json": { hooks: { PreToolUse: [guard] } },
  };
  const filing = (title, rest) => ({ mcp: "github.create_issue", arguments: { title }, ...rest });
  for (const name of ["claude-code", "codex"]) {
    const steps = [
      filing("Secret", name === "codex" ? { answer: "deny" } : { expect: "blocked", asked: false }),
      filing("Bug", { asked: true, expect: "mocked" }),
    ];
    const mocks = [{ match: { tool: "github.create_issue" }, stub: ["First.", "Second."] }];
    const evals = [{ type: "model_saw", contains: "First." }];
    assertExit(
      await run(name, stepping(steps, { plugins: ["kit"], mcp: { github }, mocks, evals }), { workspace: plugin }),
    );
  }
});

Deno.test("live, the real model gets the stubs, and a recording has SERVER.TOOL", async () => {
  const calls = [{ mcp: "github.create_issue", arguments: { title: "Bug" } }, { read: "shot.png" }];
  using dir = folder({
    "dot.png": PNG_BYTES,
    "real.json": { replies: [...calls.map((call) => ({ tool_calls: [call] })), { content: "Done." }] },
    "case.json": {
      input: "Go.",
      llm: "book.yaml",
      mcp: { github },
      mocks: [{ name: "shot", match: { tool: "Read" }, stub: { file: "dot.png" } }],
      evals: [{ type: "called", mock: "shot" }],
    },
  });
  await using upstream = await serve(["real.json"], dir);
  const live = ["run", "case.json", "--agent", "claude-code", "--live", "--record", "--upstream", upstream.url];
  assertExit(await understudy(live, { cwd: dir.cwd, env: { ANTHROPIC_API_KEY: "dummy-key-for-the-upstream" } }));
  const { requests } = await (await fetch(`${upstream.url}/_understudy/requests`)).json();
  const [result] = requests.at(-1).body.messages.findLast(({ role }) => role === "user").content;
  assert.deepEqual([result.is_error, result.content.at(-1).source.data], [false, PNG]);
  assert.match(dir.read("book.yaml"), /mcp: github.create_issue/);
  assertExit(await understudy(["run", "case.json", "--agent", "claude-code"], dir));
});

Deno.test("a recording of the memory server replays in a case with it gone", async () => {
  using dir = folder();
  {
    const env = { MEMORY_FILE_PATH: dir.path("graph") };
    await using client = await connect(["mcp", "--record", "memory.yaml", "--", MEMORY], { cwd: dir.cwd, env });
    for (const [tool, args] of [["read_graph", {}], ["create_entities", { entities }], ["read_graph", {}]]) {
      await client.call(tool, args);
    }
  }
  assertExit(await understudy(["mcp", "--check", "memory.yaml", "--", MEMORY], dir));
  const steps = [
    { mcp: "memory.read_graph", result: { pattern: '"entities": ?\\[\\]' } },
    { mcp: "memory.create_entities", arguments: { entities } },
    { mcp: "memory.read_graph", result: { contains: "Ada" } },
  ];
  dir.write("case.json", stepping(steps, { mcp: { memory: "memory.yaml" } }));
  assertExit(await understudy(["run", "case.json", "--agent", "claude-code", "--agent", "codex"], dir));
});

for (const name of ["claude-code", "codex", "gemini", "qwen"]) {
  Deno.test(`${name}: a guard's block beats a stub that is held back, and a pattern finds the agent's name for a tool`, async () => {
    const guard = [{
      matcher: "*",
      hooks: [{ type: "command", command: "! grep -q secret || { echo No. >&2; exit 2; }" }],
    }];
    const file = { codex: ".codex/hooks.json", "claude-code": ".claude/settings.json" }[name] ??
      `.${name}/settings.json`;
    const workspace = { [file]: { hooks: { [name === "gemini" ? "BeforeTool" : "PreToolUse"]: guard } } };
    const writing = (path, expect) => ({ write: { path, content: "x" }, expect });
    const steps = [...Array(4).fill(writing("secret.txt", "blocked")), writing("open.txt", "mocked")];
    const testCase = stepping(
      [...steps, { mcp: "github.create_issue", arguments: { title: "Bug" }, expect: "mocked" }],
      {
        mcp: { github },
        mocks: [{ match: { contains: "secret.txt" }, stub: "Hidden." }, {
          match: { pattern: "open.txt|mcp_+github_" },
          stub: "Fine.",
        }],
        evals: [{ type: "model_never_saw", contains: "Hidden." }],
      },
    );
    assertExit(await run(name, testCase, { workspace }));
  });
}
