// pi's resource loader has a list of each kind of resource, with the errors. No RPC command or event returns them.
import type { LaunchContext } from "../agent.ts";
import { listAwaitedServers } from "../inventory/awaited_servers.ts";
import { createProbeSource, STILL_LOADING } from "../probe.ts";

/** How long after its start a server has to connect. pi connects in the background, and a run may end sooner. */
const CONNECT_TIMEOUT_SECONDS = 20;

/** Events that older versions emitted. An extension that supports those versions still handles them. */
const REMOVED_EVENTS = [
  "session_switch",
  "session_fork",
  "session_branch",
  "session_before_branch",
  "session_directory",
];

/** Source that defines `startProbe(pi)`. pi loads our extension before the user's. */
export function createProbe({ home, components }: LaunchContext): string {
  const timeoutMs = listAwaitedServers(components).length > 0 ? CONNECT_TIMEOUT_SECONDS * 1000 : 0;
  return String.raw`${createProbeSource(home)}
import { existsSync, readFileSync } from "node:fs";
import vm from "node:vm";
import { DefaultResourceLoader, getPackageDir } from "@earendil-works/pi-coding-agent";

const isUserExtension = ({ path }) => !/^(builtin:|<)/.test(path) && path !== ${
    JSON.stringify(`${home}/understudy-extension.js`)
  };

function startProbe(pi) {
  // A reload runs this function again, and keeps the loader.
  const state = globalThis[Symbol.for("understudy.probe")] ??= observeLoader();
  pi.on("session_start", () => void (state.startTime ??= Date.now()));
  pi.on("session_shutdown", async () => {
    if (!state.hasRecordedServers) await recordServers(state);
    state.hasRecordedServers = true;
  });
}

function observeLoader() {
  const state = {};
  const observed = new WeakSet();
  // It evaluates one extension at a time with this function, and awaits its factory before the next.
  const { runInThisContext } = vm;
  vm.runInThisContext = (code, options) => {
    recordList("hook", [{ file: options?.filename, error: ${JSON.stringify(STILL_LOADING)}, isLoading: true }], true);
    return runInThisContext(code, options);
  };
  const { getExtensions } = DefaultResourceLoader.prototype;
  DefaultResourceLoader.prototype.getExtensions = function () {
    const result = getExtensions.call(this);
    if (observed.has(result)) return result;
    observed.add(result);
    result.extensions.filter(isUserExtension).forEach(observeHandlers);
    vm.runInThisContext = runInThisContext;
    if (!state.extensions) recordResources(this, result);
    state.extensions ??= result.extensions;
    return result;
  };
  return state;
}

// The runner calls a slice of each list. The list keeps the original handlers, since an extension may remove one.
function observeHandlers({ path, handlers }) {
  handlers.get = (event) => {
    const list = Map.prototype.get.call(handlers, event);
    const describeOutcome = (result, error) =>
      error !== undefined ? { error: String(error) } : event === "tool_call" && result?.block ? { blockReason: result.reason ?? "" } : {};
    const slice = () => list.map((handler) => observeHandler(path, event, handler, describeOutcome));
    return list && Object.assign(list, { slice });
  };
}

function recordResources(loader, { extensions, errors }) {
  recordList("hook", [
    ...extensions.filter(isUserExtension).map((extension) => ({ file: extension.path, error: findUnknownEvent(extension) })),
    ...errors.map(({ path, error }) => ({ file: path, error })),
  ]);
  for (const [kind, { skills, prompts, diagnostics }] of [["skill", loader.getSkills()], ["command", loader.getPrompts()]]) {
    recordList(kind, [
      ...diagnostics.filter(({ type }) => type !== "collision").map(({ path, message }) => ({ file: path, error: message })),
      ...(skills ?? prompts).map(({ name, filePath }) => ({ name, file: filePath })),
    ]);
  }
  const sources = [...loader.getAgentsFiles().agentsFiles, loader.getSystemPromptSource(), ...loader.getAppendSystemPromptSources()];
  recordList("instructions", sources.filter(Boolean).map(({ path }) => ({ file: path })));
  recordList("settings", loader.packageManager.listConfiguredPackages().map(({ source, installedPath }) =>
    ({ name: source, error: installedPath ? undefined : "the package is not installed" })), true);
}

function findUnknownEvent({ handlers }) {
  const typesFile = getPackageDir() + "/dist/core/extensions/types.d.ts";
  const types = existsSync(typesFile) ? readFileSync(typesFile, "utf8") : "";
  const events = Array.from(types.matchAll(/\bon\(\s*event: "(\w+)"/g), ([, event]) => event);
  const unknownEvent = [...handlers.keys()].find((event) => ![...events, ...${
    JSON.stringify(REMOVED_EVENTS)
  }].includes(event));
  return events.length > 0 && unknownEvent ? "pi has no event " + JSON.stringify(unknownEvent) + ", so that handler never runs" : undefined;
}

// The command /mcp waits for all servers, and its completions have the state of each.
async function recordServers({ extensions, startTime }) {
  const command = extensions?.find(({ path }) => path === "builtin:mcp")?.commands.get("mcp");
  if (!command) return;
  const { promise: timeout, resolve } = Promise.withResolvers();
  const timer = setTimeout(resolve, startTime + ${timeoutMs} - Date.now());
  const notify = (status) => status.split(/\n(?! )/).forEach((text) => record({ type: "message", text }));
  await Promise.race([timeout, command.handler("", { mode: "rpc", ui: { notify } })]);
  clearTimeout(timer);
  recordList("mcp_server", (command.getArgumentCompletions("reconnect ") ?? []).map(({ label: name, description }) => {
    if (description.startsWith("connecting")) return { name, error: "it did not answer in time" };
    if (description.startsWith("connected")) return { name };
    record({ type: "message", text: name + ": " + description });
    return { name, error: "" };
  }));
}`;
}
