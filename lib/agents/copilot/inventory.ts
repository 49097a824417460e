// Copilot CLI's evidence about a set-up: its session events, the output of its `/env` command, and its log.
import { filterObjects, type JsonObject } from "../../json/json_object.ts";
import type { Component, InventoryEvidence, Observation, Observer, SetupError } from "../inventory/component.ts";
import { readComponentFile } from "../inventory/markdown_files.ts";
import { EXCLUDED_BY_POLICY, isExcludedByPolicy } from "../inventory/managed_hooks.ts";
import { DROPPED, LOADED, mentionsFile, observeInstructions, observeName } from "../inventory/observe.ts";
import { tryReadConfig } from "../inventory/read_config.ts";
import { parseMessages } from "../session/channel.ts";
import { HOOK_EVENTS } from "./list_components.ts";
import { parseEnvListing } from "./parse_env_listing.ts";
import { listSessionEvents } from "./parse_output.ts";
import { getServerStates } from "./session.ts";

export { listComponents } from "./list_components.ts";

type Hook = Component & { kind: "hook" };

/** Observes each component in Copilot CLI's output. */
export function createObserver(evidence: InventoryEvidence): Observer {
  const messages = parseMessages(evidence.output.stdout);
  const listing = parseEnvListing(messages);
  const skills = listEntries(messages, "session.skills_loaded", "skills") ?? listing?.skills;
  const agentIds = listEntries(messages, "session.custom_agents_updated", "agents")?.map(({ id }) => id);
  const servers = getServerStates(messages);
  const hookSources = listing?.hookSources;
  const skippedHooks = findSkippedHooks(evidence);

  return (component): Observation | undefined => {
    const { name, plugin, warning } = component;
    switch (component.kind) {
      case "hook": {
        if (isExcludedByPolicy(component, evidence, "json", "allowManagedHooksOnly")) return EXCLUDED_BY_POLICY;
        if (skippedHooks.has(component)) return { status: "dropped", reason: skippedHooks.get(component) };
        // `/env` omits the policy's hooks.
        if (component.scope === "managed") return undefined;
        const sources = hookSources?.get(HOOK_EVENTS.get(component.event!)!) ?? [];
        return hookSources && (sources.some((source) => isHookSource(source, component, evidence)) ? LOADED : DROPPED);
      }
      case "skill":
      case "command": {
        // The `commandName` is `PLUGIN:NAME`, or only `PLUGIN` if both are the same.
        const skill = skills?.find(({ path, source, commandName }) =>
          (plugin
            ? source === "plugin" && String(commandName ?? plugin).split(":")[0] === plugin
            : source !== "plugin") &&
          (path === component.path || mentionsFile(String(path), component, evidence))
        );
        if (skill) return skill.enabled ? LOADED : { status: "inactive", reason: "it is disabled" };
        if (warning || !skills?.some((skill) => skill.name === name)) return skills && DROPPED;
        return { status: "inactive", reason: "another skill has the same name, and overrides it" };
      }
      case "subagent":
        return agentIds ? observeName(plugin ? `${plugin}:${name}` : name, agentIds) : observeName(
          String(readComponentFile(component).frontMatter.getValue(["name"]) ?? name),
          listing?.agentNames,
        );
      case "mcp_server": {
        const { status, error } = servers.get(name) ?? {};
        if (status === "connected") return LOADED;
        if (status === "disabled") return { status: "inactive", reason: "it is disabled" };
        if (status === "pending" || !evidence.sentText) return undefined;
        return { status: "dropped", reason: error ?? status };
      }
      case "instructions":
        return observeInstructions(component, evidence.sentText);
    }
  };
}

/** The errors that Copilot CLI reported about whole files, and about servers. */
export function listErrors(evidence: InventoryEvidence): SetupError[] {
  const messages = parseMessages(evidence.output.stdout);
  const agentErrors = listSessionEvents(messages, "session.custom_agents_updated")
    .flatMap(({ data }) => [data.errors, data.warnings].flat().map(String));
  const loggedErrors = Array.from(
    evidence.output.log.matchAll(/\[(?:ERROR|WARNING)\] \[rust:\S+ (?:.*\{"warning":"(.*)"\}|(.*))/g),
    ([, warning, line]) => warning ?? line,
  );
  return [...agentErrors, ...loggedErrors].map((message) => ({
    message,
    isAbout: (component) =>
      (message.startsWith(`${component.path}: `) || mentionsFile(message, component, evidence)) &&
      (!message.startsWith("Skipping invalid MCP server ") || message.includes(`"${component.name}"`)),
  }));
}

/** The skills or agents that it had at any time. Its events omit a list that is larger than 32 KiB. */
function listEntries(messages: readonly JsonObject[], type: string, key: string): JsonObject[] | undefined {
  const lists = listSessionEvents(messages, type).map(({ data }) => data[key]);
  return lists.length > 0 && lists.every(Array.isArray) ? filterObjects(lists.flat()) : undefined;
}

/** `/env` names a plugin, a file of hooks, or all the settings files of one scope. */
function isHookSource(source: string, hook: Hook, evidence: InventoryEvidence): boolean {
  const { plugin, path, scope } = hook;
  if (plugin) return source.split("@")[0] === plugin;
  if (path.includes("/hooks/")) return `/${source}`.endsWith(`/${path}`);
  const rejectedFiles = evidence.output.log.match(/settings file '.*' could not be loaded/g) ?? [];
  return source === (scope === "workspace" ? "repo settings" : "global settings") &&
    !rejectedFiles.some((message) => mentionsFile(message, hook, evidence));
}

/** The reason for each hook that it skipped in a valid file. Its log gives the hook's index or matcher, and no file. */
function findSkippedHooks({ components, output: { log } }: InventoryEvidence): Map<Component, string> {
  const hooks = components.filter((component): component is Hook => component.kind === "hook");
  const skipped = new Map<Component, string>();
  for (const [, reason] of log.matchAll(/\[rust:hooks\] (.*) — hook will be skipped$/gm)) {
    const [, event, index] = /hooks\.(\w+)\[(\d+)\]/.exec(reason) ?? /in (\w+) hook: /.exec(reason) ?? [];
    const onEvent = hooks.filter((hook) => HOOK_EVENTS.get(hook.event!) === (HOOK_EVENTS.get(event) ?? event));
    const candidates = index === undefined
      ? onEvent.filter(({ matcher }) => reason.endsWith(`'${matcher}'`))
      : Array.from(Map.groupBy(onEvent, ({ location }) => location.file).values(), (inFile) => inFile[+index] ?? [])
        .flat();
    const suspects = candidates.filter((hook) => !isPlainHook(hook));
    for (const hook of suspects.length > 0 ? suspects : candidates) skipped.set(hook, reason);
  }
  return skipped;
}

/** Whether `hook` has a command, and the usual type in each of the usual fields. */
function isPlainHook({ location: { file }, scope, keyPath, command }: Hook): boolean {
  const { type = "command", ...fields } =
    tryReadConfig({ directory: "/", scope }, file, "jsonc")?.getObject(keyPath!) ?? {};
  const isUsual = ([key, value]: [string, unknown]): boolean =>
    typeof value === (key.startsWith("timeout") ? "number" : key === "env" ? "object" : "string") && value !== "";
  return type === "command" && command !== undefined && Object.entries(fields).every(isUsual);
}
