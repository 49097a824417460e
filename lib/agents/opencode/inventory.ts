import { basename, join, resolve } from "node:path";
import { isJsonObject } from "../../json/json_object.ts";
import { stripControlCharacters } from "../../util/text.ts";
import { getProbeList, observeItem, observeListed } from "../inventory/agent_lists.ts";
import type {
  AgentInventory,
  Component,
  Declaration,
  InventoryEvidence,
  KeyPath,
  Observation,
  Observer,
  SetupError,
  SetupRoot,
  SetupRoots,
} from "../inventory/component.ts";
import { listServers, listTable } from "../inventory/config_tables.ts";
import { toStrings } from "../inventory/extension_settings.ts";
import { listMatchingPaths } from "../inventory/glob_paths.ts";
import { listIgnoredKeys } from "../inventory/ignored_keys.ts";
import { listFiles, listInstructions, listMarkdownFiles, listSkills } from "../inventory/markdown_files.ts";
import { mentionsFile, observeInstructions } from "../inventory/observe.ts";
import { type ConfigFile, getFileOrigin, readConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { addUnreadComponents, listMisplacedHome } from "../inventory/unread_files.ts";
import { type ListedItem, parseProbeRecords, type ProbeRecord } from "../probe.ts";
import { TOOL_PREFIX } from "./probe.ts";

const USER_DIRECTORY = ".config/opencode";

/** Its configuration files in a directory, by priority. */
const CONFIG_FILES = ["opencode.jsonc", "opencode.json"];

/** OpenCode's set-up. The evidence comes from `probe.ts`. */
export const inventory: AgentInventory = { listComponents, createObserver, listErrors };

function listComponents(roots: SetupRoots): Declaration[] {
  const { workspace, home, managed } = roots;
  const readConfigs = (root: SetupRoot | undefined, ...paths: string[]): Declaration[] =>
    paths.flatMap((path) => readConfig(root, path, "jsonc", (file) => listConfig(file, roots)));
  const listDirectory = (root: SetupRoot | undefined, directory: string): Declaration[] => [
    ...listFileComponents(root, directory),
    ...readConfigs(root, ...CONFIG_FILES.map((name) => `${directory}/${name}`)),
  ];
  const declarations = [
    ...readConfigs(managed, managed?.file ?? ""),
    ...listDirectory(home, ".opencode"),
    ...listDirectory(workspace, ".opencode"),
    ...readConfigs(workspace, ...CONFIG_FILES),
    ...listDirectory(home, USER_DIRECTORY),
    ...readConfigs(home, `${USER_DIRECTORY}/config.json`),
    ...listMisplacedHome(home, USER_DIRECTORY, ...CONFIG_FILES.flatMap((name) => [name, `opencode/${name}`])),
    ...selectFirst(listInstructions(workspace, "AGENTS.md", "CLAUDE.md", "CONTEXT.md")),
    ...selectFirst(listInstructions(home, `${USER_DIRECTORY}/AGENTS.md`, ".claude/CLAUDE.md")),
    ...[workspace, home].flatMap((root) =>
      [".claude/skills", ".agents/skills"].flatMap((path) => listNestedSkills(root, path))
    ),
  ];
  // It picks any one of the skills that have the same name, and merges commands and agents.
  const isServer = ({ kind }: Declaration): boolean => kind === "mcp_server";
  const servers = addUnreadComponents(markShadowed(declarations.filter(isServer)), roots, {
    paths: CONFIG_FILES.flatMap((name) => [name, `.opencode/${name}`, `~/${USER_DIRECTORY}/${name}`]),
    list: (file) => listServers(file, ["mcpServers"]),
    expectedLocation: '"mcp"',
  });
  return [...declarations.filter((other) => !isServer(other)), ...servers];
}

function listFileComponents(root: SetupRoot | undefined, directory: string): Declaration[] {
  if (!root) return [];
  const options = { separator: "/", usesDeclaredName: true };
  return ["", "s"].flatMap((suffix): Declaration[] => [
    ...listModules(root, `${directory}/plugin${suffix}`, ""),
    ...listModules(root, `${directory}/tool${suffix}`, TOOL_PREFIX),
    ...listNestedSkills(root, `${directory}/skill${suffix}`),
    ...listMarkdownFiles(root, `${directory}/command${suffix}`, "command", options),
    ...listMarkdownFiles(root, `${directory}/agent${suffix}`, "subagent", options),
  ]);
}

function listModules(root: SetupRoot, directory: string, prefix: string): Declaration[] {
  return listFiles(resolve(root.directory, directory), 0).filter((name) => /\.[jt]s$/.test(name))
    .map((name) => ({ ...getFileOrigin(root, join(directory, name)), kind: "hook", name: prefix + name }));
}

function listNestedSkills(root: SetupRoot | undefined, directory: string): Declaration[] {
  return listSkills(root, directory, { maxDepth: Infinity, usesDeclaredName: true })
    .map((skill) => ({
      ...skill,
      warning: skill.warning ?? "its front matter has no name",
    }));
}

function listConfig(file: ConfigFile, roots: SetupRoots): Declaration[] {
  const listNamed = (key: string, kind: "command" | "subagent"): Declaration[] =>
    listTable(file, [key], (name) => [{ ...file.getOrigin([key, name]), kind, name }]);
  const plugins = file.getValue(["plugin"]);
  return [
    ...(Array.isArray(plugins) ? plugins : []).map((entry, index): Declaration => ({
      ...file.getOrigin(["plugin", index]),
      kind: "hook",
      name: String([entry].flat()[0]),
    })),
    ...listPermissions(file, ["permission"]),
    ...Object.keys(file.getObject(["agent"])).flatMap((name) => listPermissions(file, ["agent", name, "permission"])),
    ...listServers(file, ["mcp"]),
    ...listIgnoredKeys(file, ["permission", "plugin", "mcp"]),
    ...listNamed("command", "command"),
    ...listNamed("agent", "subagent"),
    ...toStrings(file.getValue(["skills", "paths"])).flatMap((path) => listNestedSkills(...locatePath(path, roots))),
    ...toStrings(file.getValue(["instructions"])).flatMap((path, index) =>
      listInstructionEntry(file, path, index, roots)
    ),
  ];
}

/** Lists `ACTION`, `{ TOOL: ACTION }` or `{ TOOL: { PATTERN: ACTION } }` at `keyPath`, as `TOOL(PATTERN)`. */
function listPermissions(file: ConfigFile, keyPath: KeyPath, keys: readonly string[] = []): Declaration[] {
  const path = [...keyPath, ...keys];
  const value = file.getValue(path);
  if (value === undefined) return [];
  if (isJsonObject(value) && keys.length < 2) {
    return Object.keys(value).flatMap((key) => listPermissions(file, keyPath, [...keys, key]));
  }
  const [tool = "*", pattern] = keys;
  const name = pattern === undefined ? tool : `${tool}(${pattern})`;
  return value === "allow" || value === "ask" || value === "deny"
    ? [{ ...file.getOrigin(path), kind: "rule", name, decision: value }]
    : /^\{(env|file):/.test(String(value))
    ? []
    : [file.createDefect(path, `the action of ${name} must be "allow", "ask" or "deny"`)];
}

function listInstructionEntry(file: ConfigFile, entry: string, index: number, roots: SetupRoots): Declaration[] {
  const [root, path] = locatePath(entry, roots);
  if (!root || /^(https?:)?\/|^\.\.\/|\{(env|file):/.test(path)) return [];
  const isGlob = /[*?[{]/.test(path);
  const found = listInstructions(root, ...isGlob ? listMatchingPaths(root.directory, path) : [path]);
  // The user's and the organization's entries apply to any workspace, with or without the file.
  if (found.length > 0 || isGlob || file.root !== root) return found;
  return [{
    ...file.getOrigin(["instructions", index]),
    kind: "instructions",
    name: entry,
    defect: "the file does not exist",
  }];
}

function locatePath(path: string, { workspace, home }: SetupRoots): [root: SetupRoot | undefined, path: string] {
  return path.startsWith("~/") ? [home, path.slice(2)] : [workspace, path];
}

function selectFirst([first, ...others]: Declaration[]): Declaration[] {
  const inactiveReason = first && `${basename(first.path)} overrides it`;
  return first ? [first, ...others.map((other) => ({ ...other, inactiveReason }))] : [];
}

function createObserver(evidence: InventoryEvidence): Observer {
  const records = parseProbeRecords(evidence.output.log);
  return (component) => {
    switch (component.kind) {
      case "hook": {
        const list = getProbeList<ListedItem & { isUnknown?: boolean }>(records, "hook");
        const item = list.items.findLast(({ name }) => name === component.id);
        return observeItem(item?.isUnknown ? undefined : item, list);
      }
      case "rule":
        return observeRule(component, records);
      case "instructions":
        return observeInstructions(component, evidence.sentText);
      default:
        return observeListed(component, getProbeList(records, component.kind), evidence);
    }
  };
}

/** OpenCode exits at an invalid file before it loads any plugin, and names that file on stderr. */
function listErrors(evidence: InventoryEvidence): SetupError[] {
  const { stderr, log } = evidence.output;
  const component = evidence.components.find((component) => mentionsFile(stderr, component, evidence));
  if (!component || parseProbeRecords(log).length > 0) return [];
  const { location: { file }, path, scope } = component;
  const origin = { location: { file, line: 1, column: 1 }, path, scope };
  return [{ message: stripControlCharacters(stderr).trim(), origin, isAbout: () => false }];
}

/** Looks up the rule's key path in the merged configuration. */
function observeRule(component: Component & { kind: "rule" }, records: ProbeRecord[]): Observation | undefined {
  const list = getProbeList<ListedItem & { config: unknown }>(records, "rule");
  const value = component.keyPath!.reduce(
    (value, key) => typeof value === "string" ? value : Object(value)[key],
    list.items[0]?.config,
  );
  if (value === undefined) return observeItem(undefined, list);
  const isLoaded = value === component.decision || component.name === "*" && Object(value)["*"] === component.decision;
  return observeItem(isLoaded ? {} : { inactiveReason: "another configuration file overrides it" }, list);
}
