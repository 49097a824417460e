// Gemini CLI's permission rules: the policy files, and the lists of tools in its settings.
import { basename, join, resolve } from "node:path";
import type { JsonObject } from "../../json/json_object.ts";
import { tryStat } from "../../platform/files.ts";
import { type AgentList, observeItem } from "../inventory/agent_lists.ts";
import type { Component, Declaration, Observation, SetupRoot } from "../inventory/component.ts";
import { listRules } from "../inventory/config_tables.ts";
import { toStrings } from "../inventory/extension_settings.ts";
import { listFiles } from "../inventory/markdown_files.ts";
import { type ConfigFile, readConfig, tryReadConfig } from "../inventory/read_config.ts";
import type { ListedItem } from "../probe.ts";

const DECISIONS: Record<string, "allow" | "ask" | "deny"> = { allow: "allow", ask_user: "ask", deny: "deny" };

/** The decision of each list under `tools`, and the `source` of the rules that the policy engine creates for it. */
const TOOL_LISTS = {
  allowed: { decision: "allow", source: "Settings (Tools Allowed)" },
  core: { decision: "allow", source: "Settings (Core Tools)" },
  confirmationRequired: { decision: "ask", source: "Settings (Confirmation Required)" },
  exclude: { decision: "deny", source: "Settings (Tools Excluded)" },
} as const;

const WORKSPACE_POLICY_WARNING = "Gemini CLI does not read a workspace's .gemini/policies: list it in policyPaths";
const ARGUMENTS_DEFECT =
  "Gemini CLI compares the whole entry with a tool's name, so it has no effect: use a policy file";

/** A rule in the policy engine. `name` is its tool. */
export type ListedRule = ListedItem & { source?: string; decision: string; pattern?: string };

/** Lists the rules of the policy file at `path` in `root`, or of those in that directory. */
export function listPolicies(root: SetupRoot | undefined, path: string): Declaration[] {
  if (!root) return [];
  const paths = [path, ...listFiles(resolve(root.directory, path), 0).map((name) => join(path, name))];
  return paths.filter((path) => path.endsWith(".toml")).flatMap((path) =>
    readConfig(root, path, "toml", (file) => {
      const rules = file.getValue(["rule"]) ?? [];
      if (!Array.isArray(rules)) return [file.createDefect(["rule"], "each rule must start with [[rule]]")];
      return rules.map((_, index): Declaration => {
        const rule = file.getObject(["rule", index]);
        const condition = rule.commandPrefix ?? rule.commandRegex ?? rule.argsPattern;
        const tool = [rule.mcpName, rule.toolName].filter(Boolean).join("/");
        return {
          ...file.getOrigin(["rule", index]),
          kind: "rule",
          name: condition ? `${tool}(${condition})` : tool,
          decision: DECISIONS[String(rule.decision)] ?? "deny",
          warning: root.scope === "workspace" ? WORKSPACE_POLICY_WARNING : undefined,
        };
      });
    })
  );
}

/** A defect for each relative path in a workspace's `policyPaths` that does not exist. Gemini CLI ignores it. */
export function listMissingPolicies(file: ConfigFile): Declaration[] {
  return toStrings(file.getValue(["policyPaths"])).flatMap((path, index) =>
    file.root.scope !== "workspace" || /^[~/$]/.test(path) || tryStat(resolve(file.root.directory, path))
      ? []
      : file.createDefect(["policyPaths", index], `${path} does not exist`)
  );
}

/** Lists the entries of `tools` in a settings file. */
export function listToolRules(file: ConfigFile): Declaration[] {
  return Object.entries(TOOL_LISTS).flatMap(([key, { decision }]) =>
    key === "exclude" ? listExcludedTools(file, ["tools", key]) : listRules(file, ["tools", key], decision)
  );
}

/** Lists the array of excluded tools at `keyPath`. */
export function listExcludedTools(file: ConfigFile, keyPath: string[]): Declaration[] {
  return listRules(file, keyPath, "deny")
    .map((rule) => rule.kind === "rule" && rule.name.includes("(") ? { ...rule, defect: ARGUMENTS_DEFECT } : rule);
}

/** Finds the rule `component` in the policy engine's `list`. */
export function observeRule(component: Component, list: AgentList<ListedRule>): Observation | undefined {
  const { keyPath = [], name, defect, location: { file }, scope } = component;
  if (defect) return undefined;
  if (keyPath[0] === "tools") {
    const { source } = TOOL_LISTS[keyPath[1] as keyof typeof TOOL_LISTS];
    const tool = name.replace(/\(.*/s, "").replace(/^ShellTool$/, "run_shell_command");
    // The list of a file with a higher priority replaces this one.
    const item = list.items.find((rule) => rule.source === source && rule.name === tool) ??
      (list.isPartial ? undefined : { inactiveReason: "another settings file overrides it" });
    return observeItem(item, list);
  }
  const rule = keyPath[0] === "rule" && tryReadConfig({ directory: "/", scope }, file, "toml")?.getObject(keyPath);
  if (!rule) return undefined;
  const item = list.items.find((listed) => listed.source?.endsWith(`: ${basename(file)}`) && isSameRule(rule, listed));
  return observeItem(item, list);
}

function isSameRule(rule: JsonObject, { name = "", decision, pattern = "" }: ListedRule): boolean {
  const regex = rule.commandPrefix ? undefined : rule.commandRegex ?? rule.argsPattern;
  return decision === rule.decision && pattern.includes(String(regex ?? "")) &&
    (rule.mcpName !== undefined || [rule.toolName].flat().includes(name));
}
