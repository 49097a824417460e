// Codex's evidence about a set-up: the results and notifications of `codex app-server`.
import { filterObjects, type JsonObject } from "../../json/json_object.ts";
import type {
  Component,
  InventoryEvidence,
  Observation,
  Observer,
  Origin,
  SetupError,
} from "../inventory/component.ts";
import { EXCLUDED_BY_POLICY, isExcludedByPolicy } from "../inventory/managed_hooks.ts";
import { DROPPED, LOADED, mentionsFile } from "../inventory/observe.ts";
import { getFileOrigin, tryReadConfig } from "../inventory/read_config.ts";
import { parseMessages } from "../session/channel.ts";
import { listNotifications } from "../session/json_rpc.ts";
import { CONFIG_FILE, describeMisplacedKey, listRuleFiles, TOP_LEVEL_KEY } from "./list_components.ts";
import { machine } from "./machine.ts";
import { SERVER_STATUS_METHOD } from "./session.ts";

export { listComponents } from "./list_components.ts";

/** One line of its warning about unknown keys: the layer's file, and the dotted key. */
const IGNORED_KEY = /\((\/.*?)\): `(.*?)` is ignored\.([^\n]*)/g;

const UNCONVERTED_COMMAND: Observation = {
  status: "inactive",
  reason:
    "Codex did not convert it to a skill, which needs a description, a short body and no $ARGUMENTS, @ or ! syntax",
};

/** Observes each component in Codex's output. */
export function createObserver(evidence: InventoryEvidence): Observer {
  const messages = parseMessages(evidence.output.stdout);
  const thread = filterObjects(messages.map(({ result }) => result)).find((result) => result.instructionSources);
  if (!thread) return () => undefined;
  const [hooks, skills] = ["hooks", "skills"].map((key) => findListing(messages, key)?.[key]);
  const servers = listNotifications(messages, SERVER_STATUS_METHOD);
  const warnings = listWarnings(messages);
  const isSource = (path: unknown, pluginId: unknown, component: Component): boolean =>
    (pluginId ? String(pluginId).split("@")[0] : undefined) === component.plugin &&
    (component.scope === "managed" || mentionsFile(String(path), component, evidence));

  return (component): Observation | undefined => {
    switch (component.kind) {
      case "hook": {
        const hook = filterObjects(hooks).find((hook) =>
          isSource(hook.sourcePath, hook.pluginId, component) && isSameHook(hook, component)
        );
        if (!hook && isExcludedByPolicy(component, evidence, "toml", "allow_managed_hooks_only")) {
          return EXCLUDED_BY_POLICY;
        }
        return hooks ? observeEntry(hook) : undefined;
      }
      case "skill": {
        const skill = filterObjects(skills).find(({ path, pluginId }) => isSource(path, pluginId, component));
        return skills ? observeEntry(skill) : undefined;
      }
      case "command": {
        const name = `source-command-${component.name}`.toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/-$/, "");
        const skill = filterObjects(skills).find((skill) => skill.name === `${component.plugin}:${name}`);
        return skill ? observeEntry(skill) : skills ? UNCONVERTED_COMMAND : undefined;
      }
      case "mcp_server": {
        // A subagent's thread starts each server again.
        const updates = servers.filter(({ name }) => name === component.name);
        const { status, error } = updates.find(({ status }) => status === "ready" || status === "failed") ?? {};
        if (status) return status === "ready" ? LOADED : { status: "dropped", reason: String(error) };
        return updates.length > 0 ? undefined : DROPPED;
      }
      case "instructions":
        return mentionsFile([thread.instructionSources].flat().join("\n"), component, evidence) ? LOADED : DROPPED;
      case "rule": {
        // One invalid file makes it ignore all rules. It does not list those that it has.
        const warning = warnings.find(({ path }) => component.scope !== "managed" && path?.endsWith(".rules"));
        return warning && { status: "dropped", reason: warning.text };
      }
      case "subagent": {
        const warning = warnings.find(({ text }) =>
          component.keyPath ? text.includes(`role \`${component.name}\``) : mentionsFile(text, component, evidence)
        );
        return warning && { status: "dropped", reason: warning.text };
      }
    }
  };
}

