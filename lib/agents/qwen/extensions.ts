// Lists the parts of a Qwen Code extension, and the directories that a workspace has in the same form.
import { markDocumentation, markPathScoped } from "../inventory/claude_format.ts";
import type { Declaration, SetupRoot } from "../inventory/component.ts";
import { type HookTableFormat, listHooks, listServers } from "../inventory/config_tables.ts";
import { listContextFiles, listSubagents } from "../inventory/extension_settings.ts";
import { listMarkdownFiles, listSkills } from "../inventory/markdown_files.ts";
import { PluginManifest } from "../inventory/plugin_manifest.ts";

/** Its hooks table. */
export const HOOK_FORMAT: HookTableFormat = {
  events: [
    ...["PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied"],
    ...["UserPromptSubmit", "UserPromptExpansion", "Notification", "MessageDisplay", "Stop", "StopFailure"],
    ...["SessionStart", "SessionEnd", "SessionDelete", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"],
    ...["TodoCreated", "TodoCompleted", "InstructionsLoaded", "FileChanged"],
  ],
  otherKeys: ["enabled", "disabled", "notifications"],
};

const NATIVE_MANIFESTS = ["qwen-extension.json", "gemini-extension.json"];
const NAMED = { usesDeclaredName: true };

/** Lists the skills, commands, subagents and rule files in `directory`. */
export function listDirectory(root: SetupRoot | undefined, directory: string): Declaration[] {
  return [
    ...listSkills(root, `${directory}/skills`, NAMED),
    ...[".md", ".toml"].flatMap((extension) =>
      listMarkdownFiles(root, `${directory}/commands`, "command", { extension })
    ),
    ...listSubagents(root, `${directory}/agents`),
    ...listMarkdownFiles(root, `${directory}/rules`, "instructions").map(markPathScoped),
  ];
}

/** Lists the parts of the extension in `root`. Its installer converts a Claude Code plugin. */
export function listExtension(root: SetupRoot): Declaration[] {
  const manifest = new PluginManifest(root, [...NATIVE_MANIFESTS, ".claude-plugin/plugin.json"]);
  const { file, defects } = manifest;
  const hooks = manifest.listTables(
    "hooks",
    { paths: ["hooks/hooks.json"] },
    (file, keyPath) => listHooks(file, keyPath, HOOK_FORMAT),
  );
  if (file && NATIVE_MANIFESTS.includes(file.path)) {
    const defaultNames = file.path === "gemini-extension.json" ? [] : ["QWEN.md"];
    return [
      ...hooks,
      ...listServers(file, ["mcpServers"]),
      ...listContextFiles(file, ...defaultNames),
      // Its `rules` may be meant for another agent.
      ...listDirectory(root, ".").filter(({ kind, inactiveReason }) => kind !== "instructions" || inactiveReason),
    ];
  }
  return [
    ...defects,
    ...hooks,
    ...manifest.listTables("mcpServers", { paths: [".mcp.json"] }, listServers),
    ...manifest.listSkills({ paths: ["skills"] }, NAMED),
    ...manifest.listMarkdownFiles("commands", { paths: ["commands"] }, {}),
    ...manifest.listMarkdownFiles("agents", { paths: ["agents"] }, { ...NAMED, maxDepth: 0 }).map(markDocumentation),
  ];
}
