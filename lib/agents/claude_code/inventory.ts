// Claude Code's evidence about a set-up: its init message, its answers to control requests, and its debug log.
import { basename } from "node:path";
import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { quote } from "../../util/text.ts";
import type { Component, InventoryEvidence, Observation, Observer, Origin } from "../inventory/component.ts";
import { findHookCommand } from "../inventory/config_tables.ts";
import { readComponentFile } from "../inventory/markdown_files.ts";
import { EXCLUDED_BY_POLICY } from "../inventory/managed_hooks.ts";
import { DROPPED, LOADED, mentionsFile, observeInstructions } from "../inventory/observe.ts";
import { parseMessages } from "../session/channel.ts";
import { getServerName } from "./session.ts";

export { listComponents } from "./list_components.ts";
export { listErrors } from "./list_errors.ts";

/** What the agent reported. */
interface AgentState extends InventoryEvidence {
  init: JsonObject;
  /** Its answers to `get_settings`, `get_hooks_listing` and `mcp_status`. */
  settings?: JsonObject;
  listing?: JsonObject;
  servers: JsonObject[];
  /** The warnings and errors in its log. */
  warnings: string[];
}

/** Observes each component in Claude Code's output. */
export function createObserver(evidence: InventoryEvidence): Observer {
  const messages = parseMessages(evidence.output.stdout);
  const init = messages.find(({ subtype }) => subtype === "init");
  if (!init) return () => undefined;
  const responses = filterObjects(
    filterObjects(messages.map(({ response }) => response)).map(({ response }) => response),
  );
  const state: AgentState = {
    ...evidence,
    init,
    settings: responses.find(({ sources }) => sources),
    listing: responses.find(({ eventCatalog }) => eventCatalog),
    // Its init message has no errors, and may precede a server's start.
    servers: filterObjects(responses.findLast(({ mcpServers }) => mcpServers)?.mcpServers ?? init.mcp_servers),
    warnings: Array.from(evidence.output.log.matchAll(/^\S+ \[(?:WARN|ERROR)\] (.*)/gm), ([, text]) => {
      // It logs a message with several lines as a JSON string.
      return text.startsWith('"') ? String(tryParseJson(text) ?? text) : text;
    }),
  };
  return (component) => observeComponent(component, state);
}

function observeComponent(component: Component, state: AgentState): Observation | undefined {
  switch (component.kind) {
    case "hook":
      return component.event ? observeHook(component, state) : observeModule(component, state);
    case "rule":
      return observeRule(component, state);
    case "mcp_server":
      return observeServer(component, state);
    case "instructions":
      return getSetting(state, "claudeMdExcludes") &&
          observeInstructions(component, state.sentText)?.status !== "loaded"
        ? undefined
        : observeInstructions(component, state.sentText);
    case "settings":
      return undefined;
    default:
      return observeMarkdownFile(component, state);
  }
}

function observeHook(hook: Component & { kind: "hook" }, state: AgentState): Observation | undefined {
  const { event, matcher = "", command, scope, plugin } = hook;
  if (state.output.log.includes(`Invalid regex pattern in hook matcher: ${matcher}\n`)) {
    return { status: "dropped", reason: `its matcher ${quote(matcher)} is not a valid regex` };
  }
  if (scope !== "managed" && getSetting(state, "allowManagedHooksOnly")) return EXCLUDED_BY_POLICY;
  if (scope !== "managed" && getSetting(state, "disableAllHooks")) {
    return { status: "inactive", reason: "disableAllHooks is set" };
  }
  let loadedHooks: JsonObject[] | undefined;
  if (plugin) {
    loadedHooks = state.listing && filterObjects(state.listing.hooks)
      .filter((each) => each.event === event && String(each.pluginName).split("@")[0] === plugin)
      .map(({ type, commandText }) => ({ type, command: commandText }));
  } else {
    const table = getSourceSettings(hook, state)?.hooks;
    loadedHooks = state.settings && filterObjects(isJsonObject(table) && table[event!])
      .filter((group) => (group.matcher ?? "") === matcher).flatMap(({ hooks }) => filterObjects(hooks));
  }
  const isListed = loadedHooks?.some((each) =>
    command === undefined ? each.type !== "command" && each.type === hook.type : findHookCommand(each) === command
  );
  return loadedHooks && (isListed ? LOADED : DROPPED);
}

function observeModule({ plugin }: Component, { warnings, output }: AgentState): Observation | undefined {
  const prefix = `${plugin}: hooks module did not load: `;
  const reason = warnings.find((text) => text.startsWith(prefix))?.slice(prefix.length);
  if (reason) return { status: "dropped", reason };
  const loadedPlugins = Array.from(
    output.log.matchAll(/\[DEBUG\] hooks module (\S+)@\S+ loaded /g),
    ([, name]) => name,
  );
  return loadedPlugins.includes(plugin!) ? LOADED : undefined;
}

