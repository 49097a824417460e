import assert from "node:assert/strict";
import { agent, running } from "../support/cases.ts";
import { assertExit, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

Deno.test("no report format has the secrets inside a set-up's strings, and evals see the real values", async () => {
  const hooks = {
    Stop: [{ hooks: [{ type: "command", command: 'SLACK_TOKEN=hidden-1a notify -H "X-Api-Key: hidden-2b"' }] }],
  };
  using directory = folder({
    "repo/.mcp.json": {
      mcpServers: {
        remote: { url: "http://127.0.0.1:9/mcp?api_key=hidden-3c&team=visible-team" },
        local: { command: "server", args: ["--api-key", "hidden-4d", "--token", "$VISIBLE_TOKEN"] },
      },
    },
    "home/.claude/settings.json": { hooks, env: { OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Bearer hidden-5e" } },
    "home/.config/fish/config.fish": "set -gx API_TOKEN hidden-6f\n",
    "case.json": {
      workspace: "repo",
      home: "home",
      llm: running("cat .mcp.json", "cat ~/.claude/settings.json", "cat ~/.config/fish/config.fish"),
      evals: [{ type: "model_saw", contains: "hidden-6f" }, { type: "model_saw", contains: "absent" }],
    },
  });
  const paths = ["report.json", "report.xml", "report.html"];
  const run = await understudy(["run", "case.json", ...paths.flatMap((path) => ["--report", path]), ...agent()], {
    cwd: directory.cwd,
    env: { GITHUB_ACTIONS: "true" },
  });
  assertExit(run, 1);
  for (const text of [run.stdout + run.stderr, ...paths.map((path) => directory.read(path))]) {
    assert.doesNotMatch(text, /hidden-\d/);
    assert.match(text, /API_TOKEN \[redacted\]/);
  }
  const report = directory.read("report.json");
  assert.match(report, /visible-team.*\$VISIBLE_TOKEN/);
  assert.deepEqual(JSON.parse(report).results[0].evals.map(({ status }) => status), ["passed", "failed"]);
});
