import assert from "node:assert/strict";
import { assignIds } from "../../lib/agents/inventory/ids.ts";
import { AGENTS } from "../../lib/agents/registry.ts";
import { folder } from "../support/folder.ts";

const createHooks = (event) => ({ [event]: [{ hooks: [{ type: "command", command: "sh guard.sh" }] }] });
const SERVERS = { db: { command: "db" } };

/** The components of `files`, which are in one root of `scope`. A policy is the first of them. */
async function readComponents(agent, files, scope = "workspace") {
  using directory = folder(files);
  const inventory = await AGENTS.find(({ name }) => name === agent).setup.importInventory();
  const root = { directory: directory.cwd, scope, file: Object.keys(files)[0] };
  return assignIds(inventory.listComponents({ [scope]: root, plugins: [] }));
}

const readDefects = async (...args) => (await readComponents(...args)).flatMap(({ defect }) => defect ?? []);

Deno.test("ignored settings: a misspelled or misplaced key is a defect with a suggestion", async () => {
  const claude = (settings, expected) => ["claude-code", ".claude/settings.json", settings, expected];
  for (
    const [agent, path, settings, expected] of [
      claude({ permissions: { denied: ["Bash"] } }, '"deny" in "permissions"'),
      claude({ sandbox: { enable: true } }, '"enabled" in "sandbox"'),
      claude({ sandbox: { denyRead: ["a"] } }, '"denyRead" in "filesystem" in "sandbox"'),
      claude({ permissions: { hooks: createHooks("Stop") } }, '"hooks"'),
      claude({ "permissions.deny": ["Bash"] }, '"deny" in "permissions"'),
      claude({ deny: ["Bash"] }, '"deny" in "permissions"'),
      claude(createHooks("Stop"), '"Stop" in "hooks"'),
      ["claude-code", ".mcp.json", { mcp_servers: SERVERS }, '"mcpServers"'],
      ["gemini", ".gemini/settings.json", { tools: { excluded: ["a"] } }, '"exclude" in "tools"'],
      ["qwen", ".qwen/settings.json", { permisions: { deny: ["a"] } }, '"permissions"'],
      ["copilot", ".github/hooks/a.json", { hook: createHooks("preToolUse") }, '"hooks"'],
      ["opencode", "opencode.json", { plugins: ["a"] }, '"plugin"'],
      ["pi", ".pi/settings.json", { extension: ["a"] }, '"extensions"'],
    ]
  ) {
    const defects = await readDefects(agent, { [path]: settings });
    assert.deepEqual(defects.map((defect) => defect.split("did you mean ")[1]), [`${expected}?`]);
  }
});

Deno.test("ignored settings: a key that is only unknown, empty or commented out is no defect", async () => {
  const settings = {
    ...{ newSetting: true, _hooks: createHooks("Stop"), enabled: true, hook: {}, mcpServers: {} },
    permissions: { task: ["a"], denied: [], additionalDirectories: ["a"] },
    sandbox: { enabledPlatforms: ["linux"], network: { enabled: true, allow: ["a"], allowAllUnixSockets: true } },
  };
  assert.deepEqual(await readDefects("claude-code", { ".claude/settings.json": settings }), []);
});

Deno.test("ignored settings: a component is a defect if only an unread file declares it", async () => {
  for (
    const [agent, path, settings] of [
      ["claude-code", ".claude/hooks.json", { hooks: createHooks("Stop") }],
      ["claude-code", ".claude/settings.json", { mcpServers: SERVERS }],
      ["codex", ".codex/hooks/hooks.json", { hooks: createHooks("Stop") }],
      ["gemini", ".gemini/hooks.json", { hooks: createHooks("BeforeTool") }],
      ["qwen", ".qwen/mcp.json", { mcpServers: SERVERS }],
      ["copilot", ".github/hooks.json", { hooks: createHooks("preToolUse") }],
      ["opencode", "opencode.json", { mcpServers: SERVERS }],
    ]
  ) assert.match((await readDefects(agent, { [path]: settings })).join(), /^it does not read .*: move it to /, path);
  const settings = { hooks: createHooks("Stop") };
  const files = { ".claude/hooks.json": settings, ".claude/settings.json": settings };
  assert.deepEqual((await readComponents("claude-code", files)).map(({ id }) => id), ["hook:Stop:guard.sh"]);
});

Deno.test("ignored settings: a home that is the agent's own directory is a defect", async () => {
  const paths = { codex: "config.toml", opencode: "opencode.json", pi: "settings.json", gemini: "settings.json" };
  for (const [agent, path] of Object.entries(paths)) {
    assert.match((await readDefects(agent, { [path]: "" }, "home")).join(), /home must be the directory that contains/);
  }
  assert.deepEqual(await readDefects("codex", { "config.toml": "", ".codex/config.toml": "" }, "home"), []);
  assert.deepEqual(await readDefects("copilot", { "hooks/guard.sh": "", ".claude/settings.json": "" }, "home"), []);
});

Deno.test("ignored settings: Codex's requirements list their rules, and a top-level key in a rule's table", async () => {
  const text = `[[rules.prefix_rules]]
pattern = [{ token = "git" }, { any_of = ["push", "pull"] }]
decision = "forbidden"
allowed_sandbox_modes = ["read-only"]`;
  const components = await readComponents("codex", { "requirements.toml": text }, "managed");
  assert.deepEqual(components.map(({ id, location }) => [id, location.line]), [
    ["rule:managed/deny:git [push pull]", 1],
    ["settings:managed/requirements.toml#rules.prefix_rules.0.allowed_sandbox_modes", 4],
  ]);
});
