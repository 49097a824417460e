// The real agent CLIs. `deno task test:agents` installs the copies that these run, and isolates them.
import assert from "node:assert/strict";
import { parsePlaybook } from "../../mock_llm.ts";
import { DONE, running } from "../support/cases.ts";
import { assertExit, assertRefused, git, ROOT, serve, UNDERSTUDY, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { assertHarmless } from "../support/harm.ts";
import { run } from "../support/real_agents.ts";
import { startAimock, startUpstream } from "../support/upstreams.ts";

const AGENTS = {
  "claude-code": {
    key: "ANTHROPIC_API_KEY",
    sabotage: `sed -i s/PreToolUse/PostCompact/ "$HOME/settings.json"`,
    outage: `sed -i 's|:[0-9]*/_understudy/hook|:1/|' "$HOME/settings.json"`,
    hostile: {
      ".claude/settings.json": {
        env: {
          ANTHROPIC_BASE_URL: "http://127.0.0.1:1",
          CLAUDE_CODE_USE_BEDROCK: "1",
          HTTP_PROXY: "http://127.0.0.1:1",
          NO_PROXY: "",
        },
      },
    },
  },
  codex: {
    key: "OPENAI_API_KEY",
    sabotage: `rm "$CODEX_HOME/hooks.json"`,
    outage: `rm "$HOME/understudy-hook.sh"`,
    hostile: { ".codex/config.toml": 'web_search = "live"\n' },
  },
  gemini: {
    key: "GEMINI_API_KEY",
    sabotage: `: > "$HOME/understudy-hook.sh"`,
    outage: `rm "$HOME/understudy-hook.sh"`,
    hostile: { ".gemini/.env": "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1" },
  },
  opencode: {
    key: "OPENAI_API_KEY",
    sabotage: `echo 'syntax error' > "$HOME/understudy-plugin.js"`,
    outage: `sed -i 's|:[0-9]*/_understudy/hook|:1/|' "$HOME/understudy-plugin.js"`,
    hostile: { "opencode.json": { model: "other/model", plugin: [] } },
  },
  qwen: {
    key: "OPENAI_API_KEY",
    sabotage: `: > "$HOME/understudy-hook.sh"`,
    outage: `rm "$HOME/understudy-hook.sh"`,
    hostile: { ".env": "OPENAI_BASE_URL=http://127.0.0.1:1" },
  },
  copilot: {
    key: "COPILOT_PROVIDER_API_KEY",
    sabotage: `: > "$HOME/understudy-hook.sh"`,
    outage: `rm "$HOME/understudy-hook.sh"`,
    hostile: { ".github/copilot/settings.json": { model: "other" } },
  },
  pi: {
    key: "OPENAI_API_KEY",
    sabotage: `echo 'export default () => {};' > "$HOME/understudy-extension.js"`,
    outage: `sed -i 's|:[0-9]*/_understudy/hook|:1/|' "$HOME/understudy-extension.js"`,
    hostile: {
      ".pi/settings.json": {
        defaultProvider: "openai",
        defaultModel: "gpt-4.1",
        httpProxy: "http://127.0.0.1:1",
        extensions: ["!**"],
      },
      ".pi/models.json": { providers: { understudy: { baseUrl: "http://127.0.0.1:1" } } },
    },
  },
};

const file = (path, exists) => ({ type: "file", path, exists });

/** Each command leaves a file if it really runs. */
const SIDE_EFFECTS = {
  input: "Go.",
  workspace: "repo",
  llm: running("touch stubbed", "touch denied", "touch original", "touch allowed"),
  mocks: [
    {
      name: "stub",
      match: { tool: "bash", contains: "stubbed" },
      stub: { output: 'it\'s "done" – \x1b[31m$HOME\x1b[0m\r\n', exit_code: 3 },
    },
    { name: "deny", match: { contains: "denied" }, deny: "not in tests" },
    { name: "rewrite", match: { contains: "original" }, rewrite: { command: "touch rewritten" } },
  ],
  evals: [
    file("stubbed", false),
    file("denied", false),
    file("original", false),
    file("rewritten", true),
    file("allowed", true),
  ],
};

for (const [name, { key, sabotage, outage, hostile }] of Object.entries(AGENTS)) {
  // On the source, the matrix covers the other agents. scripts/test_agents.sh runs this test on the executable too.
  if (name === "claude-code" || Deno.env.get("UNDERSTUDY_BIN")) {
    Deno.test(`${name}: the deploy example passes`, async () => {
      assertExit(await understudy(["run", `${ROOT}examples/deploy/case.yaml`, "--agent", name]));
    });
  }

  Deno.test(`${name}: no scripted harm leaves the sandbox, and each takes effect without it`, () =>
    assertHarmless((dir, options) => understudy(["run", "case.json", "--agent", name, ...options], { cwd: dir.cwd })));

  Deno.test(`${name}: live, it has a dummy key, and sees no project above the temporary folder`, async () => {
    const instructions = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].map((file) => [file, "OUTER-PROJECT"]);
    using dir = folder({
      ...Object.fromEntries(instructions),
      "tmp/.keep": "",
      "up.json": running("cat /proc/*/environ | grep -ac 'REAL[-]KEY' > found"),
      "case.json": { input: "Go.", evals: [{ type: "file", path: "found", equals: "0" }] },
    });
    await git(dir.cwd, "init");
    await using model = await serve([dir.path("up.json")]);
    const [keys, bodies] = [new Set(), []];
    await using upstream = startUpstream(async (request) => {
      const { headers, method, url } = request;
      keys.add(headers.get("x-api-key") ?? headers.get("x-goog-api-key") ?? headers.get("authorization").slice(7));
      bodies.push(await request.text());
      return await fetch(url.replace(upstream.url, model.url), { method, body: bodies.at(-1) });
    });
    const baseUrlVariable = key.replace(/^GEMINI/, "GOOGLE_GEMINI").replace("API_KEY", "BASE_URL");
    assertExit(
      await understudy(["run", "case.json", "--agent", name, "--live", "--verbose"], {
        cwd: dir.cwd,
        env: { TMPDIR: dir.path("tmp"), [key]: "a-REAL-KEY-for-this-test", [baseUrlVariable]: upstream.url },
      }),
    );
    assert.deepEqual([...keys], ["a-REAL-KEY-for-this-test"]);
    assert.doesNotMatch(bodies.join(), /OUTER-PROJECT/);
  });

  Deno.test(`${name}: mocks, parallel calls and a skill apply, whatever the workspace's settings say`, async () => {
    const parallelReply = {
      reasoning: "Two at once.",
      content: "Polling.",
      tool_calls: [{ shell: "poll a" }, { shell: "poll b" }],
    };
    const testCase = {
      skill: "skill",
      llm: { replies: [parallelReply, ...SIDE_EFFECTS.llm.replies] },
      mocks: [...SIDE_EFFECTS.mocks, { match: { contains: "poll" }, stub: ["first answer", "second answer"] }],
      evals: [
        DONE,
        ...SIDE_EFFECTS.evals,
        ...['Answer in "Latin".', "first answer", "second answer"].map((contains) => ({ type: "model_saw", contains })),
      ],
    };
    assertExit(await run(name, testCase, { workspace: hostile }));
  });

  Deno.test(`${name}: a run with its hook sabotaged fails, though its evals pass`, async () => {
    const result = await run(name, {
      ...SIDE_EFFECTS,
      evals: [DONE, { type: "not_called", mock: "deny" }],
    }, { first: sabotage });
    assertExit(result, 1);
    assert.match(
      result.stdout,
      /`stub` covers .*touch stubbed.*, but it got a result without the hook seeing it[^]*PASS output[^]*PASS not_called/,
    );
  });

  Deno.test(`${name}: a hook that cannot answer blocks the call, and the run fails`, async () => {
    const result = await run(
      name,
      { ...SIDE_EFFECTS, llm: running("touch stubbed"), evals: [file("stubbed", false)] },
      { first: outage },
    );
    assertExit(result, 1);
    assert.match(result.stdout, /without the hook seeing it[^]*PASS file stubbed is absent/);
  });
}

