import type { JsonObject } from "../../json/json_object.ts";
import { createVisibleStubCommand } from "../../mocks/formats/stub_command.ts";
import { shellQuote } from "../../util/shell_quote.ts";
import {
  type AgentAdapter,
  type Launch,
  type LaunchContext,
  LOOPBACK_HOSTS,
  mapServers,
  TOOL_VARIABLE,
} from "../agent.ts";
import {
  type Aside,
  endsWithNotices,
  NOTICE_ASIDE,
  OTHER_ASIDE,
  type RequestSummary,
  SUMMARY_ASIDE,
} from "../conversation_profile.ts";
import { createHookSettings, createJsonSettings, HOOK_TIMEOUT_SECONDS, PRE_TOOL_USE_CODEC } from "../hook/codec.ts";
import { machine } from "./machine.ts";
import { RULES_PLUGIN_DIRECTORY, RULES_PLUGIN_FILES } from "./blockers.ts";
import { findCompetingBlock } from "./parse_hook_runs.ts";
import { parseOutput } from "./parse_output.ts";
import { createSandboxSettings, isSandboxEnabled } from "./sandbox.ts";
import { runSession } from "./session.ts";
import { tools } from "./tools.ts";

/** Each `CLAUDE_CODE_USE_<NAME>` selects another provider, whatever the base URL. */
const PROVIDERS = ["BEDROCK", "VERTEX", "FOUNDRY", "GATEWAY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD"];

/** The events whose hooks it only logs, without their output. */
const LOGGED_EVENTS = [
  "SessionEnd",
  "PostCompact",
  "Notification",
  "StopFailure",
  "InstructionsLoaded",
  "ConfigChange",
];

const EVENTS = [
  ...["PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied"],
  ...["UserPromptSubmit", "UserPromptExpansion", "SessionStart", "Stop", "SubagentStart", "SubagentStop", "PreCompact"],
  ...["Setup", "TaskCreated", "TaskCompleted", "PreSkillShellCommand", ...LOGGED_EVENTS],
];

/** The agent's requests contain this id. Requests that its hooks make by themselves do not. */
const SESSION_ID = "00000000-0000-4000-8000-00000000c1a0";

