// Which plugins a case has on an agent, and what is rejected before a run.
import assert from "node:assert/strict";
import { findAgent } from "../../lib/agents/registry.ts";
import { loadCase } from "../../lib/case/load_case.ts";
import { collectDependencies, readSource } from "../../lib/case/referenced_paths.ts";
import { Suite } from "../../lib/case/suite.ts";
import { folder } from "../support/folder.ts";

const MARKETPLACE = {
  name: "shop",
  metadata: { pluginRoot: "./plugins" },
  plugins: [
    { name: "kit", source: "./plugins/kit", dependencies: ["base"] },
    { name: "base", source: "base" },
    { name: "remote", source: { source: "github", repo: "example/remote" } },
  ],
};
const FILES = {
  "shop/.claude-plugin/marketplace.json": `\ufeff${JSON.stringify(MARKETPLACE)}`,
  "shop/plugins/kit/notes.md": "",
  "shop/plugins/base/notes.md": "",
  "solo/.claude-plugin/plugin.json": { name: "guard" },
};

async function load(dir, agent, testCase) {
  const file = dir.write("case.json", { steps: [{ user: "Go." }, { shell: "true" }], ...testCase });
  return await loadCase(new Suite().parse(readSource(file)), "offline", findAgent(agent));
}

const listIds = ({ plugins }) => plugins.map(({ name, marketplace, mode }) => `${name}@${marketplace?.name} ${mode}`);

Deno.test("a directory is installed from the marketplace that lists it, or else from a generated one", async () => {
  using dir = folder(FILES);
  const plugins = ["shop/plugins/kit", "solo"];
  assert.deepEqual(listIds(await load(dir, "claude-code", { plugins })), [
    "kit@shop install",
    "guard@understudy install",
    "base@shop install",
  ]);
  assert.deepEqual(listIds(await load(dir, "qwen", { plugins })), ["kit@shop install", "guard@undefined install"]);
  const { plugins: [plugin] } = await load(dir, "gemini", { plugins: [{ marketplace: "shop", name: "base" }] });
  assert.deepEqual(plugin, { name: "base", directory: dir.path("shop/plugins/base"), mode: "install" });
  assert(collectDependencies(dir.path("case.json")).has(dir.path("shop")));
});

Deno.test("an invalid item of plugins is rejected with its cause", async () => {
  using dir = folder(FILES);
  for (
    const [agent, plugins, cause] of [
      ["codex", [{ path: "solo", install: false }], /install: false cannot be used on codex/],
      ["qwen", [{ path: "solo", install: false }], /install: false cannot be used on qwen.*qwen-extension.json/],
      ["codex", [{ marketplace: "shop", name: "remote" }], /"remote" the remote source .*example\/remote/],
      ["codex", [{ marketplace: "shop", name: "kitt" }], /lists no plugin "kitt".*"kit"/],
      ["codex", [{ marketplace: "solo", name: "kit" }], /solo is no marketplace/],
      ["codex", [{ marketplace: "shop" }], /has no name/],
      ["codex", [{ marketplace: "shop", name: "kit", install: false }], /install: cannot stand beside marketplace/],
      ["codex", [{ path: "solo", name: "kit" }], /name: cannot stand beside path/],
      ["codex", ["solo", { path: "solo" }], /has the name "guard" too/],
      ["codex", ["shop"], /shop is no plugin for codex: .*\{ marketplace: DIR, name: NAME \}.* kit, base/],
    ]
  ) await assert.rejects(load(dir, agent, { plugins }), cause);
});

Deno.test("enabledPlugins come from the home, the workspace and the policy, and the last setting applies", async () => {
  using dir = folder({
    ...FILES,
    "home/.claude/settings.json": {
      enabledPlugins: { "base@shop": true, "off@acme": true, "loop@builtin": true },
      extraKnownMarketplaces: { shop: { source: { source: "directory", path: "../shop" } } },
    },
    "repo/.claude/settings.json": { enabledPlugins: { "off@acme": false, "guard@acme": false, "remote@shop": true } },
    "policy.json": {
      enabledPlugins: { "guard@acme": true },
      extraKnownMarketplaces: { acme: { source: { source: "github", repo: "example/acme" } } },
    },
  });
  const testCase = { workspace: "repo", home: "home", managed_settings: "policy.json" };
  const listMissingIds = ({ missingPlugins }) => missingPlugins.map(({ id, scope }) => `${id} ${scope}`);
  const loaded = await load(dir, "claude-code", testCase);
  assert.deepEqual(listIds(loaded), ["base@shop install"]);
  assert.deepEqual(listMissingIds(loaded), ["plugin:remote@shop workspace", "plugin:guard@acme managed"]);
  const supplied = await load(dir, "claude-code", { ...testCase, plugins: ["solo"] });
  assert.deepEqual(listIds(supplied), ["guard@acme install", "base@shop install"]);
  assert.deepEqual(listMissingIds(supplied), ["plugin:remote@shop workspace"]);
  assert.deepEqual(listIds(await load(dir, "codex", { workspace: "repo", home: "home" })), []);
});

Deno.test("a case's plugin replaces an enabled id only if no marketplace contradicts that id", async () => {
  using dir = folder(FILES);
  const remote = { source: { source: "github", repo: "example/shop" } };
  const local = { source: { source: "directory", path: "../shop" } };
  dir.write("remote/.claude-plugin/plugin.json", { name: "remote" });
  for (
    const [plugin, id, extraKnownMarketplaces, expectedDefect] of [
      ["shop/plugins/base", "base@shop", { other: remote }],
      ["shop/plugins/base", "base@shpo", {}, /"base@shop" in .*marketplace.json, and not "base@shpo"/],
      ["shop/plugins/base", "base@shpo", { shpo: remote }, /"base@shop"/],
      ["solo", "guard@shop", {}],
      ["solo", "guard@shop", { shop: remote }],
      ["solo", "guard@claude-plugins-official", { shop: remote }],
      ["solo", "guard@shpo", { shop: remote }, /declares "shop", and not "shpo"/],
      ["solo", "guard@shop", { shop: local }, /lists no plugin "guard"/],
      ["solo", "guard@shpo", { shpo: local }, /has the name "shop"/],
      ["remote", "remote@shop", { shop: local }],
    ]
  ) {
    const workspace = `repo-${crypto.randomUUID()}`;
    dir.write(`${workspace}/.claude/settings.json`, { enabledPlugins: { [id]: true }, extraKnownMarketplaces });
    const { missingPlugins } = await load(dir, "claude-code", { workspace, plugins: [plugin] });
    assert.match(missingPlugins.map(({ defect }) => defect).join(), expectedDefect ?? /^$/, id);
  }
});
