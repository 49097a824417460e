import { dirname } from "node:path";
import { minimatch } from "minimatch";
import { filterObjects, type JsonObject } from "../../json/json_object.ts";
import { OWN_HOOK_FILE } from "../hook/hook_command.ts";
import { type AgentList, createLogErrors, observeHook, observeListed } from "../inventory/agent_lists.ts";
import type {
  AgentInventory,
  Component,
  Declaration,
  InventoryEvidence,
  Observation,
  Observer,
  SetupError,
  SetupRoot,
  SetupRoots,
} from "../inventory/component.ts";
import { findHookCommand, listHooks, listRules, listServerFile, listServers } from "../inventory/config_tables.ts";
import { getSetting, toStrings } from "../inventory/extension_settings.ts";
import { listIgnoredKeys } from "../inventory/ignored_keys.ts";
import { listInstructions, listSkills } from "../inventory/markdown_files.ts";
import { observeInstructions, observeName } from "../inventory/observe.ts";
import { type ConfigFile, readConfig, tryReadConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { addUnreadComponents, listMisplacedHome, listUnreadNeighbors } from "../inventory/unread_files.ts";
import type { ListedItem } from "../probe.ts";
import { parseMessages } from "../session/channel.ts";
import { HOOK_FORMAT, listDirectory, listExtension } from "./extensions.ts";

const SETTINGS_FILE = ".qwen/settings.json";
/** The settings that declare or restrict hooks, permissions and servers. */
const SETTINGS_KEYS = [
  ...["hooks", "mcpServers", "mcp.allowed", "mcp.excluded"],
  ...["allow", "ask", "deny"].map((key) => `permissions.${key}`),
];
const DISABLED = "it is disabled";

/** Qwen Code's set-up. The evidence is the results of the methods in `status.ts`, and what the model received. */
export const inventory: AgentInventory = { listComponents, createObserver, listErrors };

function listComponents({ workspace, home, managed, plugins }: SetupRoots): Declaration[] {
  const sources = [[managed, managed?.file ?? ""], [workspace, SETTINGS_FILE], [home, SETTINGS_FILE]] as const;
  const settings = sources.flatMap(([root, path]) => tryReadConfig(root, path, "jsonc") ?? []);
  const customNames = toStrings(getSetting(settings, "context", "fileName"));
  const contextNames = customNames.length > 0 ? customNames : ["QWEN.md", "AGENTS.md"];
  const declarations = markShadowed([
    ...sources.flatMap(([root, path]) => readConfig(root, path, "jsonc", listSettings)),
    ...readConfig(workspace, ".mcp.json", "jsonc", listServerFile),
    ...[workspace, home].flatMap(listDirectories),
    ...listInstructions(workspace, ...contextNames, ".qwen/QWEN.local.md"),
    ...listInstructions(home, ...contextNames.map((name) => `.qwen/${name}`)),
    ...plugins.flatMap(listExtension),
    ...listMisplacedHome(home, ".qwen", "settings.json", "QWEN.md"),
  ]);
  return addUnreadComponents(declarations, { workspace, home }, ...listUnreadNeighbors(SETTINGS_FILE, HOOK_FORMAT)).map(
    (declaration) => isDisabled(declaration, settings) ? { ...declaration, inactiveReason: DISABLED } : declaration,
  );
}

function listSettings(file: ConfigFile): Declaration[] {
  const rules = (["allow", "ask", "deny"] as const)
    .flatMap((decision) => listRules(file, ["permissions", decision], decision))
    // It lists such a rule with the others, and ignores it.
    .map((rule) =>
      rule.name.includes("(") && !rule.name.trim().endsWith(")")
        ? { ...rule, defect: "its parentheses are unbalanced, so it matches nothing" }
        : rule
    );
  return [
    ...listHooks(file, ["hooks"], HOOK_FORMAT),
    ...rules,
    ...listServers(file, ["mcpServers"]),
    ...listIgnoredKeys(file, SETTINGS_KEYS, HOOK_FORMAT.events),
  ];
}

function listDirectories(root: SetupRoot | undefined): Declaration[] {
  return [
    ...listDirectory(root, ".qwen"),
    ...listSkills(root, ".agents/skills", { usesDeclaredName: true }),
  ];
}

/** It omits from its lists the commands and servers that these settings exclude. */
function isDisabled({ kind, name }: Declaration, settings: readonly ConfigFile[]): boolean {
  const listNames = (...keyPath: string[]): string[] => settings.flatMap((file) => toStrings(file.getValue(keyPath)));
  if (kind === "command") return listNames("slashCommands", "disabled").includes(name);
  const allowed = listNames("mcp", "allowed");
  return kind === "mcp_server" && allowed.length > 0 && !allowed.some((pattern) => minimatch(name, pattern));
}

function createObserver(evidence: InventoryEvidence): Observer {
  // Each method's result has keys of its own.
  const status = Object.assign({}, ...filterObjects(parseMessages(evidence.output.stdout).map(({ result }) => result)));
  return (component) => observe(component, status, evidence);
}

function listErrors(evidence: InventoryEvidence): SetupError[] {
  const lines = evidence.output.log.matchAll(/^\S+ \[(?:WARN|ERROR|DEBUG(?=\] \[SUBAGENT))\] (?:\[\w+\] )+(.*)/gm);
  return createLogErrors(Array.from(lines, ([, message]) => message), evidence, listTerms);
}

function observe(component: Component, status: JsonObject, evidence: InventoryEvidence): Observation | undefined {
  const { name, plugin, defect } = component;
  // It may prefix a name with that of the extension.
  const removePrefix = (listedName: unknown): string =>
    plugin
      ? String(listedName).replace(/^[^:.]+[:.]/, (prefix) => listedName === prefix + name ? "" : prefix)
      : String(listedName);
  switch (component.kind) {
    case "hook": {
      const list = createList(
        status.hooks,
        ({ eventName, config, enabled }) =>
          String(Object(config).command).includes(OWN_HOOK_FILE) ? [] : {
            event: String(eventName),
            command: findHookCommand(Object(config)),
            inactiveReason: enabled ? undefined : DISABLED,
          },
      );
      return observeHook(component, list, evidence);
    }
    case "rule":
      return defect ? undefined : observeName(name, Object(status.merged)[component.decision]);
    case "skill": {
      const list = createList(
        Object(status.skills).skills,
        ({ name, installedPath, level, status }) =>
          level === "bundled" ? [] : {
            name: removePrefix(name),
            file: installedPath as string | undefined,
            inactiveReason: status === "disabled" ? DISABLED : undefined,
          },
      );
      return observeListed(component, list, evidence);
    }
    case "mcp_server": {
      const list = createList(
        Object(status.mcp).servers,
        ({ name, disabled, mcpStatus }) =>
          disabled
            ? { name: String(name), inactiveReason: DISABLED }
            : { name: String(name), error: mcpStatus === "connected" ? undefined : "" },
      );
      return observeListed(component, list, evidence);
    }
    case "command": {
      const list = createList(
        status.availableCommands,
        ({ name, _meta }) => /^(builtin|bundled)/.test(Object(_meta).source) ? [] : { name: removePrefix(name) },
      );
      return observeListed(component, list, evidence);
    }
    case "subagent":
      return observeName(name, listRoster(evidence.sentText)?.map(removePrefix));
    case "instructions":
      return observeInstructions(component, evidence.sentText);
  }
}

/** The list is partial if the agent did not answer. */
function createList<Item extends ListedItem>(
  values: unknown,
  convert: (value: JsonObject) => Item | [],
): AgentList<Item> {
  return { items: filterObjects(values).flatMap<Item>(convert), isPartial: !Array.isArray(values) };
}

/** The subagents in the roster that starts each conversation. Without the agent tool, there is none. */
function listRoster(sentText: string): string[] | undefined {
  const roster = /^Agent roster: .*((?:\n- .*)+)/m.exec(sentText)?.[1];
  return roster?.split("\n- ").slice(1).map((line) => line.replace(/^"?(.*?)"?(: .*)?$/, "$1"));
}

function listTerms(component: Component): string[] {
  if (component.kind === "mcp_server") return [`failed for ${component.name}: `];
  if (component.kind === "hook") return [`for ${component.event} from `];
  return component.kind === "skill" ? [`/${dirname(component.path)}: `] : [];
}