/** Claude Code. Its hook is a URL. */
export const claudeCode: AgentAdapter = {
  name: "claude-code",
  program: "claude",
  vendor: {
    credentials: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
    upstream: "https://api.anthropic.com",
    baseUrlVariable: "ANTHROPIC_BASE_URL",
  },
  limitations: {},
  tools,
  hooks: {
    ...PRE_TOOL_USE_CODEC,
    formatStubCommand: createVisibleStubCommand,
    createSettings: (url) =>
      createJsonSettings(".claude/settings.json", { hooks: createHookSettings(createHook(url), "PreToolUse") }),
    findCompetingBlock,
  },
  setup: {
    paths: [".claude", ".mcp.json"],
    skillDirectory: ".claude/skills",
    importInstaller: async () => (await import("./installer.ts")).installer,
    pluginManifests: [
      ...[".claude-plugin/plugin.json", "hooks/hooks.json", "commands", "skills", "agents", ".mcp.json", "SKILL.md"],
      ...[".lsp.json", "output-styles", "monitors", "themes", "workflows"],
    ],
    hookEvents: { reported: EVENTS, withoutOutput: LOGGED_EVENTS },
    importInventory: () => import("./inventory.ts"),
    createPluginServer: createServerSettings,
  },
  machine,
  shell: {
    toolVariable: TOOL_VARIABLE,
    hookVariable: "CLAUDE_PROJECT_DIR",
    hasSandbox: true,
    isSandboxEnabled,
    internalCommands: ["rm -f"],
    extractCommand(script) {
      const quoted = /&& eval (['"].*['"]|\S+)(?: \\?< \/dev\/null)? && pwd /s.exec(script)?.[1];
      return quoted?.replace(/^['"]|['"]$/g, "").replaceAll(`'"'"'`, "'") ?? script;
    },
  },
  conversation: {
    findAside,
    subagentMarker: "cc_is_subagent=true",
    forkedSkillPrompt: /^Base directory for this skill: /,
    compactionTokens: { inTurn: 990_000 },
  },
  logFiles: ["logs/*"],
  createLaunch,
  parseOutput,
};

function findAside(request: RequestSummary): Aside | undefined {
  const { system, messages, toolNames, body, userTurns } = request;
  if (
    messages.some(({ role, text }) => role !== "tool" && /^CRITICAL: Respond with TEXT ONLY[^]*<summary>/m.test(text))
  ) {
    return { ...SUMMARY_ASIDE, content: `<summary>${SUMMARY_ASIDE.content}</summary>` };
  }
  if (/^You are (evaluating an? [\w -]*hook|verifying a stop condition) in Claude Code/m.test(system)) {
    const verdict = { ok: true, reason: "Understudy found nothing to object to." };
    return toolNames.includes("StructuredOutput")
      ? { kind: "hook", call: { name: "StructuredOutput", arguments: verdict } }
      : { kind: "hook", content: JSON.stringify(verdict) };
  }
  // These commands start a session with another id.
  if (!body.includes(SESSION_ID) && !userTurns.some((text) => /^\/(clear|reset|new)\b/.test(text))) {
    return { ...OTHER_ASIDE, kind: "hook" };
  }
  if (endsWithNotices(request, /^<system-reminder>\n\[SYSTEM NOTIFICATION[^]*<\/system-reminder>\s*$/)) {
    return NOTICE_ASIDE;
  }
}

function createLaunch(context: LaunchContext): Launch {
  const { home, workspace, url, hookUrl, prelude, plugins, mcp, instructions, model } = context;
  const env = {
    ANTHROPIC_BASE_URL: url,
    NO_PROXY: LOOPBACK_HOSTS,
    no_proxy: LOOPBACK_HOSTS,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    ...Object.fromEntries(PROVIDERS.map((name) => [`CLAUDE_CODE_USE_${name}`, "0"])),
  };
  // A workspace's settings could redirect requests. Settings on the command line override them.
  const settings = {
    // Otherwise it would switch to the set-up's own copy of a plugin or a marketplace.
    enabledPlugins: Object.fromEntries(context.replacedPluginIds?.map((id) => [id, false]) ?? []),
    extraKnownMarketplaces: Object.fromEntries(
      Object.entries(context.marketplaces ?? {}).map(([name, source]) => [name, { source }]),
    ),
    sandbox: createSandboxSettings(context),
    env,
    hooks: createHookSettings(createHook(hookUrl), "PreToolUse", "PostToolUse", "PostToolUseFailure"),
  };
  return {
    session: (channel, user) => runSession(channel, user, context.components),
    args: [
      ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
      ...["--include-hook-events", "--permission-prompt-tool", "stdio", "--debug-file", `${home}/logs/debug.log`],
      ...["--settings", `${home}/settings.json`, "--session-id", SESSION_ID],
      ...Object.keys(mcp).length > 0 ? [`--mcp-config=${home}/mcp.json`] : [],
      ...plugins.flatMap((directory) => ["--plugin-dir", directory]),
      ...context.reportsRules ? ["--plugin-dir", `${home}/${RULES_PLUGIN_DIRECTORY}`] : [],
      ...instructions ? ["--append-system-prompt-file", `${home}/instructions.md`] : [],
      ...model ? [`--model=${model}`] : [],
    ],
    env: {
      ...env,
      CLAUDE_CONFIG_DIR: `${home}/.claude`,
      CLAUDE_CODE_TMPDIR: `${home}/tmp`,
      // Its shell sources this after its snapshot, which defines functions named grep and find.
      CLAUDE_ENV_FILE: `${home}/shell-env.sh`,
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: "1",
      // At its first start, it otherwise registers a workspace's marketplace in the background.
      ...context.workspacePlugins?.length && { CLAUDE_CODE_SYNC_PLUGIN_INSTALL: "1" },
      DISABLE_AUTOUPDATER: "1",
    },
    files: {
      ".claude/.claude.json": JSON.stringify({ projects: { [workspace]: { hasTrustDialogAccepted: true } } }),
      ...context.reportsRules && RULES_PLUGIN_FILES,
      "settings.json": JSON.stringify(settings),
      "mcp.json": JSON.stringify({ mcpServers: mapServers(context, createServerSettings) }),
      "shell-env.sh": `export ${TOOL_VARIABLE}=1\n. ${shellQuote(prelude)}\n`,
      ...instructions && { "instructions.md": instructions },
    },
  };
}

function createHook(url: string): JsonObject {
  return { type: "http", url, timeout: HOOK_TIMEOUT_SECONDS, onFailure: "block" };
}

/** `alwaysLoad` lists the server's tools in the first request, and not behind ToolSearch. */
function createServerSettings(url: string): JsonObject {
  return { type: "http", url, alwaysLoad: true };
}