/** The errors that Codex reported about skills, hooks and settings. */
export function listErrors(evidence: InventoryEvidence): SetupError[] {
  const { roots: { workspace, home, managed }, output } = evidence;
  const messages = parseMessages(output.stdout);
  const files = [workspace, home].filter((root) => root !== undefined)
    .flatMap((root) => [CONFIG_FILE, ...listRuleFiles(root)].map((path) => ({ root, path })));
  // A warning names the settings that it ignores after the file.
  const findKeyPath = (text: string): string[] | undefined =>
    /config\.toml\)?: `?([\w-]+(?:\.[\w-]+)*)/.exec(text)?.[1].split(".");
  const findOrigin = (text: string, keyPath?: string[]): Origin | undefined => {
    const file = managed && text.startsWith(`${machine.policy!.directory}/`)
      ? { root: managed, path: managed.file }
      : files.find(({ root, path }) => mentionsFile(text, getFileOrigin(root, path), evidence));
    const config = file && keyPath && tryReadConfig(file.root, file.path, "toml");
    return config ? config.getOrigin(keyPath) : file && getFileOrigin(file.root, file.path);
  };
  const hookListing = findListing(messages, "hooks");
  const listingErrors = filterObjects([findListing(messages, "skills")?.errors, hookListing?.errors].flat());
  const hookWarnings = [hookListing?.warnings ?? []].flat().map(String)
    .filter((text) => !text.startsWith("loading hooks from both "));
  return [
    ...listingErrors.map(({ path, message }): SetupError => ({
      message: `${String(path).endsWith(".md") ? "its front matter is invalid: " : ""}${message}`,
      isAbout: (component) => mentionsFile(String(path), component, evidence),
    })),
    ...hookWarnings.map((message): SetupError => ({
      message,
      isAbout: (component) =>
        component.kind === "hook" && mentionsFile(message, component, evidence) &&
        (!message.startsWith("invalid matcher ") || message.includes(JSON.stringify(component.matcher))),
    })),
    ...listWarnings(messages).flatMap(({ text, summary }): SetupError[] => {
      const ignoredKeys = listIgnoredKeyErrors(summary, findOrigin);
      return ignoredKeys.length > 0 ? ignoredKeys : [{
        message: text,
        isAbout: (component) =>
          mentionsFile(text, component, evidence) && (component.kind === "settings" || !component.keyPath),
        origin: findOrigin(text, findKeyPath(text)),
      }];
    }),
  ];
}

/** Splits a warning about the unknown keys of all layers. Codex names only the first three, and counts the others. */
function listIgnoredKeyErrors(
  summary: string,
  findOrigin: (file: string, keyPath?: string[]) => Origin | undefined,
): SetupError[] {
  const matches = Array.from(summary.matchAll(IGNORED_KEY));
  const errors = matches.map(([, file, key, advice]): SetupError => {
    const keyPath = key.match(/"[^"]*"|[^.]+/g)!.map((part) => part.replaceAll('"', ""));
    const name = keyPath.at(-1)!;
    const hint = keyPath.length > 1 && TOP_LEVEL_KEY.test(name) ? ` ${describeMisplacedKey(name)}` : advice;
    const origin = findOrigin(file, keyPath);
    return {
      message: `it has no setting "${key}".${hint}`,
      isAbout: ({ location }) =>
        location.file === origin?.location.file && location.line === origin.location.line &&
        hint !== advice,
      origin,
    };
  });
  const omittedCount = /and (\d+) more ignored/.exec(summary)?.[1];
  return !omittedCount || errors.length === 0 ? errors : [...errors, {
    message: `it ignores further settings (${omittedCount}), in this file or another. It names only three at a time`,
    isAbout: () => false,
    origin: findOrigin(matches.at(-1)![1]),
  }];
}

function observeEntry(entry: JsonObject | undefined): Observation {
  return !entry ? DROPPED : entry.enabled ? LOADED : { status: "inactive", reason: "it is disabled" };
}

/** It expands the variables in a plugin's command. `key` ends with the indexes of a hook's group and of the hook. */
function isSameHook(
  { eventName, key, command, matcher }: JsonObject,
  hook: Component & { kind: "hook" },
): boolean {
  if (String(eventName).toLowerCase() !== hook.event?.toLowerCase()) return false;
  if (hook.scope === "home" && hook.command) return command === hook.command && (!matcher || matcher === hook.matcher);
  return String(key).endsWith(`:${hook.keyPath!.at(-3)}:${hook.keyPath!.at(-1)}`);
}

/** The entry of the result of `hooks/list` or `skills/list`, which has `key`. */
function findListing(messages: readonly JsonObject[], key: string): JsonObject | undefined {
  return filterObjects(messages.map(({ result }) => result)).flatMap(({ data }) => filterObjects(data))
    .find((entry) => key in entry);
}

function listWarnings(messages: readonly JsonObject[]): { text: string; summary: string; path?: string }[] {
  const warnings = listNotifications<{ summary: string; details?: string; path?: string }>(messages, "configWarning")
    .map(({ summary, details, path }) => ({
      // A Starlark error has its reason between a traceback and an excerpt of the source.
      text: `${summary} ${details ?? ""}`.replace(/starlark error: Traceback[^]*?\nerror: |^ *\d* *\|.*/gm, "")
        .replace(/\s+/g, " ").trim(),
      summary,
      path,
    }));
  return [...new Map(warnings.map((warning) => [warning.text, warning])).values()];
}
