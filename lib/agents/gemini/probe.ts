// Without a terminal, Gemini CLI has no command or event that lists what it loaded. Its core library exports the registries.
import type { Launch, LaunchContext } from "../agent.ts";
import { createProbeSource, STILL_CONNECTING } from "../probe.ts";

const PROBE_FILE = "understudy-probe.mjs";

/** Makes Node import the probe, if the set-up has components. */
export function createProbeLaunch({ home, components }: LaunchContext): Pick<Launch, "env" | "files"> {
  if (components.length === 0) return { env: {} };
  const path = `${home}/${PROBE_FILE}`.split("/").map(encodeURIComponent).join("/");
  return { env: { NODE_OPTIONS: `--import=file://${path}` }, files: { [PROBE_FILE]: createProbe(home) } };
}

/**
 * The source of the probe. It reads the registries after `Config.initialize`, and changes none of them. It finds the
 * library through the entry point's imports, and so does nothing in any other program.
 */
function createProbe(home: string): string {
  return String.raw`${createProbeSource(home)}
import { readFileSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { format } from "node:util";

const findImport = (url, pattern) => {
  const specifier = pattern.exec(readFileSync(url, "utf8"))?.[1];
  return specifier && new URL(specifier, url);
};
// In a version whose internals differ, what the probe cannot read is not observed.
const recordError = (error) => record({ type: "message", text: String(error) });
const requireFields = (items, ...keys) => {
  const key = keys.find((key) => items.length > 0 && items.every((item) => item[key] === undefined));
  if (key) throw new Error("no entry has the field " + key);
  return items;
};
let entryUrl;
try {
  entryUrl = pathToFileURL(realpathSync(process.argv[1]));
  // Any other program is a launcher, which must pass the variable on.
  if (readFileSync(entryUrl, "utf8").includes("GEMINI_CLI_NO_RELAUNCH")) {
    delete process.env.NODE_OPTIONS;
    observeCore(await import(findImport(entryUrl, /FatalError[^=]*= await import\("(\.\/[^"]+)"\)/)));
  }
} catch (error) {
  recordError(error);
}

function observeCore({ Config, coreEvents, debugLogger, addMCPStatusChangeListener }) {
  let isStarting = true;
  for (const [object, name] of [[coreEvents, "emitFeedback"], [debugLogger, "log"], [debugLogger, "warn"]]) {
    const log = object[name].bind(object);
    object[name] = (...args) => {
      const values = args.slice(object === coreEvents ? 1 : 0).filter((value) => value && !(value instanceof Error));
      if (isStarting) record({ type: "message", text: format(...values) });
      return log(...args);
    };
  }
  addMCPStatusChangeListener((name, status) => {
    const error = { connecting: ${JSON.stringify(STILL_CONNECTING)}, disconnected: "" }[status];
    if (isStarting && status !== "disconnecting") recordList("mcp_server", [{ name, error }], true);
  });
  const { initialize } = Config.prototype;
  Config.prototype.initialize = async function (...args) {
    Config.prototype.initialize = initialize;
    await initialize.apply(this, args);
    for (const [kind, list] of Object.entries(createListers(this))) {
      await (async () => recordList(kind, await list()))().catch(recordError);
    }
    isStarting = false;
  };
}

function createListers(config) {
  const getInactiveReason = (isDisabled) => isDisabled ? "it is disabled" : undefined;
  return {
    hook: () => requireFields(config.getHookSystem().getAllHooks(), "eventName", "enabled").map(({ eventName, config, enabled }) =>
      ({ event: eventName, command: config.command, inactiveReason: getInactiveReason(!enabled) })),
    rule: () => requireFields(config.getPolicyEngine().getRules(), "source", "toolName", "decision", "argsPattern")
      .filter(({ source }) => !source?.startsWith("Default:"))
      .map(({ source, toolName, decision, argsPattern }) => ({ source, name: toolName, decision, pattern: argsPattern?.source })),
    skill: () => requireFields(config.getSkillManager().getAllSkills(), "name").filter(({ isBuiltin }) => !isBuiltin)
      .map(({ name, location, disabled }) => ({ name, file: location, inactiveReason: getInactiveReason(disabled) })),
    subagent() {
      const registry = config.getAgentRegistry();
      return registry.getAllDiscoveredAgentNames().flatMap((name) => {
        const { kind, metadata } = registry.getDiscoveredDefinition(name);
        const inactiveReason = kind === "remote" ? "it is at a URL" : getInactiveReason(!registry.getDefinition(name));
        return metadata ? { name, file: metadata.filePath, inactiveReason } : [];
      });
    },
    mcp_server() {
      const manager = config.getMcpClientManager();
      return Object.entries(manager.getMcpServers()).map(([name, { command, url, httpUrl }]) => {
        const client = manager.getClient(name);
        if (client) return { name, error: client.getStatus() === "connected" ? undefined : "" };
        return command || url || httpUrl
          ? { name, inactiveReason: getInactiveReason(true) }
          : { name, error: "it has no command, url or httpUrl" };
      });
    },
    // It runs this loader only for a prompt that starts with a slash.
    async command() {
      const mainUrl = findImport(entryUrl, /\{ main \} = await import\("([^"]+)"\)/);
      const { FileCommandLoader } = await import(findImport(mainUrl, /\bFileCommandLoader,[^}]*\} from "([^"]+)"/));
      const commands = await new FileCommandLoader(config).loadCommands(new AbortController().signal);
      return requireFields(commands, "name", "kind").map(({ name, kind, extensionName }) => ({ name, source: extensionName ?? kind }));
    },
  };
}
`;
}
