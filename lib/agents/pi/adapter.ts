import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { mapStrings } from "../../json/map_strings.ts";
import { toJson } from "../../json/to_json.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { type AgentAdapter, HOOK_VARIABLE, type Launch, type LaunchContext, mapServers } from "../agent.ts";
import { SUMMARY_ASIDE } from "../conversation_profile.ts";
import { PROBE_LOG } from "../probe.ts";
import { createHookExtension, createRunExtension } from "./extensions.ts";
import { checkPackage, readManifest } from "./packages.ts";
import { machine } from "./machine.ts";
import { parseOutput } from "./parse_output.ts";
import { runSession } from "./session.ts";
import { SESSION_VARIABLE } from "./tool_processes.ts";
import { tools } from "./tools.ts";

/** The context window that we declare for the model. */
const CONTEXT_TOKENS = 200_000;

/** pi. Its hook is an extension that calls our URL. */
export const pi: AgentAdapter = {
  name: "pi",
  program: "pi",
  vendor: { credentials: ["OPENAI_API_KEY"], upstream: "https://api.openai.com", baseUrlVariable: "OPENAI_BASE_URL" },
  limitations: {
    question: "it has no tool for questions: call an extension's tool with a `tool` step",
    subagent: "it has no subagents: call an extension's tool with a `tool` step",
    byRule: "it has no permission rules",
    hook_ran: "its hooks are modules, and a run lists only those that judge a call",
  },
  tools,
  hooks: {
    deny: (reason) => ({ block: true, reason }),
    rewrite: (input, reason) => ({ block: false, reason, input }),
    createSettings: (url) => ({ path: ".pi/extensions/understudy.js", text: createHookExtension(url) }),
  },
  setup: {
    paths: [".pi"],
    skillDirectory: ".pi/skills",
    importInstaller: async () => (await import("./installer.ts")).installer,
    importInventory: async () => (await import("./inventory.ts")).inventory,
    hasOwnManifest: (directory) => readManifest(directory) !== undefined,
    checkPlugin: checkPackage,
    workspaceServers: { file: ".pi/mcp.json", replace: replaceServer },
  },
  machine,
  shell: { toolVariable: SESSION_VARIABLE, hookVariable: HOOK_VARIABLE },
  conversation: {
    findAside: ({ system }) =>
      system.startsWith("You are a context summarization assistant") ? SUMMARY_ASIDE : undefined,
    compactionTokens: { inTurn: CONTEXT_TOKENS },
  },
  logFiles: [PROBE_LOG],
  repeatableFlags: ["-e"],
  createLaunch,
  parseOutput,
};

function createLaunch(context: LaunchContext): Launch {
  const { home, url, plugins, instructions, live, model = live ? "gpt-5.5" : "mock-model" } = context;
  const provider = {
    baseUrl: `${url}/v1`,
    api: "openai-completions",
    apiKey: "$OPENAI_API_KEY",
    models: [{ id: model, contextWindow: CONTEXT_TOKENS, input: ["text", "image"] }],
  };
  // By default it keeps the last 20,000 tokens, and so refuses to compact a shorter conversation.
  const settings = { packages: plugins, compaction: { keepRecentTokens: 0 } };
  return {
    // A workspace's settings cannot override these flags.
    args: ["--mode", "rpc", "--approve", "--model", `understudy/${model}`, "-e", `${home}/understudy-extension.js`],
    session: runSession,
    env: { PI_CODING_AGENT_DIR: `${home}/.pi/agent`, PI_OFFLINE: "1" },
    files: {
      "understudy-extension.js": createRunExtension(context),
      ".pi/agent/models.json": JSON.stringify({ providers: { understudy: provider } }),
      ".pi/agent/settings.json": JSON.stringify(settings),
      ".pi/agent/mcp.json": JSON.stringify({ mcpServers: mapServers(context, createServerSettings) }),
      // --append-system-prompt would replace the workspace's APPEND_SYSTEM.md.
      ...instructions && { ".pi/agent/AGENTS.md": instructions },
    },
  };
}

/** The exposure `direct` lists a server's tools in the request, and not behind `codemode`. Hidden tools stay hidden. */
function createServerSettings(url: string, { exposure = "", toolExposure = {} }: JsonObject = {}): JsonObject {
  return { url, ...mapStrings({ exposure, toolExposure }, (value) => value === "hidden" ? value : "direct") };
}

function replaceServer(text: string, name: string, url: string): string {
  const settings = Object(tryParseJson(text));
  const server = settings.mcpServers?.[name];
  if (!isJsonObject(server)) return text;
  settings.mcpServers[name] = createServerSettings(url, server);
  return toJson(settings);
}
