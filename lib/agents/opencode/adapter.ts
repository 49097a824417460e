import {
  type AgentAdapter,
  HOOK_VARIABLE,
  type Launch,
  type LaunchContext,
  mapServers,
  TOOL_VARIABLE,
} from "../agent.ts";
import { SUMMARY_ASIDE } from "../conversation_profile.ts";
import { createDenyDecision } from "../hook/codec.ts";
import { PROBE_LOG } from "../probe.ts";
import { createAcpSession } from "../session/acp.ts";
import { machine } from "./machine.ts";
import { parseOutput } from "./parse_output.ts";
import { createHookPlugin, createRunPlugin, FIRST_PLUGIN } from "./plugins.ts";
import { tools } from "./tools.ts";

/** The context window that we declare for the model. Without one, it never compacts. */
const CONTEXT_TOKENS = 200_000;

/** OpenCode. Its hook is a plugin that calls our URL. */
export const opencode: AgentAdapter = {
  name: "opencode",
  program: "opencode",
  vendor: { credentials: ["OPENAI_API_KEY"], upstream: "https://api.openai.com", baseUrlVariable: "OPENAI_BASE_URL" },
  limitations: {
    question: "it offers its question tool only to its own clients, and does not relay questions over ACP",
    plugins: "its plugins are modules: put them in the workspace's .opencode/plugins",
    byRule: "it does not report which rule matched",
    hook_ran: "its hooks are modules, and a run lists only those that judge a call",
  },
  tools,
  hooks: {
    deny: createDenyDecision,
    rewrite: (updated_input, reason) => ({ decision: "allow", reason, updated_input }),
    createSettings: (url) => ({ path: ".opencode/plugins/understudy.js", text: createHookPlugin(url) }),
  },
  setup: {
    paths: [".opencode", "opencode.json", "opencode.jsonc"],
    skillDirectory: ".opencode/skills",
    importInventory: async () => (await import("./inventory.ts")).inventory,
  },
  machine,
  shell: { toolVariable: TOOL_VARIABLE, hookVariable: HOOK_VARIABLE },
  conversation: {
    findAside({ system }) {
      if (system.startsWith("You are a context summarization agent")) return SUMMARY_ASIDE;
      if (system.startsWith("You are a title generator")) return { kind: "title", content: "Understudy" };
    },
    compactionTokens: { inTurn: CONTEXT_TOKENS },
  },
  logFiles: [PROBE_LOG],
  createLaunch,
  parseOutput,
};

function createLaunch(context: LaunchContext): Launch {
  const { home, workspace, url, instructions, live, model = live ? "gpt-5.5" : "mock-model" } = context;
  const options = { baseURL: `${url}/v1`, apiKey: "{env:OPENAI_API_KEY}" };
  // With its newer models, OpenAI rejects the max_tokens that the compatible provider sends.
  const npm = live && model.startsWith("gpt-5") ? "@ai-sdk/openai" : "@ai-sdk/openai-compatible";
  // This overrides the workspace's configuration.
  const config = {
    model: `understudy/${model}`,
    enabled_providers: ["understudy"],
    provider: {
      understudy: { npm, models: { [model]: { limit: { context: CONTEXT_TOKENS, output: 32_000 } } }, options },
    },
    plugin: [`file://${home.split("/").map(encodeURIComponent).join("/")}/understudy-plugin.js`],
    agent: { title: { disable: true } },
    mcp: mapServers(context, (url) => ({ type: "remote", url, oauth: false, enabled: true })),
    share: "disabled",
    snapshot: false,
    instructions: instructions ? [`${home}/instructions.md`] : undefined,
  };
  return {
    args: ["acp"],
    session: createAcpSession(workspace, { compactCommand: "/compact" }),
    env: {
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      // With any plugin, it first tries for 70 s to install a package into each configuration directory.
      npm_config_offline: "true",
    },
    files: {
      ".config/opencode/plugins/understudy-first.js": FIRST_PLUGIN,
      "understudy-plugin.js": createRunPlugin(context),
      ...instructions && { "instructions.md": instructions },
    },
  };
}
