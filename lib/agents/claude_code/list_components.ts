import { basename, dirname, join } from "node:path";
import { tryStat } from "../../platform/files.ts";
import {
  CLAUDE_HOOK_EVENTS,
  CLAUDE_SETTINGS_FILES,
  markDocumentation,
  markPathScoped,
} from "../inventory/claude_format.ts";
import type { Declaration, KeyPath, SetupRoot, SetupRoots } from "../inventory/component.ts";
import { listHooks, listRules, listServerFile, listServers } from "../inventory/config_tables.ts";
import { listIgnoredKeys } from "../inventory/ignored_keys.ts";
import {
  declareFile,
  listInstructions,
  listMarkdownFiles,
  listSkills,
  readComponentFile,
} from "../inventory/markdown_files.ts";
import { PluginManifest } from "../inventory/plugin_manifest.ts";
import { type ConfigFile, readConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { addUnreadComponents, listMisplacedHome } from "../inventory/unread_files.ts";

export const PLUGIN_MANIFEST = ".claude-plugin/plugin.json";

const HOOK_FORMAT = { events: CLAUDE_HOOK_EVENTS };
/** The settings that declare or restrict hooks, permissions, servers and the sandbox. */
const SETTINGS_KEYS = [
  ...["hooks", "disableAllHooks", "allowManagedHooksOnly", "allowManagedPermissionRulesOnly", "enabledPlugins"],
  ...["allowedMcpServers", "deniedMcpServers", "allowManagedMcpServersOnly"],
  ...["allow", "ask", "deny", "defaultMode", "disableBypassPermissionsMode"].map((key) => `permissions.${key}`),
  ...[
    ...["enabled", "allowUnsandboxedCommands", "autoAllowBashIfSandboxed", "excludedCommands"],
    ...["allowedDomains", "deniedDomains", "allowManagedDomainsOnly"].map((key) => `network.${key}`),
    ...["allowRead", "allowWrite", "denyRead", "denyWrite"].map((key) => `filesystem.${key}`),
  ].map((key) => `sandbox.${key}`),
];

/** What a set-up declares for Claude Code. */
export function listComponents(roots: SetupRoots): Declaration[] {
  const { workspace, home, plugins } = roots;
  const skills = [home, workspace].flatMap((root) => listSkills(root, ".claude/skills")).map(markPathScoped);
  const declarations = markShadowed([
    ...listSettingsFiles(roots).flatMap(([root, path]) => readConfig(root, path, "json", listSettings)),
    ...skills,
    ...[home, workspace].flatMap((root) => listMarkdownFiles(root, ".claude/commands", "command")).map((command) =>
      skills.some(({ name }) => name === command.name)
        ? { ...command, inactiveReason: "a skill has the same name, and overrides it" }
        : command
    ),
    ...[workspace, home].flatMap((root) =>
      listMarkdownFiles(root, ".claude/agents", "subagent", { usesDeclaredName: true }).map(markDocumentation)
    ),
    ...readConfig(workspace, ".mcp.json", "json", listServerFile),
    ...readConfig(home, ".claude.json", "json", listServerFile),
    ...listMisplacedHome(home, ".claude", "settings.json", "CLAUDE.md", "skills", "commands", "agents"),
    ...listInstructionFiles(roots),
    ...plugins.flatMap(listPlugin),
  ]);
  const listPaths = (...names: string[]): string[] => names.flatMap((name) => [`.claude/${name}`, `~/.claude/${name}`]);
  return addUnreadComponents([...declarations, ...declarations.flatMap(listFrontMatterHooks)], roots, {
    paths: listPaths("hooks.json", "hooks/hooks.json"),
    list: (file) => listHooks(file, file.getValue(["hooks"]) ? ["hooks"] : [], HOOK_FORMAT),
    expectedLocation: ".claude/settings.json",
  }, {
    paths: listPaths("mcp.json", ".mcp.json", "settings.json", "settings.local.json"),
    list: (file) => listServers(file, ["mcpServers"]),
    expectedLocation: ".mcp.json or ~/.claude.json",
  });
}

/** The settings files that a set-up may have, by their root and path. */
export function listSettingsFiles({ workspace, home, managed }: SetupRoots): [SetupRoot, string][] {
  const inRoot = (root: SetupRoot | undefined, ...paths: string[]): [SetupRoot, string][] =>
    root ? paths.map((path) => [root, path]) : [];
  return [
    ...inRoot(managed, managed?.file ?? ""),
    ...inRoot(workspace, ...CLAUDE_SETTINGS_FILES),
    ...inRoot(home, ".claude/settings.json"),
  ];
}

function listSettings(file: ConfigFile): Declaration[] {
  return [
    ...listHooks(file, ["hooks"], HOOK_FORMAT),
    ...(["deny", "ask", "allow"] as const).flatMap((decision) => listRules(file, ["permissions", decision], decision)),
    ...listIgnoredKeys(file, SETTINGS_KEYS, CLAUDE_HOOK_EVENTS),
  ];
}

function listFrontMatterHooks(owner: Declaration): Declaration[] {
  const { kind, name, path, plugin } = owner;
  if (kind !== "skill" && kind !== "command" && kind !== "subagent") return [];
  const inactiveReason = `it runs only while the ${kind} ${name} is active`;
  return listHooks(readComponentFile(owner).frontMatter, ["hooks"], HOOK_FORMAT)
    .map((hook) => ({ ...hook, path, plugin, inactiveReason }));
}

function listInstructionFiles({ workspace, home }: SetupRoots): Declaration[] {
  const ownFiles = listInstructions(workspace, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md");
  return [
    ...ownFiles.length > 0 ? ownFiles : listInstructions(workspace, "AGENTS.md"),
    ...listInstructions(home, ".claude/CLAUDE.md"),
    ...[workspace, home].flatMap((root) => listMarkdownFiles(root, ".claude/rules", "instructions"))
      .map(markPathScoped),
  ];
}

function listPlugin(root: SetupRoot): Declaration[] {
  const manifest = new PluginManifest(root, [PLUGIN_MANIFEST]);
  const skills = manifest.listSkills({ paths: ["skills"], isAlwaysRead: true }, {});
  const isSingleSkill = skills.length === 0 && tryStat(join(root.directory, "SKILL.md"));
  return [
    ...manifest.defects,
    ...manifest.listTables("hooks", { paths: ["hooks/hooks.json"], isAlwaysRead: true }, listPluginHooks),
    ...isSingleSkill ? [declareFile(root, "SKILL.md", "skill", basename(root.directory))] : skills,
    ...manifest.listMarkdownFiles("commands", { paths: ["commands"] }, {}),
    ...manifest.listMarkdownFiles("agents", { paths: ["agents"] }, { usesDeclaredName: true }),
    ...manifest.listTables("mcpServers", { paths: [".mcp.json"], isAlwaysRead: true }, listServers),
  ];
}

/** A hooks file may also list JavaScript `modules`. */
function listPluginHooks(file: ConfigFile, keyPath: KeyPath): Declaration[] {
  const modules = file.getValue(["modules"]);
  return [
    ...listHooks(file, keyPath, HOOK_FORMAT),
    ...(Array.isArray(modules) ? modules : []).map((path, index): Declaration => ({
      ...file.getOrigin(["modules", index]),
      kind: "hook",
      name: join(dirname(file.path), String(path)),
    })),
  ];
}
