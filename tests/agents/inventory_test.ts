// The inventory of a set-up on Claude Code, Codex and Copilot CLI. Each test starts its agent once.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";

const STEPS = { input: undefined, steps: [{ user: "Go." }, { shell: "true" }] };
const SERVER_SOURCE = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const serverInfo = { name: "s", version: "1" };
  const body = method === "initialize"
    ? { result: { protocolVersion: params.protocolVersion, capabilities: {}, serverInfo } }
    : { error: { code: -32601, message: "Unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
});`;
const SERVERS = {
  good: { command: "node", args: ["server.cjs"] },
  // It fails after the last turn.
  late: { command: "sh", args: ["-c", "sleep 2"] },
  accepted: { command: "missing-program" },
  remote: { type: "http", url: "http://127.0.0.1:9/mcp" },
};
const SERVER_STATUSES = {
  "mcp_server:good": "loaded",
  "mcp_server:late": "dropped",
  "mcp_server:accepted": "not_tested",
  "mcp_server:remote": "not_tested",
};
const INVALID_MARKDOWN = '---\nname: invalid\ndescription: Notes.\n\n  Keywords: [a, "b\n---\nBody.\n';

const formatMarkdown = (name, extra = "") => `---\nname: ${name}\ndescription: About ${name}.\n${extra}---\nBody.\n`;
const createGroup = (command, matcher) => ({ matcher, hooks: [{ type: "command", command }] });

const PLUGIN = {
  "../kit/.claude-plugin/plugin.json": { name: "kit" },
  "../kit/hooks/hooks.json": { hooks: { Stop: [createGroup("true ${CLAUDE_PLUGIN_ROOT}/plugin.sh")] } },
  "../kit/skills/good/SKILL.md": formatMarkdown("packaged"),
  "../kit/skills/invalid/SKILL.md": INVALID_MARKDOWN,
};
const PLUGIN_STATUSES = { "hook:kit/Stop:plugin.sh": "loaded", "skill:kit/invalid": "dropped" };

const SETUPS = {
  "claude-code": {
    files: {
      ".mcp.json": { mcpServers: SERVERS },
      ".claude/settings.json": {
        hooks: { Stop: [createGroup("true good.sh"), { hooks: [{ type: "unknown", name: "invalid" }] }] },
        permissions: { deny: ["Bash(git push *)", "Bash(rm"] },
      },
      ".claude/settings.local.json": { model: 3 },
      ".claude/skills/good/SKILL.md": `\ufeff${formatMarkdown("good").replaceAll("\n", "\r\n")}`,
      ".claude/skills/hidden/SKILL.md": formatMarkdown("hidden", "user-invocable: false\n"),
      ".claude/skills/invalid/SKILL.md": INVALID_MARKDOWN,
      ".claude/commands/git/sync.md": "Sync.",
      ".claude/commands/good.md": "Overridden.",
      ".claude/agents/reviewer.md": formatMarkdown("reviewer"),
      ".claude/agents/unnamed.md": "---\ndescription: Reviews.\n---\nBody.",
      ".claude/agents/README.md": "Our subagents.",
      ".claude/rules/scoped.md": "---\npaths: [src/**]\n---\nUse tabs in src.",
      "CLAUDE.md": "Run the linter before each commit.",
    },
    statuses: {
      "hook:Stop:good.sh": "loaded",
      "hook:Stop:invalid": "dropped",
      "rule:deny:Bash(git push *)": "loaded",
      "rule:deny:Bash(rm": "dropped",
      "settings:.claude/settings.local.json#model": "dropped",
      "skill:good": "loaded",
      "skill:hidden": "loaded",
      "skill:invalid": "dropped",
      "skill:kit/good": "loaded",
      "command:git:sync": "loaded",
      "command:good": "inactive",
      "subagent:reviewer": "loaded",
      "subagent:unnamed": "dropped",
      "subagent:README": "inactive",
      "instructions:CLAUDE.md": "loaded",
      "instructions:.claude/rules/scoped.md": "inactive",
    },
  },
  codex: {
    files: {
      ".codex/config.toml": Object.entries(SERVERS).flatMap(([name, { type: _, ...server }]) => [
        `[mcp_servers.${name}]`,
        ...Object.entries(server).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
      ]).concat("[[hooks.Stop]]", 'hooks = [{ type = "command", command = "true inline.sh" }]').join("\n"),
      ".codex/hooks.json": {
        hooks: { PreToolUse: [createGroup("true invalid.sh", "("), createGroup("true good.sh")] },
      },
      ".codex/rules/team.rules": 'prefix_rule(pattern = ["git", "push"], decision = "forbidden")',
      ".codex/agents/invalid.toml": 'name = "invalid"',
      ".agents/skills/team/good/SKILL.md": formatMarkdown("good"),
      ".agents/skills/invalid/SKILL.md": INVALID_MARKDOWN,
      "AGENTS.md": "Overridden.",
      "AGENTS.override.md": "Run the linter before each commit.",
    },
    statuses: {
      "hook:Stop:inline.sh": "loaded",
      "hook:PreToolUse:good.sh": "loaded",
      "hook:PreToolUse:invalid.sh": "dropped",
      "rule:deny:git push": "not_observed",
      "subagent:invalid": "dropped",
      "skill:good": "loaded",
      "skill:invalid": "dropped",
      "skill:kit/packaged": "loaded",
      "instructions:AGENTS.md": "inactive",
      "instructions:AGENTS.override.md": "loaded",
    },
  },
  copilot: {
    files: {
      ".mcp.json": { mcpServers: SERVERS },
      ".github/hooks/a.json": { version: 1, hooks: { preToolUse: [{ type: "command", bash: "true good.sh" }] } },
      ".github/hooks/b.json": {
        version: 1,
        hooks: { preToolUse: [{ type: "command", bash: "true invalid.sh", matcher: { toolName: "bash" } }] },
      },
      ".claude/settings.json": {
        hooks: {
          PostToolBatch: [createGroup("true batch.sh")],
          UserPromptSubmit: [createGroup("true prompt.sh; echo prompt >> prompts.log")],
        },
      },
      ".github/skills/good/SKILL.md": formatMarkdown("good"),
      ".github/skills/invalid/SKILL.md": INVALID_MARKDOWN,
      ".github/agents/reviewer.agent.md": formatMarkdown("reviewer"),
      ".github/agents/invalid.agent.md": INVALID_MARKDOWN,
      ".github/instructions/scoped.instructions.md": '---\napplyTo: "src/**"\n---\nUse tabs in src.',
      ".github/copilot-instructions.md": "Run the linter before each commit.",
    },
    // The request for the list of hooks is not a prompt.
    evals: [{ type: "file", path: "prompts.log", equals: "prompt\n" }],
    statuses: {
      "hook:preToolUse:good.sh": "loaded",
      "hook:preToolUse:invalid.sh": "dropped",
      "hook:PostToolBatch:batch.sh": "inactive",
      "hook:UserPromptSubmit:prompt.sh": "loaded",
      "skill:good": "loaded",
      "skill:invalid": "dropped",
      "skill:kit/packaged": "loaded",
      "subagent:reviewer": "loaded",
      "subagent:invalid": "dropped",
      "instructions:.github/copilot-instructions.md": "loaded",
      "instructions:.github/instructions/scoped.instructions.md": "inactive",
    },
  },
};

Deno.test("copilot: an accepted hook may crash, but the call that its crash denies does not count as blocked", async () => {
  const hooks = {
    preToolUse: [{ type: "command", bash: "! grep -q forbidden || sh -c ./guard.sh" }],
    agentStop: [{ type: "command", bash: "./notify.sh" }],
  };
  const { problems, components } = await resultOf("copilot", {
    ...STEPS,
    steps: [...STEPS.steps, { shell: "echo forbidden", expect: "blocked" }],
    untested: ["hook:preToolUse:guard.sh", "hook:agentStop:notify.sh"],
  }, { ".github/hooks/a.json": { version: 1, hooks } });
  assert.deepEqual(components.map(({ status }) => status), ["not_tested", "not_tested"]);
  assert.equal(problems.length, 1, problems.join("\n"));
  assert.match(problems[0], /echo forbidden.* was blocked only because the PreToolUse hook .*guard\.sh/);
});

Deno.test("claude-code: untested accepts a hook's crash, and must name a component of some agent", async () => {
  const groups = ["./accepted.sh", "sh missing.sh", "./other.sh"].map((command) => createGroup(command));
  const { problems } = await resultOf("claude-code", {
    ...STEPS,
    untested: [
      "hook:PostToolUse:accepted.sh",
      "hook:PostToolUse:missing.sh",
      "mcp_server:db",
      "mcp_server:dc",
      "hook:mod/hooks/crash.js",
    ],
    plugins: ["mod"],
  }, {
    "../mod/.claude-plugin/plugin.json": { name: "mod" },
    "../mod/hooks/hooks.json": { modules: ["./crash.js"] },
    "../mod/hooks/crash.js": 'export function register(on) { on("tool.call", async () => { throw new Error("x"); }); }',
    ".claude/settings.json": { hooks: { PostToolUse: groups } },
    ".codex/config.toml": '[mcp_servers.db]\ncommand = "db"',
  });
  assert.equal(problems.length, 2, problems.join("\n"));
  assert.match(problems[0], /untested: the set-up has no "mcp_server:dc": did you mean "mcp_server:db"/);
  assert.match(problems[1], /other\.sh.*\n.*untested: \[hook:PostToolUse:other\.sh\]$/);
});

Deno.test("claude-code: instructions are not observed if only a forked skill reaches the model", async () => {
  const { problems, components } = await resultOf(
    "claude-code",
    { input: "/search", llm: { replies: [{ content: "Found." }] }, evals: [{ type: "output", contains: "Found." }] },
    {
      ".claude/skills/search/SKILL.md": formatMarkdown("search", "context: fork\nagent: Explore\n"),
      "CLAUDE.md": "Run the linter before each commit.",
    },
  );
  assert.deepEqual([problems, components.map(({ status }) => status)], [[], ["loaded", "not_observed"]]);
});

for (const [name, { files, evals, statuses }] of Object.entries(SETUPS)) {
  Deno.test(`${name}: each component has its status, and only those that were dropped fail the run`, async () => {
    const result = await resultOf(
      name,
      { ...STEPS, evals, plugins: ["kit"], untested: ["mcp_server:accepted"] },
      { ...files, ...PLUGIN, "server.cjs": SERVER_SOURCE },
    );
    const expected = { ...statuses, ...SERVER_STATUSES, ...PLUGIN_STATUSES };
    assert.deepEqual(Object.fromEntries(result.components.map(({ id, status }) => [id, status])), expected);
    assert.deepEqual(result.evals.filter(({ status }) => status !== "passed"), []);
    assert.deepEqual(
      result.problems.map((problem) =>
        /^the agent dropped (.*?) \((?:repo|kit)\/\S+:\d+\): /.exec(problem)?.[1] ?? problem
      ).sort(),
      Object.keys(expected).filter((id) => expected[id] === "dropped").sort(),
    );
    assert.match(result.problems.find((problem) => problem.includes("skill:invalid")), /front matter/);
    assert.match(result.problems.find((problem) => problem.includes(":late")), /untested: \[mcp_server:late\]$/);
  });
}
