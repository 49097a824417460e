// Plugins on the real agents' own installers.
import assert from "node:assert/strict";
import { assertExit, git, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import "../support/real_agents.ts";

/** Blocks a call that names `forbidden`, and records its own directory in HOME. */
const GUARD = `#!/bin/sh
dirname "$0" > ~/root.txt
! grep -q forbidden || { echo "Not allowed." >&2; exit 2; }`;
const createHooks = (event, root) => ({
  hooks: { [event]: [{ hooks: [{ type: "command", command: `"${root}/guard.sh"` }] }] },
});
const HOOKS = createHooks("PreToolUse", "${CLAUDE_PLUGIN_ROOT}");
const PI_EXTENSION = `import { spawnSync } from "node:child_process";
export default (pi) => pi.on("tool_call", ({ input }) =>
  ({ block: spawnSync(import.meta.dirname + "/../guard.sh", { input: JSON.stringify(input) }).status === 2 }));`;
const DEAD_SERVER = { github: { command: "false" } };
const FAKE_SERVER = { github: { tools: { ping: { result: "Pong." } } } };

const CLAUDE_FILES = {
  ".claude-plugin/plugin.json": { name: "kit", version: "1.2.0" },
  "hooks/hooks.json": HOOKS,
  ".mcp.json": { mcpServers: DEAD_SERVER },
};
/** Each agent's plugin, and where its users have it. */
const AGENTS = {
  "claude-code": [CLAUDE_FILES, ".claude/plugins/cache/understudy/kit/1.2.0"],
  codex: [CLAUDE_FILES, ".codex/plugins/cache/understudy/kit/1.2.0"],
  copilot: [CLAUDE_FILES, ".copilot/installed-plugins/understudy/kit"],
  qwen: [CLAUDE_FILES, ".qwen/extensions/kit"],
  gemini: [{
    "gemini-extension.json": { name: "kit", version: "1.2.0", mcpServers: DEAD_SERVER },
    "hooks/hooks.json": createHooks("BeforeTool", "${extensionPath}"),
  }, ".gemini/extensions/kit"],
  pi: [{
    "package.json": { name: "kit", type: "module", devDependencies: { typescript: "*" } },
    "extensions/guard.js": PI_EXTENSION,
  }, ".pi/agent/git/understudy.invalid/0/my-kit"],
};

const BLOCKED = { shell: "touch forbidden", expect: "blocked" };
const createCase = (steps, rest) => ({ steps: [{ user: "Go." }, ...steps], ...rest });

function writePlugin(dir, path, files) {
  for (const [name, content] of Object.entries(files)) dir.write(`${path}/${name}`, content);
  dir.write(`${path}/guard.sh`, GUARD, 0o755);
}

/** Runs `cases` in one invocation, and returns each result by its case's name. */
async function runCases(dir, agent, cases) {
  const files = Object.entries(cases).map(([name, testCase]) => dir.write(`cases/${name}.json`, testCase));
  const options = ["--agent", agent, "--format", "json", "--jobs", "2"];
  const { stdout, stderr } = await understudy(["run", ...files, ...options], { cwd: dir.cwd });
  return Object.fromEntries(JSON.parse(stdout || assert.fail(stderr)).results.map((result) => [result.name, result]));
}

function assertPassed(...results) {
  for (const { name, status, problems, evals } of results) {
    assert.equal(
      status,
      "passed",
      `${name}: ${JSON.stringify([problems, evals.filter(({ status }) => status !== "passed")])}`,
    );
  }
}

for (const [agent, [files, path]] of Object.entries(AGENTS)) {
  Deno.test(`${agent}: a plugin is installed at its users' path, and a case has its own copy`, async () => {
    using dir = folder({ ".gitignore": "dist/\n", "my kit/dist/built.js": "", "my kit/notes.txt": "committed" });
    writePlugin(dir, "my kit", files);
    await git(dir.cwd, "init -q", "add -A", "commit -qm first");
    dir.write("my kit/notes.txt", "edited");
    dir.write("my kit/deploy.sh", "#!/bin/sh\necho real", 0o755);
    const testCase = createCase([
      BLOCKED,
      { shell: `test "$(cat ~/root.txt)" -ef ~/${path} && cat ~/${path}/notes.txt`, result: { contains: "edited" } },
      { shell: `test -e ~/${path}/dist || echo absent`, result: { contains: "absent" } },
      { shell: `~/${path}/deploy.sh`, result: { contains: "Mocked." } },
      { mcp: "github.ping", result: { contains: "Pong." } },
      { shell: `date -r ~/${path}/notes.txt +installed:%s%N; echo changed > ~/${path}/notes.txt` },
    ], {
      plugins: ["../my kit"],
      mcp: FAKE_SERVER,
      mocks: [{ match: { program: "deploy.sh" }, stub: "Mocked." }, {
        match: { tool: "shell", contains: "forbidden" },
        stub: "Stubbed.",
      }],
    });
    // The cache and the copy do not depend on the agent, so only the fastest one runs a second case.
    const cases = { first: testCase, ...agent === "claude-code" && { second: testCase } };
    const results = Object.values(await runCases(dir, agent, cases));
    assertPassed(...results);
    if (cases.second) assert.equal(...results.map((result) => /installed:\d+/.exec(JSON.stringify(result))[0]));
    assert.equal(dir.read("my kit/notes.txt"), "edited");
  });
}

/** A marketplace in `path` whose entry is the only manifest of its plugin. */
function writeMarketplace(dir, path, name = "shop") {
  const entry = { name: "kit", source: "./kit", strict: false, version: "2.0.0", mcpServers: DEAD_SERVER };
  const remote = { name: "remote", source: { source: "github", repo: "example/remote" } };
  dir.write(`${path}/.claude-plugin/marketplace.json`, { name, owner: { name }, plugins: [entry, remote] });
  writePlugin(dir, `${path}/kit`, { "hooks/hooks.json": HOOKS });
}

for (const agent of ["claude-code", "codex", "qwen"]) {
  Deno.test(`${agent}: a marketplace's entry may be a plugin's only manifest`, async () => {
    using dir = folder({ "understudy.yaml": "plugins: [{ marketplace: shop, name: kit }]" });
    writeMarketplace(dir, "shop");
    const steps = [BLOCKED, { mcp: "github.ping", result: { contains: "Pong." } }];
    assertPassed((await runCases(dir, agent, { entry: createCase(steps, { mcp: FAKE_SERVER }) })).entry);
  });
}

for (const agent of ["claude-code", "copilot"]) {
  Deno.test(`${agent}: enabledPlugins load from a local marketplace or the case, and a missing one is named`, async () => {
    const createSettings = (source) => ({
      enabledPlugins: { "kit@shop": true, "off@shop": false },
      extraKnownMarketplaces: { shop: { source } },
    });
    using dir = folder({
      "local/.claude/settings.json": createSettings({ source: "directory", path: "./shop" }),
      "remote/.claude/settings.json": createSettings({ source: "git", url: "https://127.0.0.1/shop.git" }),
    });
    writeMarketplace(dir, "local/shop");
    writePlugin(dir, "kit", CLAUDE_FILES);
    const createRootStep = (text) => ({ shell: "cat ~/root.txt", result: { contains: text } });
    const [local, remote] = ["../local", "../remote"].map((workspace) => ({ workspace, mcp: FAKE_SERVER }));
    const others = await runCases(dir, agent, {
      local: createCase([BLOCKED, createRootStep("shop/kit"), { mcp: "github.ping" }], local),
      supplied: createCase([BLOCKED, createRootStep("/shop/kit")], { ...remote, plugins: ["../kit"] }),
      installed: createCase([BLOCKED, createRootStep("/home/.c")], { ...local, plugins: ["../local/shop/kit"] }),
    });
    assertPassed(...Object.values(others));
    // The rest does not depend on the agent, and Copilot is slow to start.
    if (agent === "copilot") return;
    const { missing, accepted, replaced } = await runCases(dir, agent, {
      replaced: createCase([BLOCKED, createRootStep("/understudy/kit")], { ...local, plugins: ["../kit"] }),
      accepted: createCase([{ shell: "true" }], { ...remote, untested: ["plugin:kit@shop"] }),
      missing: createCase([{ shell: "true" }], remote),
    });
    assertPassed(accepted, replaced);
    assert.equal(missing.status, "failed");
    assert.match(
      missing.problems.join("\n"),
      /plugin:kit@shop .*settings.json:1.*is remote[^]*untested: \["?plugin:kit@shop"?\]/,
    );
  });
}

Deno.test("claude-code: an ignored file is named in the failure, and install: false has it", async () => {
  using dir = folder({ "kit/.gitignore": "dist\n.DS_Store", "kit/.DS_Store": "" });
  writePlugin(dir, "kit/dist", {});
  dir.write("kit/hooks/hooks.json", createHooks("PreToolUse", "${CLAUDE_PLUGIN_ROOT}/dist"));
  dir.write("invalid/.claude-plugin/plugin.json", { name: "invalid", version: 1 });
  writeMarketplace(dir, "official", "claude-plugins-official");
  const { installed, copied, invalid, reserved } = await runCases(dir, "claude-code", {
    installed: createCase([BLOCKED], { plugins: ["../kit"] }),
    copied: createCase([BLOCKED], { plugins: [{ path: "../kit", install: false }] }),
    invalid: createCase([BLOCKED], { plugins: ["../invalid"] }),
    reserved: createCase([BLOCKED], { plugins: ["../official/kit"], mcp: FAKE_SERVER }),
  });
  assertPassed(copied, reserved);
  assert.equal(installed.status, "failed");
  assert.match(installed.hints[0], /^the plugin kit was installed without dist, which git ignores.*install: false/);
  assert.deepEqual([invalid.status, invalid.problem_codes[0]], ["error", "plugin_install_failed"]);
  assert.match(invalid.problems.join("\n"), /cannot install .*\/invalid on claude-code: [^]*version/);
});

for (const agent of ["gemini", "qwen"]) {
  Deno.test(`${agent}: install: false loads a plugin with its ignored files`, async () => {
    using dir = folder({ "kit/.gitignore": "guard.sh" });
    const files = agent === "qwen"
      ? { "qwen-extension.json": { name: "kit", version: "1.0.0" }, "hooks/hooks.json": HOOKS }
      : AGENTS[agent][0];
    writePlugin(dir, "kit", files);
    const testCase = createCase([BLOCKED], { plugins: [{ path: "../kit", install: false }], mcp: FAKE_SERVER });
    assertPassed((await runCases(dir, agent, { copied: testCase })).copied);
  });
}

Deno.test("an installer's failure is an error with its message", async () => {
  using dir = folder({ "kit/package.json": { pi: {}, dependencies: { "left-pad": "*" } } });
  const file = dir.write("case.json", createCase([{ shell: "true" }], { plugins: ["kit"] }));
  const result = await understudy(["run", file, "--agent", "pi", "--agent", "gemini"], { cwd: dir.cwd });
  assertExit(result, 3);
  assert.match(result.stdout, /cannot install .*\/kit on pi: [^]*left-pad[^]*sandbox: \{ network: true \}/);
  assert.match(result.stdout, /cannot install .*\/kit on gemini: [^]*gemini-extension.json/);
});

Deno.test("codex: a git source with a relative or a file: URL is installed from the working tree", async () => {
  using dir = folder({});
  const sources = {
    root: { source: "url", url: "./", ref: "v1" },
    nested: { source: "git-subdir", url: "./", path: "nested" },
    external: { source: "url", url: `file://${dir.path("external")}` },
  };
  const entries = Object.entries(sources).map(([name, source]) => ({ name, source }));
  dir.write("shop/.agents/plugins/marketplace.json", { name: "shop", plugins: entries });
  for (const [name, path] of Object.entries({ root: "shop", nested: "shop/nested", external: "external" })) {
    dir.write(`${path}/.codex-plugin/plugin.json`, { name });
    dir.write(`${path}/skills/${name}-notes/SKILL.md`, `---\nname: ${name}-notes\ndescription: Notes.\n---\nText.`);
  }
  const plugins = entries.map(({ name }) => ({ marketplace: "../shop", name }));
  const steps = entries.map(({ name }) => ({ skill: `${name}-notes` }));
  assertPassed((await runCases(dir, "codex", { sources: createCase(steps, { plugins }) })).sources);
});
