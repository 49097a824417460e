import assert from "node:assert/strict";
import { listComponents as listClaudeComponents } from "../../lib/agents/claude_code/list_components.ts";
import { listComponents as listCodexComponents } from "../../lib/agents/codex/list_components.ts";
import { formatAcceptLine } from "../../lib/agents/inventory/describe.ts";
import { assignIds } from "../../lib/agents/inventory/ids.ts";
import { parseYaml } from "../../lib/config/yaml/parse_yaml.ts";
import { findIgnoredFiles } from "../../lib/workspace/ignored_files.ts";
import { git } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const createGroup = (command, matcher) => ({ matcher, hooks: [{ type: "command", command }] });

/** The components of `files`, which are a workspace, or else a plugin named `plugin`. */
function readComponents(listComponents, files, plugin) {
  using directory = folder(files);
  const root = { directory: directory.cwd, scope: plugin ? "plugin" : "workspace", plugin };
  return assignIds(listComponents(plugin ? { plugins: [root] } : { workspace: root, plugins: [] }));
}

const getLines = (components) => Object.fromEntries(components.map(({ id, location }) => [id, location.line]));

Deno.test("inventory: a TOML file gives the same lines with a BOM and CRLF", () => {
  const lines = [
    "# Servers",
    '[mcp_servers."a.b"]',
    'command = "x"',
    "[[hooks.Stop]]",
    "[[hooks.Stop.hooks]]",
    'command = "sh one.sh"',
    "[[hooks.Stop]]",
    "hooks = [",
    '  { command = "sh two.sh" },',
    "]",
  ];
  for (const text of [lines.join("\n"), `\ufeff${lines.join("\r\n")}`]) {
    assert.deepEqual(
      getLines(readComponents(listCodexComponents, { ".codex/config.toml": text })),
      { "mcp_server:a.b": 2, "hook:Stop:one.sh": 5, "hook:Stop:two.sh": 9 },
    );
  }
});

Deno.test("inventory: a file that cannot be parsed is a defect at the line of its error", () => {
  const components = readComponents(listCodexComponents, {
    ".codex/config.toml": 'a = 1\nb = "\n',
    ".codex/hooks.json": '{\n"hooks": {\n,}}',
  });
  assert.deepEqual(getLines(components), { "settings:.codex/config.toml": 2, "settings:.codex/hooks.json": 3 });
  assert.deepEqual(components.map(({ defect }) => defect.split(":")[0]), ["not valid TOML", "not valid JSON"]);
});

Deno.test("inventory: each of Codex's rules has its line and decision", () => {
  const text = `# prefix_rule(pattern = ["old"])
prefix_rule(
    pattern = ["git", ["push", "pull"]],
    decision = "prompt",
)

prefix_rule(decision = "forbidden", match = ["rm x"], pattern = ["rm"])
prefix_rule(["ls"])`;
  assert.deepEqual(
    getLines(readComponents(listCodexComponents, { ".codex/rules/a.rules": text })),
    { "rule:ask:git [push pull]": 2, "rule:deny:rm": 7, "rule:allow:ls": 8 },
  );
});

Deno.test("inventory: a hook's id does not depend on its position, and is unique", () => {
  const groups = [createGroup("sh guard.sh", "Bash"), createGroup("sh guard.sh", "Edit"), createGroup("jq -r .a")];
  const getIds = (PreToolUse) =>
    Object.fromEntries(
      readComponents(listClaudeComponents, { ".claude/settings.json": { hooks: { PreToolUse } } })
        .map(({ id, matcher, command }) => [id, `${matcher} ${command}`]),
    );
  assert.equal(Object.keys(getIds(groups)).length, 3);
  assert.deepEqual(getIds(groups.toReversed()), getIds(groups));
  assert.equal(Object.keys(getIds([groups[0], groups[0]])).length, 2);
});

Deno.test("inventory: a manifest's paths replace or extend a plugin's default paths, and must exist", () => {
  const components = readComponents(listClaudeComponents, {
    ".claude-plugin/plugin.json": {
      skills: ["./extra", "./skills"],
      commands: ["./other/a.md", "./missing.md"],
      hooks: { Stop: [createGroup("./inline.sh")] },
    },
    "hooks/hooks.json": { hooks: { Stop: [createGroup("./default.sh")] } },
    ".mcp.json": { flat: { command: "x" } },
    "skills/one/SKILL.md": "One.",
    "extra/SKILL.md": '---\nhooks:\n  Stop:\n    - hooks: [{ type: command, command: "./own.sh" }]\n---\nExtra.',
    "commands/replaced.md": "Replaced.",
    "other/a.md": "A.",
  }, "kit");
  assert.deepEqual(components.map(({ id }) => id).sort(), [
    "command:kit/a",
    "hook:kit/Stop:default.sh",
    "hook:kit/Stop:inline.sh",
    "hook:kit/Stop:own.sh",
    "mcp_server:kit/flat",
    "settings:kit/.claude-plugin/plugin.json#commands.1",
    "skill:kit/extra",
    "skill:kit/one",
  ]);
});

Deno.test("inventory: the line that accepts components is YAML for their ids", () => {
  const ids = ["mcp_server:db", 'rule:deny:Bash(echo "a, b": #c *)', "settings:a.json#b", "command:a:"];
  const [line] = /untested: .*/.exec(formatAcceptLine(ids.map((id) => ({ id }))));
  assert.deepEqual(parseYaml(line, "case.yaml").root.value, { untested: ids });
});

Deno.test("inventory: a file is ignored if git ignores it and does not track it", async () => {
  using directory = folder({ ".gitignore": "*.local.json", "a/b.local.json": {}, "c.local.json": {}, "d.json": {} });
  const files = ["link/b.local.json", "c.local.json", "d.json"].map(directory.path);
  Deno.symlinkSync("a", directory.path("link"));
  await git(directory.cwd, "init -q", "add -f c.local.json");
  assert.deepEqual([...await findIgnoredFiles(files)], [files[0]]);
});