function observeRule(rule: Component & { kind: "rule" }, state: AgentState): Observation | undefined {
  if (!state.settings) return undefined;
  if (rule.scope !== "managed" && getSetting(state, "allowManagedPermissionRulesOnly")) {
    return { status: "inactive", reason: "the managed settings allow only managed rules" };
  }
  const permissions = getSourceSettings(rule, state)?.permissions;
  if (!isJsonObject(permissions) || ![permissions[rule.decision]].flat().includes(rule.name)) return DROPPED;
  // It loads a rule that can match nothing, and warns.
  const prefix = `[permissions] Permission ${rule.decision} rule `;
  const warning = state.warnings.find((text) =>
    text.startsWith(prefix) && (text.includes(`"${rule.name}"`) || text.includes(`: ${rule.name} `))
  );
  return { status: "loaded", reason: warning?.replace("[permissions] ", "") };
}

function observeServer(server: Component, state: AgentState): Observation | undefined {
  const name = getServerName(server);
  const { status, error } = state.servers.find((each) => each.name === name) ?? {};
  if (status === "connected") return LOADED;
  if (status === "pending") return undefined;
  if (status === "disabled" || !status && [getSetting(state, "disabledMcpjsonServers")].flat().includes(name)) {
    return { status: "inactive", reason: "it is disabled" };
  }
  if (!status) {
    if (getSetting(state, "allowedMcpServers") || getSetting(state, "deniedMcpServers")) return undefined;
    // It starts only one of the servers that have the same command.
    return server.plugin && state.output.log.includes(`Suppressing plugin MCP server "${name}"`)
      ? { status: "inactive", reason: "another server has the same command" }
      : DROPPED;
  }
  const prefix = `MCP server "${name}" Server stderr: `;
  const stderr = state.warnings.find((text) => text.startsWith(prefix))?.slice(prefix.length).trim();
  return { status: "dropped", reason: `${error ?? status}${stderr ? `. It printed ${quote(stderr, 300)}` : ""}` };
}

function observeMarkdownFile(component: Component, state: AgentState): Observation | undefined {
  const { kind, name, path, plugin, warning } = component;
  // It ignores all of a front matter that it cannot parse, even where it keeps the body.
  const parseError = warning &&
    state.warnings.find((text) =>
      text.startsWith("Failed to parse YAML frontmatter in ") && mentionsFile(text, component, state)
    );
  if (parseError) return { status: "dropped", reason: `${warning} (${parseError.replace(/^.*\.md: /s, "")})` };
  const { frontMatter } = readComponentFile(component);
  const ownNames = kind === "subagent" ? [name] : [name, frontMatter.getValue(["name"]) ?? name];
  const listedNames = [state.init[kind === "subagent" ? "agents" : "slash_commands"]].flat().map(String);
  const isListed = ownNames.some((own) =>
    plugin
      // A plugin's names may contain the subdirectory.
      ? listedNames.some((listed) => listed.startsWith(`${plugin}:`) && `:${listed}`.endsWith(`:${own}`))
      : listedNames.includes(String(own))
  );
  if (isListed) return LOADED;
  if (kind === "subagent") {
    const missingKey = ["name", "description"].find((key) => !frontMatter.getValue([key]));
    return { status: "dropped", reason: missingKey && !plugin ? `its front matter has no ${missingKey}` : undefined };
  }
  // Only the model's own list has those that a user cannot type.
  const prefix = plugin ? `${plugin}:` : "";
  if (ownNames.some((own) => [":", "\n"].some((end) => state.sentText.includes(`\n- ${prefix}${own}${end}`)))) {
    return LOADED;
  }
  const overrides = getSetting(state, "skillOverrides");
  if (isJsonObject(overrides) && overrides[name] === "off") return { status: "inactive", reason: "it is disabled" };
  const isHidden = String(frontMatter.getValue(["user-invocable"])) === "false" || /\s/.test(basename(path));
  return isHidden ? undefined : DROPPED;
}

function getSetting({ settings }: AgentState, key: string): unknown {
  return isJsonObject(settings?.effective) ? settings.effective[key] : undefined;
}

/** What the agent kept of the settings file of `origin`. */
function getSourceSettings({ scope, path }: Origin, { settings }: AgentState): JsonObject | undefined {
  const workspaceSource = path.endsWith(".local.json") ? "localSettings" : "projectSettings";
  const name = scope === "managed" ? "policySettings" : scope === "home" ? "userSettings" : workspaceSource;
  return filterObjects(settings?.sources).find(({ source }) => source === name)?.settings as JsonObject | undefined;
}
