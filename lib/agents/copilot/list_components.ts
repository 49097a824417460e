import { join } from "node:path";
import { tryStat } from "../../platform/files.ts";
import {
  CLAUDE_HOOK_EVENTS,
  CLAUDE_SETTINGS_FILES,
  markDocumentation,
  markPathScoped,
} from "../inventory/claude_format.ts";
import type { Declaration, KeyPath, SetupRoot, SetupRoots } from "../inventory/component.ts";
import { listHooks, listServers } from "../inventory/config_tables.ts";
import { listIgnoredKeys } from "../inventory/ignored_keys.ts";
import {
  listFiles,
  listInstructions,
  listMarkdownFiles,
  listSkills,
  readComponentFile,
} from "../inventory/markdown_files.ts";
import { PluginManifest } from "../inventory/plugin_manifest.ts";
import { type ConfigFile, readConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { addUnreadComponents, listMisplacedHome } from "../inventory/unread_files.ts";

/** Its events, by each name that it accepts. */
export const HOOK_EVENTS: ReadonlyMap<string, string> = new Map([
  ...[
    ...["preToolUse", "postToolUse", "postToolUseFailure", "sessionStart", "sessionEnd", "errorOccurred"],
    ...["subagentStart", "subagentStop", "preCompact", "permissionRequest", "notification", "preMcpToolCall"],
  ].flatMap((event) => [[event, event], [event[0].toUpperCase() + event.slice(1), event]] as const),
  ...["userPromptSubmitted", "userPromptTransformed", "agentStop", "postResult", "prePRDescription"]
    .map((event) => [event, event] as const),
  ["UserPromptSubmit", "userPromptSubmitted"],
  ["Stop", "agentStop"],
]);

const HOOK_FORMAT = { events: [...HOOK_EVENTS.keys()], commandKeys: ["bash", "command", "exec"] };
/** The keys of a policy that restrict hooks, permissions, servers and the sandbox. */
const POLICY_KEYS = [
  ...["allowManagedHooksOnly", "allowedMcpServers", "deniedMcpServers", "sandbox.enabled"],
  ...["allow", "ask", "deny"].map((key) => `permissions.${key}`),
];
const SKILL_SEARCH = { maxDepth: 5, usesDeclaredName: true, skipsNestedSkills: true };
const FLAT_SEARCH = { maxDepth: 0, usesDeclaredName: true };

/** What a set-up declares for Copilot CLI. */
export function listComponents(roots: SetupRoots): Declaration[] {
  const { workspace, home, managed, plugins } = roots;
  const listMcpFile = (file: ConfigFile): Declaration[] =>
    listServers(file, "mcpServers" in file.getObject([]) ? ["mcpServers"] : []);
  const serverFile = workspace && tryStat(join(workspace.directory, ".mcp.json")) ? ".mcp.json" : ".github/mcp.json";
  const declarations = [
    ...readConfig(managed, managed?.file ?? "", "json", (file) => [
      ...listFileHooks(file),
      ...listIgnoredKeys(file, POLICY_KEYS),
    ]),
    ...listHookFiles(workspace, ".github/hooks"),
    ...listHookFiles(home, ".copilot/hooks"),
    ...[".github/copilot/settings.json", ".github/copilot/settings.local.json"]
      .flatMap((path) => readConfig(workspace, path, "json", listFileHooks)),
    ...CLAUDE_SETTINGS_FILES.flatMap((path) => readConfig(workspace, path, "json", listFileHooks)).map(markClaudeEvent),
    ...readConfig(home, ".copilot/settings.json", "jsonc", listFileHooks),
    ...[".github", ".agents", ".claude"].flatMap((name) => listSkills(workspace, `${name}/skills`, SKILL_SEARCH)),
    ...[".copilot", ".agents"].flatMap((name) => listSkills(home, `${name}/skills`, SKILL_SEARCH)),
    ...listMarkdownFiles(workspace, ".claude/commands", "command", FLAT_SEARCH),
    ...markShadowed([
      ...[
        ...listMarkdownFiles(home, ".copilot/agents", "subagent", { separator: "--" }),
        ...[".github/agents", ".claude/agents"]
          .flatMap((directory) => listMarkdownFiles(workspace, directory, "subagent", { separator: "--" })),
      ].map(toSubagent),
      ...readConfig(workspace, serverFile, "json", listMcpFile),
      ...readConfig(home, ".copilot/mcp-config.json", "jsonc", listMcpFile),
    ]),
    ...listInstructionFiles(roots),
    ...plugins.flatMap(listPlugin),
    ...listMisplacedHome(home, ".copilot", "settings.json", "mcp-config.json", "copilot-instructions.md", "hooks"),
  ];
  return addUnreadComponents(declarations, roots, {
    paths: [".github/hooks.json", "~/.copilot/hooks.json"],
    list: listFileHooks,
    expectedLocation: ".github/hooks/ or ~/.copilot/hooks/",
  });
}

function listHookFiles(root: SetupRoot | undefined, directory: string): Declaration[] {
  return (root ? listFiles(join(root.directory, directory)) : []).filter((path) => path.endsWith(".json"))
    .flatMap((path) => readConfig(root, `${directory}/${path}`, "json", listFileHooks));
}

function listFileHooks(file: ConfigFile, keyPath: KeyPath = ["hooks"]): Declaration[] {
  const hooks = [
    ...listHooks(file, keyPath, HOOK_FORMAT),
    ...file.root.plugin ? [] : listIgnoredKeys(file, ["hooks"], HOOK_FORMAT.events),
  ];
  return file.getValue(["disableAllHooks"]) === true
    ? hooks.map((hook) => ({ ...hook, inactiveReason: "its file sets disableAllHooks" }))
    : hooks;
}

/** Claude Code's own settings may have events that Copilot CLI lacks. */
function markClaudeEvent(hook: Declaration): Declaration {
  return hook.kind === "hook" && hook.defect && CLAUDE_HOOK_EVENTS.includes(hook.event!)
    ? { ...hook, defect: undefined, inactiveReason: "only Claude Code has its event" }
    : hook;
}

function toSubagent(file: Declaration): Declaration {
  return markDocumentation({ ...file, name: file.name.replace(/\.agent$/, "") });
}

function listInstructionFiles({ workspace, home }: SetupRoots): Declaration[] {
  const options = { extension: ".instructions.md" };
  return [
    ...listInstructions(workspace, ".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
    ...listInstructions(home, ".copilot/copilot-instructions.md"),
    ...listMarkdownFiles(workspace, ".claude/rules", "instructions").map(markPathScoped),
    ...[
      ...listMarkdownFiles(workspace, ".github/instructions", "instructions", options),
      ...listMarkdownFiles(home, ".copilot/instructions", "instructions", options),
    ].map((file) => {
      const { applyTo = "**", description, excludeAgent } = readComponentFile(file).frontMatter.getObject([]);
      const isUnconditional = applyTo === "**" && !description && !excludeAgent;
      return isUnconditional ? file : { ...file, inactiveReason: "its front matter says when it applies" };
    }),
  ];
}

function listPlugin(root: SetupRoot): Declaration[] {
  const manifest = new PluginManifest(
    root,
    [".plugin", ".", ".github/plugin", ".claude-plugin"].map((directory) => join(directory, "plugin.json")),
  );
  // A plugin in the Agent Plugins format keeps the parts that are not portable in a directory for each client.
  const isPortable = String(manifest.file?.getValue(["$schema"])).includes("//agent-plugins.org/");
  const prefix = isPortable ? "com.github.copilot/" : "";
  const findFirst = (...paths: string[]): string[] =>
    paths.filter((path) => tryStat(join(root.directory, path))).slice(0, 1);
  const serverFiles = isPortable ? findFirst("mcp.json") : findFirst(".mcp.json", ".github/mcp.json");
  const servers = manifest.listTables("mcpServers", { paths: serverFiles, isAlwaysRead: true }, listServers);
  const hookFiles = findFirst(`${prefix}hooks/hooks.json`, `${prefix}hooks.json`);
  return [
    ...manifest.defects,
    ...manifest.listTables("hooks", { paths: hookFiles }, listFileHooks),
    ...manifest.listSkills({ paths: ["skills"] }, SKILL_SEARCH),
    ...manifest.listMarkdownFiles("commands", { paths: [`${prefix}commands`] }, FLAT_SEARCH),
    ...manifest.listMarkdownFiles("agents", { paths: [`${prefix}agents`] }, { maxDepth: 0 }).map(toSubagent),
    // It reads the manifest's servers only if there is no default file.
    ...servers.filter(({ path }) => serverFiles.length === 0 || serverFiles.includes(path)),
  ];
}
