import { basename, dirname, join, relative, resolve } from "node:path";
import { isJsonObject } from "../../json/json_object.ts";
import { tryStat } from "../../platform/files.ts";
import { createLogErrors, getProbeList, observeListed } from "../inventory/agent_lists.ts";
import type {
  AgentInventory,
  Component,
  Declaration,
  InventoryEvidence,
  KeyPath,
  Observation,
  Observer,
  SetupRoot,
  SetupRoots,
} from "../inventory/component.ts";
import { listServerFile } from "../inventory/config_tables.ts";
import { toStrings } from "../inventory/extension_settings.ts";
import { listMatchingPaths } from "../inventory/glob_paths.ts";
import { listIgnoredKeys } from "../inventory/ignored_keys.ts";
import {
  declareFile,
  listFiles,
  listInstructions,
  listMarkdownFiles,
  listSkills,
  readMarkdown,
} from "../inventory/markdown_files.ts";
import { type ConfigFile, findBrokenLink, getFileOrigin, readConfig, tryReadConfig } from "../inventory/read_config.ts";
import { markShadowed } from "../inventory/shadowing.ts";
import { listMisplacedHome } from "../inventory/unread_files.ts";
import { type ListedItem, listProbeMessages, parseProbeRecords, type ProbeRecord } from "../probe.ts";

const CONTEXT_FILES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];

/** The kind of component under each key of the settings and of a manifest. A key is also a directory's name. */
const RESOURCE_KINDS = { extensions: "hook", skills: "skill", prompts: "command" } as const;
const RESOURCE_TYPES = Object.keys(RESOURCE_KINDS) as (keyof typeof RESOURCE_KINDS)[];
type ResourceType = typeof RESOURCE_TYPES[number];

/** An entry that only filters other entries, or that is outside the set-up. */
const UNLISTED_ENTRY = /^[!+~/-]|^builtin:/;

/** pi's set-up. The evidence comes from `probe.ts`. */
export const inventory: AgentInventory = {
  listComponents,
  createObserver,
  listErrors: (evidence) =>
    createLogErrors(
      listProbeMessages(evidence.output.log),
      evidence,
      ({ name }) => [`server "${name}"`, `${name}: failed`],
    ),
};

function listComponents({ workspace, home, plugins }: SetupRoots): Declaration[] {
  const servers = [[workspace, ".pi/mcp.json"], [home, ".pi/agent/mcp.json"]] as const;
  const declarations = [
    ...workspace ? listDirectory(workspace, ".pi") : [],
    ...home ? listDirectory(home, ".pi/agent") : [],
    ...listMisplacedHome(home, ".pi/agent", "settings.json", "mcp.json", "extensions"),
    ...listInstructions(workspace, ...CONTEXT_FILES),
    ...listInstructions(home, ...CONTEXT_FILES.map((name) => `.pi/agent/${name}`)),
    ...plugins.flatMap((root) => listPackage(root, ".")),
    ...markShadowed(
      servers.flatMap(([root, path]) => readConfig(root, path, "json", listServerFile)),
    ),
  ];
  // The settings may list a directory that pi searches anyway.
  return [...new Map(declarations.map((item) => [JSON.stringify([item.location, item.name]), item])).values()];
}

function listDirectory(root: SetupRoot, directory: string): Declaration[] {
  return [
    ...RESOURCE_TYPES.flatMap((type) => listResources(root, join(directory, type), type)),
    ...listResources(root, ".agents/skills", "skills"),
    ...listInstructions(root, `${directory}/SYSTEM.md`, `${directory}/APPEND_SYSTEM.md`),
    ...readConfig(root, `${directory}/settings.json`, "json", (file) => [
      ...listEntries(file, []),
      ...listPackages(file),
      ...listIgnoredKeys(file, ["extensions", "packages"]),
    ]),
  ];
}

function listPackages(file: ConfigFile): Declaration[] {
  const packages = file.getValue(["packages"]);
  return (Array.isArray(packages) ? packages : []).flatMap((entry, index): Declaration[] => {
    const name = String(isJsonObject(entry) ? entry.source : entry);
    const path = join(dirname(file.path), name);
    const isLocal = !UNLISTED_ENTRY.test(name) && tryStat(resolve(file.root.directory, path));
    return isLocal
      ? listPackage(file.root, path)
      : [{ ...file.getOrigin(["packages", index]), kind: "settings", name }];
  });
}

function listPackage(root: SetupRoot, path: string): Declaration[] {
  if (tryStat(resolve(root.directory, path))?.isFile) return listResources(root, path, "extensions");
  const manifest = tryReadConfig(root, join(path, "package.json"), "json");
  return manifest?.getValue(["pi"]) ? listEntries(manifest, ["pi"]) : [
    ...readConfig(root, join(path, "package.json"), "json", () => []),
    ...RESOURCE_TYPES.flatMap((type) => listResources(root, join(path, type), type)),
  ];
}