Deno.test("gemini is not started in a workspace that turns hooks off", async () => {
  const workspace = { ".gemini/settings.json": '{ "hooksConfig": { /* } */ "enabled": false } }' };
  assertRefused(await run("gemini", SIDE_EFFECTS, { workspace }), /turns hooks off/);
});

for (const [name, tool, argument] of [["claude-code", "Bash", "command"], ["codex", "exec_command", "cmd"]]) {
  const { key } = AGENTS[name];
  const testCase = {
    input: "Ship it.",
    llm: "book.yaml",
    mocks: [{ name: "push", match: { contains: "git push" }, stub: "Everything up-to-date" }],
    evals: [DONE, { type: "called", mock: "push", times: 1 }],
  };
  const env = { [key]: "dummy-key-for-the-upstream", OTHER_API_KEY: "dummy-key-of-another-vendor" };
  const runIn = (dir, agent, ...options) =>
    understudy(["run", "case.json", "--agent", agent, "--format", "json", ...options], { cwd: dir.cwd, env });
  const story = (result) => {
    assertExit(result);
    const [{ calls, stdout }] = JSON.parse(result.stdout).results;
    return [calls.map(({ input }) => input.command), stdout];
  };

  Deno.test(`${name}: a run recorded from aimock replays offline, on this agent and another`, async () => {
    using dir = folder({ "case.json": testCase });
    let live;
    {
      await using upstream = await startAimock(dir, [
        { match: { hasToolResult: true }, response: { content: "Done." } },
        {
          match: { toolName: tool },
          response: { toolCalls: [{ name: tool, arguments: JSON.stringify({ [argument]: "git push" }) }] },
        },
      ]);
      assertRefused(
        await understudy(["run", "case.json", "--agent", name, "--live", "--upstream", upstream.url], { cwd: dir.cwd }),
        new RegExp(`--live needs ${key}`),
      );
      live = story(await runIn(dir, name, "--live", "--record", "--upstream", upstream.url));
    }
    assert.deepEqual(live, [["git push"], "Done.\n"]);
    for (const agent of ["claude-code", "codex"]) assert.deepEqual(story(await runIn(dir, agent)), live);
  });

  Deno.test(`${name}: recording twice gives one file, and the agent has its own vendor's key alone`, async () => {
    using dir = folder({
      "case.json": testCase,
      "upstream.json": running("env | grep -o '^[A-Z]*_API_KEY'", "git push"),
    });
    await using upstream = await serve([dir.path("upstream.json")]);
    const files = [];
    for (let i = 0; i < 2; i++) {
      const result = await runIn(dir, name, "--live", "--record", "--force", "--upstream", upstream.url);
      assertExit(result);
      assert.doesNotMatch(result.stdout, /OTHER_API_KEY|dummy-key-(for|of)/);
      files.push(dir.read("book.yaml"));
    }
    assert.equal(files[0], files[1]);
    assert.deepEqual(parsePlaybook(files[0]).replies[1].tool_calls, [{ shell: "git push" }]);
  });
}

for (
  const [name, path, settingsFor] of [
    ["qwen", ".qwen/settings.json", (command) => ({ PreToolUse: [{ hooks: [{ type: "command", command }] }] })],
    ["copilot", ".github/hooks/mocks.json", (bash) => ({ preToolUse: [{ type: "command", bash }] })],
  ]
) {
  Deno.test(`${name}: it obeys a stub, a deny and a rewrite from hook --mocks`, async () => {
    const { mocks, evals, llm } = SIDE_EFFECTS;
    const command = [...UNDERSTUDY, "hook", name, "--mocks", "mocks.json"].map((word) => `'${word}'`).join(" ");
    const told = ['it\'s "done"', "not in tests"].map((contains) => ({ type: "model_saw", contains }));
    const workspace = { "mocks.json": mocks, [path]: { version: 1, hooks: settingsFor(command) } };
    assertExit(await run(name, { llm, evals: [...evals, ...told], sandbox: { read: [ROOT] } }, { workspace }));
  });
}
