import { basename } from "node:path";
import { OWN_HOOK_FILE } from "../hook/hook_command.ts";
import {
  createLogErrors,
  getProbeList,
  type ListedHook,
  observeHook,
  observeItem,
  observeListed,
} from "../inventory/agent_lists.ts";
import type {
  AgentInventory,
  Component,
  Declaration,
  InventoryEvidence,
  Observation,
  Observer,
  SetupRoot,
  SetupRoots,
} from "../inventory/component.ts";
import { listHooks, listServers } from "../inventory/config_tables.ts";
import { getSetting, listContextFiles, listSubagents, toStrings } from "../inventory/extension_settings.ts";
import { listIgnoredKeys } from "../inventory/ignored_keys.ts";
import { listInstructions, listMarkdownFiles, listSkills } from "../inventory/markdown_files.ts";
import { observeInstructions } from "../inventory/observe.ts";
import { type ConfigFile, readConfig, tryReadConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { addUnreadComponents, listMisplacedHome, listUnreadNeighbors } from "../inventory/unread_files.ts";
import { type ListedItem, listProbeMessages, parseProbeRecords, type ProbeRecord } from "../probe.ts";
import {
  type ListedRule,
  listExcludedTools,
  listMissingPolicies,
  listPolicies,
  listToolRules,
  observeRule,
} from "./policies.ts";
import { SETTINGS_FILE } from "./settings.ts";

const HOOK_FORMAT = {
  events: [
    ...["BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "BeforeModel", "AfterModel", "BeforeToolSelection"],
    ...["SessionStart", "SessionEnd", "PreCompress", "Notification"],
  ],
  otherKeys: ["enabled", "disabled", "notifications"],
};

/** The settings that declare or restrict hooks, tools and servers. */
const SETTINGS_KEYS = [
  ...["hooks", "mcpServers", "policyPaths", "adminPolicyPaths", "mcp.allowed", "mcp.excluded"],
  ...["allowed", "core", "exclude", "confirmationRequired"].map((key) => `tools.${key}`),
];

/** The `kind` of a command that is not an extension's. */
const COMMAND_SOURCES: Record<string, string> = { workspace: "workspace-file", home: "user-file" };

/** Gemini CLI's set-up. The evidence comes from `probe.ts`. */
export const inventory: AgentInventory = {
  listComponents,
  createObserver,
  listErrors: (evidence) => createLogErrors(listProbeMessages(evidence.output.log), evidence, listTerms),
};

function listComponents({ workspace, home, managed, plugins }: SetupRoots): Declaration[] {
  const sources = [[managed, managed?.file ?? ""], [workspace, SETTINGS_FILE], [home, SETTINGS_FILE]] as const;
  const settings = sources.flatMap(([root, path]) => tryReadConfig(root, path, "jsonc") ?? []);
  const contextNames = [...new Set([...toStrings(getSetting(settings, "context", "fileName")), "GEMINI.md"])];
  const policyPaths = toStrings(getSetting(settings, "policyPaths"));
  const disabledKinds = [
    getSetting(settings, "skills", "enabled") === false && "skill",
    getSetting(settings, "experimental", "enableAgents") === false && "subagent",
  ];
  const declarations = [
    ...sources.flatMap(([root, path]) => readConfig(root, path, "jsonc", listSettings)),
    ...[workspace, home].flatMap((root) => [
      ...listSkills(root, ".agents/skills", { usesDeclaredName: true }),
      ...listDirectories(root, ".gemini"),
    ]),
    ...listPolicyFiles(workspace, home, policyPaths),
    ...listInstructions(workspace, ...contextNames),
    ...listInstructions(home, ...contextNames.map((name) => `.gemini/${name}`)),
    ...plugins.flatMap(listExtension),
    ...listMisplacedHome(home, ".gemini", "settings.json", "GEMINI.md", "policies"),
  ];
  return addUnreadComponents(
    markShadowed(declarations),
    { workspace, home },
    ...listUnreadNeighbors(SETTINGS_FILE, HOOK_FORMAT),
  ).map((declaration) =>
    disabledKinds.includes(declaration.kind)
      ? { ...declaration, inactiveReason: "the settings disable it" }
      : declaration
  );
}

function listSettings(file: ConfigFile): Declaration[] {
  return [
    ...listHooks(file, ["hooks"], HOOK_FORMAT),
    ...listToolRules(file),
    ...listServers(file, ["mcpServers"]),
    ...listMissingPolicies(file),
    ...listIgnoredKeys(file, SETTINGS_KEYS, HOOK_FORMAT.events),
  ];
}

function listDirectories(root: SetupRoot | undefined, directory: string): Declaration[] {
  return [
    ...listSkills(root, `${directory}/skills`, { usesDeclaredName: true }),
    ...listMarkdownFiles(root, `${directory}/commands`, "command", { extension: ".toml" }),
    ...listSubagents(root, `${directory}/agents`)
      .filter(({ path }) => !basename(path).startsWith("_")),
  ];
}

/** `policyPaths` replaces the user's directory. */
function listPolicyFiles(
  workspace: SetupRoot | undefined,
  home: SetupRoot | undefined,
  paths: string[],
): Declaration[] {
  const selected = paths.flatMap((path) =>
    path.startsWith("~/") ? listPolicies(home, path.slice(2)) : listPolicies(workspace, path)
  ).map((rule) => ({ ...rule, warning: undefined }));
  const others = [workspace, home].flatMap((root) => listPolicies(root, ".gemini/policies"))
    .filter(({ location }) => !selected.some((rule) => rule.location.file === location.file))
    .map((rule) =>
      rule.scope === "home" && paths.length > 0 ? { ...rule, inactiveReason: "policyPaths replaces it" } : rule
    );
  return [...selected, ...others];
}

function listExtension(root: SetupRoot): Declaration[] {
  return [
    ...readConfig(root, "gemini-extension.json", "json", (file) => [
      ...listServers(file, ["mcpServers"]),
      ...listExcludedTools(file, ["excludeTools"]),
      ...listContextFiles(file, "GEMINI.md"),
    ]),
    ...readConfig(root, "hooks/hooks.json", "json", (file) => listHooks(file, ["hooks"], HOOK_FORMAT)),
    ...listDirectories(root, "."),
    ...listPolicies(root, "policies"),
  ];
}

function createObserver(evidence: InventoryEvidence): Observer {
  const records = parseProbeRecords(evidence.output.log);
  return (component) => observe(component, records, evidence);
}

function observe(component: Component, records: ProbeRecord[], evidence: InventoryEvidence): Observation | undefined {
  switch (component.kind) {
    case "hook": {
      const list = getProbeList<ListedHook>(records, "hook");
      const items = list.items.filter(({ command }) => !command?.includes(OWN_HOOK_FILE));
      return observeHook(component, { ...list, items }, evidence);
    }
    case "rule":
      return observeRule(component, getProbeList<ListedRule>(records, "rule"));
    case "command": {
      const list = getProbeList<ListedItem & { source: string }>(records, "command");
      const name = component.name.replace(/[^\w.:-]/g, "_");
      const source = COMMAND_SOURCES[component.scope];
      // An extension's name may differ from its plugin's.
      const hasSource = (item: { source: string }): boolean =>
        source ? item.source === source : !Object.values(COMMAND_SOURCES).includes(item.source);
      return observeItem(list.items.find((item) => item.name === name && hasSource(item)), list);
    }
    case "instructions":
      return observeInstructions(component, evidence.sentText);
    case "settings":
      return undefined;
    default:
      return observeListed(component, getProbeList(records, component.kind), evidence);
  }
}

function listTerms(component: Component): string[] {
  if (component.kind === "mcp_server") return [`server '${component.name}': `];
  if (component.kind === "hook") return [`hook ${component.event} `, `hook definition for ${component.event} `];
  if (component.kind === "rule") {
    return [` in ${basename(component.path)}`, ...component.plugin ? ["attempted to contribute"] : []];
  }
  return [`agent name '${component.name}'`];
}