/** Lists the resources at the paths and globs under `keyPath`, which are relative to `file`. */
function listEntries(file: ConfigFile, keyPath: KeyPath, types = RESOURCE_TYPES): Declaration[] {
  const directory = resolve(file.root.directory, dirname(file.path));
  return types.flatMap((type) =>
    toStrings(file.getValue([...keyPath, type])).flatMap((entry, index): Declaration[] => {
      if (UNLISTED_ENTRY.test(entry)) return [];
      const isGlob = /[*?]/.test(entry);
      if (!isGlob && !tryStat(resolve(directory, entry))) {
        const origin = file.getOrigin([...keyPath, type, index]);
        return [{ ...origin, kind: RESOURCE_KINDS[type], name: entry, defect: "the path does not exist" }];
      }
      return (isGlob ? listMatchingPaths(directory, entry) : [entry]).flatMap((path) =>
        listResources(file.root, relative(file.root.directory, resolve(directory, path)), type, file)
      );
    })
  );
}

/** Lists the resources in the file or directory `path`. `manifest` is the file that refers to it. */
function listResources(root: SetupRoot, path: string, type: ResourceType, manifest?: ConfigFile): Declaration[] {
  const isFile = (path: string): boolean => tryStat(resolve(root.directory, path))?.isFile === true;
  if (type === "prompts") {
    return isFile(path)
      ? [declareFile(root, path, "command", basename(path, ".md"))]
      : listMarkdownFiles(root, path, "command", { maxDepth: 0 });
  }
  if (type === "skills") {
    const file = [path, join(path, "SKILL.md")].find(isFile);
    return file
      ? [declareFile(root, file, "skill", basename(dirname(file)), { usesDeclaredName: true })]
      : listSkillDirectory(root, path);
  }
  const listEntryPoints = (path: string): Declaration[] => {
    const defect = /\.[jt]s$/.test(path) && findBrokenLink(root, path);
    if (defect) return [{ ...getFileOrigin(root, path), kind: "hook", name: basename(path), defect }];
    const manifestPath = join(path, "package.json");
    const declared = isFile(path) || manifestPath === manifest?.path
      ? []
      : readConfig(root, manifestPath, "json", (file) => listEntries(file, ["pi"], ["extensions"]));
    const file = [path, join(path, "index.ts"), join(path, "index.js")].find((path) =>
      /\.[cm]?[jt]s$/.test(path) && isFile(path)
    );
    if (declared.length > 0 || !file) return declared;
    const name = /(?:[^/]+\/(?=index\.))?[^/]+$/.exec(file)![0];
    return [{ ...getFileOrigin(root, file), kind: "hook", name }];
  };
  const entryPoints = listEntryPoints(path);
  if (entryPoints.length > 0) return entryPoints;
  const names = listFiles(resolve(root.directory, path), 1).map((path) => path.split("/")[0]);
  return [...new Set(names)].flatMap((name) => listEntryPoints(join(path, name)));
}

/** Any Markdown file with a description is a skill too: directly in `directory`, or for `.agents/skills`, only below it. */
function listSkillDirectory(root: SetupRoot, directory: string): Declaration[] {
  const skills = listSkills(root, directory, { maxDepth: Infinity, usesDeclaredName: true, skipsNestedSkills: true });
  const isShared = directory === ".agents/skills";
  const files = listFiles(resolve(root.directory, directory), isShared ? Infinity : 0)
    .filter((path) => path.endsWith(".md") && !/(^|\/)\./.test(path) && path.includes("/") === isShared)
    .map((path) => join(directory, path))
    .filter((path) => !skills.some((skill) => path.startsWith(`${dirname(skill.path)}/`)))
    .filter((path) => {
      const { frontMatter, warning } = readMarkdown(root, path);
      return warning || frontMatter.getValue(["description"]);
    });
  return [
    ...skills,
    ...files.map((path) => declareFile(root, path, "skill", basename(dirname(path)), { usesDeclaredName: true })),
  ];
}

function createObserver(evidence: InventoryEvidence): Observer {
  const records = parseProbeRecords(evidence.output.log);
  return (component) => {
    const { kind, defect } = component;
    if (defect) return undefined;
    if (kind === "hook" && getProbeList(records, kind).isPartial) return observeLoading(component, records, evidence);
    const list = getProbeList<ListedItem & { isLoading?: boolean }>(records, kind);
    const observation = observeListed(
      component,
      { ...list, items: list.items.filter((item) => !item.isLoading) },
      evidence,
    );
    // pi has no error for invalid front matter in a skill that is not a `SKILL.md`.
    const isInvalidFlatSkill = kind === "skill" && component.warning && basename(component.path) !== "SKILL.md";
    if (kind === "mcp_server" || isInvalidFlatSkill) return observation;
    // pi has an error for each file that it selected and could not load.
    return observation?.status === "dropped" && !observation.reason
      ? { status: "inactive", reason: "a filter, an ignore file or another file excludes it" }
      : observation;
  };
}

/** If pi did not finish loading its extensions, it was waiting for the last one that it evaluated. */
function observeLoading(
  component: Component,
  records: ProbeRecord[],
  evidence: InventoryEvidence,
): Observation | undefined {
  const observe = (component: Component, item: ListedItem): Observation | undefined =>
    observeListed(component, { items: [item], isPartial: true }, evidence);
  const item = getProbeList(records, "hook").items.findLast((item) =>
    evidence.components.some((other) => observe(other, item))
  );
  return item && observe(component, item);
}
