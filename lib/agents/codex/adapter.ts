import { parseSimpleCommands } from "../../matching/simple_commands.ts";
import { type AgentAdapter, HOOK_VARIABLE, type Launch, type LaunchContext, mapServers } from "../agent.ts";
import { endsWithNotices, NOTICE_ASIDE, SUMMARY_ASIDE } from "../conversation_profile.ts";
import { createHookSettings, createJsonSettings, PRE_TOOL_USE_CODEC } from "../hook/codec.ts";
import { createBlockingHook, createHookCommand, createInlineHookCommand } from "../hook/hook_command.ts";
import { machine } from "./machine.ts";
import { findCompetingBlock, OWN_HOOK_STATUS, parseOutput } from "./parse_output.ts";
import { listReadablePaths } from "./sandbox.ts";
import { QUESTION_CONFIG } from "./question.ts";
import { createSession } from "./session.ts";
import { tools } from "./tools.ts";

const EVENTS = [
  ...["PreToolUse", "PostToolUse", "PermissionRequest", "UserPromptSubmit", "SessionStart", "Stop", "Interrupt"],
  ...["PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "PreModelRequest", "PostModelRequest"],
  "SessionEnd",
];

/** OpenAI's Codex. Its hook is a command. */
export const codex: AgentAdapter = {
  name: "codex",
  program: "codex",
  vendor: { credentials: ["OPENAI_API_KEY"], upstream: "https://api.openai.com", baseUrlVariable: "OPENAI_BASE_URL" },
  limitations: {
    command: "it has none here: to load a skill, type $NAME",
    byRule: "it does not report which rule matched",
  },
  tools,
  hooks: {
    ...PRE_TOOL_USE_CODEC,
    createSettings: (url) =>
      createJsonSettings(".codex/hooks.json", {
        hooks: createHookSettings(createBlockingHook(createInlineHookCommand(url)), "PreToolUse"),
      }),
    findCompetingBlock,
  },
  setup: {
    paths: [".codex", ".agents/skills"],
    skillDirectory: ".agents/skills",
    importInstaller: async () => (await import("./installer.ts")).installer,
    pluginManifests: [
      ...[".codex-plugin/plugin.json", ".claude-plugin/plugin.json", ".cursor-plugin/plugin.json", "plugin.json"],
      ...["hooks/hooks.json", "skills", ".mcp.json"],
    ],
    hookEvents: { reported: EVENTS, withoutOutput: [] },
    importInventory: () => import("./inventory.ts"),
    workspaceServers: { file: ".codex/config.toml", replace: replaceServer },
  },
  machine,
  shell: {
    toolVariable: "CODEX_THREAD_ID",
    hookVariable: HOOK_VARIABLE,
    recordsHooks: true,
    // A hook gets its event on a pipe. The stdin of its other shells is /dev/null.
    hookCondition: "[ -p /dev/stdin ]",
    hasSandbox: true,
    runsInternally: (command) => parseSimpleCommands(command).some(({ program }) => program === "apply_patch"),
  },
  conversation: {
    findAside(request) {
      if (request.lastText.startsWith("You are performing a CONTEXT CHECKPOINT COMPACTION.")) return SUMMARY_ASIDE;
      if (endsWithNotices(request, /^<subagent_notification>/)) return NOTICE_ASIDE;
    },
    subagentMarker: String.raw`\"thread_source\":\"subagent\"`,
    compactionTokens: { inTurn: 990_000 },
  },
  createLaunch,
  parseOutput,
};

function createLaunch(context: LaunchContext): Launch {
  // The model's name selects the tools. The default has exec_command and apply_patch.
  const { home, workspace, url, prelude, marketplaces = {}, instructions, model = "gpt-5.5" } = context;
  const { command, files } = createHookCommand(context);
  const config = [
    `model = ${formatTomlString(model)}`,
    'model_provider = "understudy"',
    'approval_policy = "on-request"',
    "check_for_update_on_startup = false",
    "analytics.enabled = false",
    `features = { plugins = ${Object.keys(marketplaces).length > 0}, unbounded_connection_retries = false }`,
    `model_providers.understudy = { name = "understudy", base_url = "${url}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }`,
    `projects.${formatTomlString(workspace)}.trust_level = "trusted"`,
    ...instructions ? [`developer_instructions = ${formatTomlString(instructions)}`] : [],
  ];
  // These override the workspace's configuration.
  const threadSettings = {
    cwd: workspace,
    model: context.model,
    approvalsReviewer: "user",
    config: {
      bypass_hook_trust: true,
      ...context.hasQuestion && QUESTION_CONFIG,
      // OpenAI's hosted search triggers no hook.
      web_search: "disabled",
      "shell_environment_policy.set.BASH_ENV": prelude,
      // As in a terminal. Under the sandbox's seccomp filter, a top-level bash takes itself for rsh's and ignores BASH_ENV.
      "shell_environment_policy.set.SHLVL": "1",
      // It waits for a required server. By default it hides the server's tools behind tool_search.
      mcp_servers: mapServers(context, (url) => ({ url, required: true, omit_tools_from: ["deferred"] })),
    },
  };
  return {
    args: ["app-server"],
    session: createSession(
      threadSettings,
      listReadablePaths(context),
      context.components,
    ),
    env: { CODEX_HOME: `${home}/.codex` },
    files: {
      ...files,
      ".codex/config.toml": config.join("\n"),
      ".codex/hooks.json": JSON.stringify({
        hooks: createHookSettings(
          { ...createBlockingHook(command), statusMessage: OWN_HOOK_STATUS },
          "PreToolUse",
          "PostToolUse",
        ),
      }),
    },
  };
}

/** Codex merges the workspace's table for the server `name` with ours. Its keys for tools and approvals are kept. */
function replaceServer(config: string, name: string, url: string): string {
  const headerPattern = new RegExp(`^\\s*\\[mcp_servers\\.(["']?)${name}\\1(\\]|\\.(env|\\w*http_headers)\\])`);
  const keptKeys = /^\s*((en|dis)abled_tools\s*=\s*\[[^\]]*\]|default_tools_approval_mode.*)/gm;
  return config.split(/^(?=[ \t]*\[[\w"'.\s-]+\][ \t]*(?:#.*)?\r?$)/m).map((table) => {
    const [header, , suffix] = headerPattern.exec(table) ?? [];
    if (!header) return table;
    return suffix === "]"
      ? [header, `url = ${formatTomlString(url)}`, ...table.match(keptKeys) ?? [], ""].join("\n")
      : "";
  }).join("");
}

/** A TOML string is a JSON string, except that DEL must be escaped. */
function formatTomlString(text: string): string {
  return JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}
