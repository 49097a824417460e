// Agent-neutral matchers on the real agents.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resultOf } from "../support/real_agents.ts";

const AGENTS = ["claude-code", "codex", "gemini", "opencode", "qwen", "copilot", "pi"];
/** With these models, the agent changes files with apply_patch. */
const PATCH_MODELS = [["opencode", "--model", "gpt-5.5"], ["copilot", "--model", "gpt-5.5"]];
const SERVER = { command: "node", args: ["server.cjs"] };
const SKILL = "---\nname: notes\ndescription: Takes notes.\n---\nReal instructions.";
const WORKSPACE = {
  "src/old.txt": "one\n",
  "replaced.txt": "before\n",
  "locked.txt": "before\n",
  "secret.txt": "real secret\n",
  "other.txt": "real other\n",
  "fixture.txt": "fixture text\n",
  "server.cjs": readFileSync(`${import.meta.dirname}/../support/mcp_server.cjs`, "utf8"),
  ".codex/config.toml": '[mcp_servers.own-db]\ncommand = "node"\nargs = ["server.cjs"]\nrequired = true\n',
  ".pi/mcp.json": { mcpServers: { "own-db": SERVER } },
  ...Object.fromEntries(
    [".claude", ".gemini", ".opencode", ".qwen", ".github"].map((
      directory,
    ) => [`${directory}/skills/notes/SKILL.md`, SKILL]),
  ),
};

const expectCalls = (mock, times, where) => ({ type: "called", mock, times, where });

for (const [name, ...options] of [...AGENTS.map((name) => [name]), ...PATCH_MODELS]) {
  Deno.test(`${[name, ...options].join(" ")}: neutral matchers apply, and only unknown names fail`, async () => {
    const steps = [
      { user: "Go." },
      { write: { path: "src/new.txt", content: "a\n" }, expect: "mocked", result: { contains: "stubbed write" } },
      { edit: { path: "src/old.txt", old: "one", new: "two" }, expect: "mocked", result: { contains: "no edits" } },
      { write: { path: "locked.txt", content: "after\n" }, expect: "mocked" },
      { write: { path: "replaced.txt", content: "after\n" }, expect: "ran" },
      { write: { path: "from.txt", content: "moved\n" }, expect: "mocked" },
      { shell: `touch "a b" ~/x`, arguments: { run_in_backgroud: true, yield_time_ms: 5000 } },
    ];
    const mocks = [
      { name: "stub", match: { tool: "write", path: { pattern: "^src/" } }, stub: "stubbed write" },
      { name: "deny", match: { tool: "Edit", path: "./src/../src/old.txt" }, deny: "no edits" },
      { match: { tool: "write", input: { file_path: "{{understudy.workspace}}/locked.txt" } }, deny: "locked" },
      { match: { tool: "write", path: "from.txt" }, rewrite: { path: "to.txt" } },
      { name: "writes", match: { tool: "write" } },
      { name: "edits", match: { tool: "edit" } },
      { name: "quoted", match: { program: "touch", args: '"a b" ~/x' } },
      { name: "typo", match: { tool: "atlassian.remove" } },
    ];
    const evals = [
      expectCalls("writes", 4),
      expectCalls("edits", 1),
      expectCalls("writes", 2, { content: "after\n" }),
      expectCalls("writes", 1, { path: { contains: "src/" } }),
      { type: "not_called", mock: "writes", where: { path: { contains: "repo/" } } },
      { type: "file", path: "to.txt", contains: "moved" },
      { type: "file", path: "from.txt", exists: false },
      { type: "file", path: "locked.txt", contains: "before" },
    ];
    if (name !== "codex") {
      steps.push({ read: "secret.txt", expect: "mocked", result: { contains: "fixture text" } });
      steps.push({ read: "other.txt", expect: "mocked", result: { contains: "stubbed read" } });
      mocks.push({
        match: { tool: "Read", input: { file_path: "secret.txt" } },
        rewrite: { file_path: "fixture.txt" },
      });
      mocks.push({ match: { tool: "read", path: "other.txt" }, stub: "stubbed read" });
    }
    if (name === "codex" || name === "pi") mocks.push({ match: { tool: "own-db.drop" }, deny: "no" });
    else {
      steps.push({ skill: "notes", expect: "mocked", result: { contains: "stubbed skill" } });
      mocks.push({ name: "skill", match: { tool: "skill", name: "notes" }, stub: "stubbed skill" });
      mocks.push({ name: "misspelled", match: { tool: "skill", name: "ntoes" } });
      evals.push(expectCalls("skill", 1, { name: "notes" }));
    }
    if (name !== "pi") {
      steps.push({ subagent: { prompt: "Help." }, expect: "mocked", result: { contains: "no help" } });
      mocks.push({ match: { tool: "subagent", name: "general-purpose" }, deny: "no help" });
    }
    const result = await resultOf(name, { input: undefined, steps, mocks, evals }, WORKSPACE, ...options);
    assert.deepEqual(result.evals.filter(({ status }) => status !== "passed"), []);
    const expected = [
      /"typo": .* no MCP server "atlassian"/,
      ...name === "codex" || name === "pi" ? [] : [/there is no skill "ntoes": did you mean "notes"/],
      /argument "run_in_backgroud": did you mean "run_in_background"/,
      /"quoted" missed touch a b.*leave them out/,
    ];
    assert.equal(result.problems.length, expected.length, result.problems.join("\n"));
    expected.forEach((pattern, index) => assert.match(result.problems[index], pattern));
    assert.equal(
      result.calls[0].tool === "apply_patch" || result.calls[1].tool === "apply_patch",
      name === "codex" || options.length > 0,
    );
  });
}
