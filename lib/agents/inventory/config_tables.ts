// Lists the components in the tables that several agents' settings share.
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { findNearest } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";
import type { Declaration, KeyPath } from "./component.ts";
import { getHookName } from "./ids.ts";
import { listIgnoredKeys } from "./ignored_keys.ts";
import type { ConfigFile } from "./read_config.ts";

/** One agent's form of a hooks table. */
export interface HookTableFormat {
  /** All of its events. A hook on another event has a `defect`. */
  events: readonly string[];
  /** The keys of the table that are not events. */
  otherKeys?: readonly string[];
  /** The keys that may hold a hook's command, by priority. The default is `command`. */
  commandKeys?: readonly string[];
}

/** Lists `{ EVENT: [{ matcher, hooks: [HOOK] }] }` at `keyPath`. An entry without `hooks` is itself a hook. */
export function listHooks(file: ConfigFile, keyPath: KeyPath, format: HookTableFormat): Declaration[] {
  const { events, otherKeys = [], commandKeys = ["command"] } = format;
  return listTable(file, keyPath, (event, entries) => {
    if (otherKeys.includes(event)) return [];
    const eventPath = [...keyPath, event];
    if (!Array.isArray(entries)) return [file.createDefect(eventPath, `the hooks of ${quote(event)} must be a list`)];
    const defect = events.includes(event) ? undefined : describeUnknownEvent(event, events);
    return entries.flatMap((_, index) => {
      const entryPath = [...eventPath, index];
      const entry = file.getObject(entryPath);
      const paths = Array.isArray(entry.hooks) ? entry.hooks.map((_, i) => [...entryPath, "hooks", i]) : [entryPath];
      return paths.map((path): Declaration => {
        const hook = file.getObject(path);
        const command = findHookCommand(hook, commandKeys);
        const name = `${event}:${getHookName(command, hook)}`;
        const matcher = findString(entry, ["matcher"]);
        const type = findString(hook, ["type"]);
        return { ...file.getOrigin(path), kind: "hook", name, event, type, matcher, command, defect };
      });
    });
  });
}

/** Lists `{ NAME: SERVER }` at `keyPath`. A server with `enabled: false` or `disabled: true` is inactive. */
export function listServers(file: ConfigFile, keyPath: KeyPath): Declaration[] {
  return listTable(file, keyPath, (name) => {
    const server = file.getObject([...keyPath, name]);
    return [{
      ...file.getOrigin([...keyPath, name]),
      kind: "mcp_server",
      name,
      url: server.command === undefined ? findString(server, ["url", "httpUrl"]) : undefined,
      inactiveReason: server.enabled === false || server.disabled === true ? "it is disabled" : undefined,
    }];
  });
}

/** Lists a file of the form `{ mcpServers: { NAME: SERVER } }`. */
export function listServerFile(file: ConfigFile): Declaration[] {
  return [...listServers(file, ["mcpServers"]), ...listIgnoredKeys(file, ["mcpServers"])];
}

/** Lists the array of rules at `keyPath`. */
export function listRules(file: ConfigFile, keyPath: KeyPath, decision: "allow" | "ask" | "deny"): Declaration[] {
  const rules = file.getValue(keyPath) ?? [];
  if (!Array.isArray(rules)) return [file.createDefect(keyPath, `${keyPath.join(".")} must be a list`)];
  return rules.map((rule, index) => ({
    ...file.getOrigin([...keyPath, index]),
    kind: "rule",
    name: typeof rule === "string" ? rule : JSON.stringify(rule),
    decision,
  }));
}

/** Calls `list` for each entry of the object at `keyPath`. A value of another type is a declaration with a `defect`. */
export function listTable(
  file: ConfigFile,
  keyPath: KeyPath,
  list: (key: string, value: unknown) => Declaration[],
): Declaration[] {
  const table = file.getValue(keyPath) ?? {};
  return isJsonObject(table)
    ? Object.entries(table).flatMap(([key, value]) => list(key, value))
    : [file.createDefect(keyPath, `${keyPath.join(".") || "the file"} must be an object`)];
}

function findString(object: JsonObject, keys: readonly string[]): string | undefined {
  return keys.map((key) => object[key]).find((value) => typeof value === "string");
}

function describeUnknownEvent(event: string, events: readonly string[]): string {
  const nearest = findNearest(event, events);
  return `the agent has no hook event ${quote(event)}${nearest ? `: did you mean "${nearest}"?` : ""}`;
}

/** The command of `hook`, which is under the first of `commandKeys` that it has, followed by its `args`. */
export function findHookCommand(hook: JsonObject, commandKeys: readonly string[] = ["command"]): string | undefined {
  const program = findString(hook, commandKeys);
  return program && Array.isArray(hook.args) ? [program, ...hook.args].join(" ") : program;
}
