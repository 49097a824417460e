import { basename, join, resolve } from "node:path";
import { filterObjects, isJsonObject } from "../../json/json_object.ts";
import { readFirstChunk } from "../../platform/files.ts";
import type { Declaration, SetupRoot, SetupRoots } from "../inventory/component.ts";
import { listHooks, listServers } from "../inventory/config_tables.ts";
import { listFiles, listInstructions, listSkills, readComponentFile } from "../inventory/markdown_files.ts";
import { PluginManifest } from "../inventory/plugin_manifest.ts";
import { type ConfigFile, getFileOrigin, readConfig, tryReadConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { addUnreadComponents, listMisplacedHome } from "../inventory/unread_files.ts";

export const CONFIG_FILE = ".codex/config.toml";

const HOOK_FORMAT = {
  events: [
    ...["PreToolUse", "PostToolUse", "PermissionRequest", "UserPromptSubmit", "SessionStart", "SessionEnd", "Stop"],
    ...["PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "PreModelRequest", "PostModelRequest"],
    "Interrupt",
  ],
  otherKeys: ["state", "managed_dir", "windows_managed_dir"],
};
const SKILL_SEARCH = { maxDepth: 5, usesDeclaredName: true };
/** The top-level keys that configure permissions and the sandbox. */
export const TOP_LEVEL_KEY =
  /^(approval_policy|sandbox_mode|default_permissions|allow_managed_hooks_only|allowed_(approval_policies|sandbox_modes))$/;

/** What a set-up declares for Codex. */
export function listComponents({ workspace, home, managed, plugins }: SetupRoots): Declaration[] {
  const roots = [workspace, home].filter((root) => root !== undefined);
  const declarations = [
    ...readConfig(managed, managed?.file ?? "", "toml", (file) => [...listTomlHooks(file), ...listPolicyRules(file)]),
    ...markShadowed(roots.flatMap((root) => [
      ...readConfig(root, CONFIG_FILE, "toml", listConfig),
      ...readConfig(root, ".codex/hooks.json", "json", (file) => listHooks(file, ["hooks"], HOOK_FORMAT)),
      ...listRuleFiles(root).flatMap((path) => listRules(root, path)),
      ...listRoleFiles(root),
    ])),
    // It keeps all the skills that share a name.
    ...roots.flatMap((root) =>
      [".agents/skills", ".codex/skills"].flatMap((directory) => listSkills(root, directory, SKILL_SEARCH))
    ),
    ...listInstructionFiles(workspace, "."),
    ...listInstructionFiles(home, ".codex"),
    ...plugins.flatMap(listPlugin),
    ...listMisplacedHome(home, ".codex", "config.toml", "hooks.json", "rules"),
  ];
  return addUnreadComponents(declarations, { workspace, home }, {
    paths: [".codex/hooks/hooks.json", "~/.codex/hooks/hooks.json"],
    list: (file) => listHooks(file, ["hooks"], HOOK_FORMAT),
    expectedLocation: ".codex/hooks.json",
  }, {
    paths: [".codex/mcp.json", "~/.codex/mcp.json"],
    list: (file) => listServers(file, ["mcpServers"]),
    expectedLocation: `mcp_servers in ${CONFIG_FILE}`,
  });
}

/** The advice for the top-level `key`, where it follows a table's header. */
export function describeMisplacedKey(key: string): string {
  return `${key} is a top-level key: move it above the first table`;
}

/** The paths of the Starlark files of permission rules in `root`. */
export function listRuleFiles(root: SetupRoot): string[] {
  return listFiles(join(root.directory, ".codex/rules"), 0).filter((name) => name.endsWith(".rules"))
    .map((name) => `.codex/rules/${name}`);
}

function listConfig(file: ConfigFile): Declaration[] {
  const roles = Object.entries(file.getObject(["agents"])).filter(([, role]) => isJsonObject(role));
  return [
    ...listTomlHooks(file),
    ...listServers(file, ["mcp_servers"]),
    ...roles.map(([name]): Declaration => ({ ...file.getOrigin(["agents", name]), kind: "subagent", name })),
  ];
}

/** Codex reports an unknown key in other tables, but not in that of a hook or of a rule. */
function listMisplacedKeys(file: ConfigFile, { keyPath }: Declaration): Declaration[] {
  return Object.keys(file.getObject(keyPath!)).filter((key) => TOP_LEVEL_KEY.test(key))
    .map((key) => file.createDefect([...keyPath!, key], describeMisplacedKey(key)));
}

function listTomlHooks(file: ConfigFile): Declaration[] {
  return listHooks(file, ["hooks"], HOOK_FORMAT).flatMap((hook) => [hook, ...listMisplacedKeys(file, hook)]);
}

/** Lists the `prefix_rules` of `requirements.toml`, under the names that they would have in a rules file. */
function listPolicyRules(file: ConfigFile): Declaration[] {
  return filterObjects(file.getValue(["rules", "prefix_rules"])).flatMap(({ pattern, decision }, index) => {
    const rule: Declaration = {
      ...file.getOrigin(["rules", "prefix_rules", index]),
      kind: "rule",
      name: filterObjects(pattern).map(({ token, any_of }) => token ?? `[${[any_of].flat().join(" ")}]`).join(" "),
      decision: parseDecision(decision),
    };
    return [rule, ...listMisplacedKeys(file, rule)];
  });
}

/** Codex has `allow`, `prompt` and `forbidden`. It rejects any other `decision`, such as `deny`. */
function parseDecision(decision: unknown = "allow"): "allow" | "ask" | "deny" {
  return decision === "allow" ? "allow" : decision === "prompt" || decision === "ask" ? "ask" : "deny";
}

/** Finds the `prefix_rule` calls that start a line. A rule is named after the source text of its pattern. */
function listRules(root: SetupRoot, path: string): Declaration[] {
  const origin = getFileOrigin(root, path);
  const text = (readFirstChunk(origin.location.file) ?? "").replace(/^[ \t]*#.*/gm, "");
  return Array.from(text.matchAll(/^[ \t]*prefix_rule\s*\(([^]*?)(?=^[ \t]*prefix_rule|(?![^]))/gm), (match) => {
    const pattern = /\[((?:[^[\]]|\[[^\]]*\])*)/.exec(match[1].replace(/^[^]*?\bpattern\s*=/, ""))?.[1] ?? "";
    return {
      ...origin,
      location: { ...origin.location, line: text.slice(0, match.index).split("\n").length },
      kind: "rule",
      name: pattern.replace(/["']/g, "").split(/[\s,]+/).join(" ").trim(),
      decision: parseDecision(/\bdecision\s*=\s*["'](\w+)/.exec(match[1])?.[1]),
    };
  });
}

function listRoleFiles(root: SetupRoot): Declaration[] {
  // A role in the configuration may keep its settings in one of these files.
  const ownedFiles = filterObjects(Object.values(tryReadConfig(root, CONFIG_FILE, "toml")?.getObject(["agents"]) ?? {}))
    .map(({ config_file }) => resolve(root.directory, ".codex", String(config_file)));
  const directory = join(root.directory, ".codex/agents");
  return listFiles(directory).filter((path) => path.endsWith(".toml") && !ownedFiles.includes(join(directory, path)))
    .flatMap((path) =>
      readConfig(root, `.codex/agents/${path}`, "toml", (file) => [{
        ...getFileOrigin(root, file.path),
        kind: "subagent",
        name: String(file.getValue(["name"]) ?? basename(path, ".toml")),
      }])
    );
}

/** It reads the first file of a directory that is not empty. */
function listInstructionFiles(root: SetupRoot | undefined, directory: string): Declaration[] {
  return listInstructions(root, ...["AGENTS.override.md", "AGENTS.md"].map((name) => join(directory, name)))
    .filter((file) => file.defect || readComponentFile(file).body.trim())
    .map((file, index) => index === 0 ? file : { ...file, inactiveReason: "AGENTS.override.md overrides it" });
}

function listPlugin(root: SetupRoot): Declaration[] {
  const manifest = new PluginManifest(root, [".codex-plugin/plugin.json", ".claude-plugin/plugin.json"]);
  return [
    ...manifest.defects,
    ...manifest.listTables("hooks", { paths: ["hooks/hooks.json"] }, (file, key) => listHooks(file, key, HOOK_FORMAT)),
    ...manifest.listSkills({ paths: ["skills"] }, SKILL_SEARCH),
    // Its installer converts commands to skills, and skips the others without an error.
    ...manifest.listMarkdownFiles("commands", { paths: ["commands"] }, {}).filter(({ defect }) => !defect),
    ...manifest.listTables("mcpServers", { paths: [".mcp.json"] }, listServers),
  ];
}
