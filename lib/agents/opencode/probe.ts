// OpenCode reports neither the plugins that it loaded nor the plugin that threw. It reads a plugin's exports with
// `Object.values`, after it has imported all plugins. So the probe wraps that function.
import { dirname, resolve } from "node:path";
import type { LaunchContext } from "../agent.ts";
import type { Component } from "../inventory/component.ts";
import { createProbeSource, STILL_LOADING } from "../probe.ts";

/** The keys under which it calls a plugin's functions. */
const EVENTS = [
  ...["event", "config", "dispose", "chat.message", "chat.params", "chat.headers", "permission.ask", "shell.env"],
  ...["command.execute.before", "tool.execute.before", "tool.execute.after", "tool.definition"],
];

/** The prefix of the events that change between its versions. */
const EXPERIMENTAL_PREFIX = "experimental.";

/** The start of the name of a `hook` component that is the module of a custom tool. */
export const TOOL_PREFIX = "tool:";

/** Source that observes the user's plugins, and defines `recordSetup(client, config)` for our plugin's `config` hook. */
export function createProbe({ home, workspace, components }: LaunchContext): string {
  const modules = components.filter(({ kind }) => kind === "hook")
    .map((component) => ({ name: component.id, file: findModule(component, workspace, home), spec: component.name }));
  const kinds = [...new Set(components.map(({ kind }) => kind))];
  return `${createProbeSource(home)}
import { statSync } from "node:fs";

const modules = ${JSON.stringify(modules)};
const { plugins = [], tools = [] } = Object.groupBy(modules, ({ spec }) => spec.startsWith("${TOOL_PREFIX}") ? "tools" : "plugins");
const formatImportError = (error) =>
  (error.errors ?? [error]).map(({ message }) => message.replace(/ imported from .*understudy-plugin.js$/, "")).join("; ");
const kinds = ${JSON.stringify(kinds)};
const recordPlugin = ({ name }, error) => recordList("hook", [{ name, error }], true);
const forgetPlugin = ({ name }) => recordList("hook", [{ name, isUnknown: true }], true);
const isKnownEvent = (event) => ${JSON.stringify(EVENTS)}.includes(event) || event.startsWith("${EXPERIMENTAL_PREFIX}");

// An exception in a tool's hook is a block. Our plugin reports one that follows the call.
const describeOutcome = (event, _, error) =>
  error === undefined || event === "tool.execute.after" ? {}
    : event === "tool.execute.before" ? { blockReason: String(error.message ?? error) } : { error: String(error) };

const observeFactory = (plugin, factory) => async (...args) => {
  recordPlugin(plugin, ${JSON.stringify(STILL_LOADING)});
  try {
    const hooks = await factory(...args);
    const events = Object.keys(hooks ?? {}).filter((key) => typeof hooks[key] === "function");
    const unknownEvent = events.find((event) => !isKnownEvent(event));
    if (unknownEvent) plugin.error ??= "OpenCode has no hook " + JSON.stringify(unknownEvent) + ", so that handler never runs";
    if (hooks == null) plugin.error ??= "its export " + factory.name + " returned " + hooks + ", not an object of hooks";
    if (events.length === 0) return hooks;
    const entries = events.map((event) => [event, { value: observeHandler(plugin.file, event, hooks[event].bind(hooks), describeOutcome.bind(null, event)) }]);
    return Object.create(hooks, Object.fromEntries(entries));
  } catch (error) {
    plugin.error = "it threw " + error;
    throw error;
  } finally {
    recordPlugin(plugin, plugin.error);
  }
};

const pluginsByModule = new Map();
await Promise.all(plugins.filter(({ file }) => file).map(async (plugin) => {
  recordPlugin(plugin, ${JSON.stringify(STILL_LOADING)});
  try {
    const module = await import(plugin.file);
    forgetPlugin(plugin);
    pluginsByModule.set(module, plugin);
    const { server, id } = module.default ?? {};
    if (typeof server !== "function") return;
    recordPlugin(plugin, id ? undefined : "its default export has no id");
    Reflect.set(module.default, "server", observeFactory(plugin, server.bind(module.default)));
  } catch (error) {
    // OpenCode has its own rules for the entry point of a directory.
    if (statSync(plugin.file, { throwIfNoEntry: false })?.isDirectory()) forgetPlugin(plugin);
    else recordPlugin(plugin, formatImportError(error));
  }
}));

// OpenCode imports these at the first prompt, and fails it without a reason if one of them throws.
for (const tool of tools) {
  recordPlugin(tool, ${JSON.stringify(STILL_LOADING)});
  recordPlugin(tool, await import(tool.file).then(() => undefined, formatImportError));
}

const getValues = Object.values;
if (pluginsByModule.size > 0) Object.values = (object) => {
  const plugin = pluginsByModule.get(object);
  if (!plugin) return getValues(object);
  const invalidName = Object.keys(object).find((key) => ![object[key], object[key]?.server].some((value) => typeof value === "function"));
  recordPlugin(plugin, invalidName && "Plugin export is not a function: " + invalidName);
  if (invalidName) return getValues(object);
  return [...new Set(getValues(object))].map((value) => observeFactory(plugin, typeof value === "function" ? value : value.server));
};

async function recordSetup(client, { agent = {}, command = {}, permission }) {
  const modulePaths = Object.keys(require.cache);
  for (const plugin of plugins.filter(({ file }) => !file)) {
    const directory = "/node_modules/" + plugin.spec.replace(/(?<=.)@.*/, "") + "/";
    if (!modulePaths.some((path) => path.includes(directory))) recordPlugin(plugin, "it is not installed, and a run has no network");
  }
  const findFrontMatter = (text) => /^---\\r?\\n/.test(text) ? "its front matter is invalid, so OpenCode treats it as part of the prompt" : undefined;
  recordList("command", Object.entries(command).map(([name, { template }]) => ({ name, warning: findFrontMatter(template) })));
  // An agent without its front matter has lost its mode and its permissions.
  recordList("subagent", Object.entries(agent).map(([name, { disable, prompt }]) =>
    ({ name, error: findFrontMatter(prompt), inactiveReason: disable ? "it is disabled" : undefined })));
  const agentPermissions = Object.entries(agent).map(([name, { permission }]) => [name, { permission }]);
  recordList("rule", [{ config: { permission, agent: Object.fromEntries(agentPermissions) } }]);
  if (kinds.includes("skill")) {
    const { data } = await client._client.get({ url: "/skill" });
    recordList("skill", data.filter(({ location }) => location.startsWith("/")).map(({ name, location }) => ({ name, file: location })));
  }
  if (!kinds.includes("mcp_server")) return;
  const { data } = await client.mcp.status();
  recordList("mcp_server", Object.entries(data).map(([name, { status, error = status }]) =>
    status === "disabled" ? { name, inactiveReason: "it is disabled" } : { name, error: status === "connected" ? undefined : error }));
}`;
}

/** The path in a run of the module of the plugin `component`. An npm package has none. */
function findModule({ scope, path, keyPath, name }: Component, workspace: string, home: string): string | undefined {
  const file = resolve(scope === "workspace" ? workspace : home, path);
  if (!keyPath) return file;
  if (name.startsWith("file://")) return decodeURIComponent(name.slice("file://".length));
  return /^[./]/.test(name) ? resolve(dirname(file), name) : undefined;
}
