import { type AgentAdapter, type Launch, type LaunchContext, mapServers } from "../agent.ts";
import { endsWithNotices, NOTICE_ASIDE, SUMMARY_ASIDE } from "../conversation_profile.ts";
import {
  createHookSettings,
  createJsonSettings,
  getString,
  HOOK_TIMEOUT_SECONDS,
  PRE_TOOL_USE_CODEC,
} from "../hook/codec.ts";
import { createBlockingHook, createHookCommand, createInlineHookCommand } from "../hook/hook_command.ts";
import { createAcpSession } from "../session/acp.ts";
import { readSettingsFile } from "../settings_files.ts";
import { machine } from "./machine.ts";
import { findCompetingBlock, parseOutput } from "./parse_output.ts";
import { answerQuestion, QUESTION_CAPABILITIES } from "./question.ts";
import { listStatusMethods } from "./status.ts";
import { tools } from "./tools.ts";

const EVENTS = [
  ...["PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "UserPromptSubmit", "Notification"],
  ...["SessionStart", "SessionEnd", "Stop", "SubagentStart", "SubagentStop", "PreCompact", "PostCompact"],
];
const SETTINGS_FILE = ".qwen/settings.json";
const CONTEXT_TOKENS = 200_000;

/** At this size it compacts a context of `CONTEXT_TOKENS`. Above 177,000 it aborts. */
const COMPACTION_TOKENS = 170_000;

/** Qwen Code. Its hook is a command. */
export const qwen: AgentAdapter = {
  name: "qwen",
  program: "qwen",
  vendor: { credentials: ["OPENAI_API_KEY"], upstream: "https://api.openai.com", baseUrlVariable: "OPENAI_BASE_URL" },
  limitations: {},
  tools,
  hooks: {
    ...PRE_TOOL_USE_CODEC,
    rulesOnlyDeny: true,
    createSettings: (url) =>
      createJsonSettings(SETTINGS_FILE, {
        hooks: createHookSettings(createBlockingHook(createInlineHookCommand(url)), "PreToolUse"),
      }),
    // It generates its own `tool_use_id`.
    parseEvent: (event) => ({ id: getString(event, "tool_call_id") ?? getString(event, "tool_use_id") }),
    findCompetingBlock,
  },
  setup: {
    paths: [".qwen"],
    skillDirectory: ".qwen/skills",
    importInstaller: async () => (await import("./installer.ts")).installer,
    pluginManifests: ["qwen-extension.json", "gemini-extension.json", ".claude-plugin/plugin.json", "plugin.json"],
    hookEvents: { reported: EVENTS, withoutOutput: [] },
    importInventory: async () => (await import("./inventory.ts")).inventory,
  },
  machine,
  shell: { toolVariable: "QWEN_CODE", hookVariable: "QWEN_PROJECT_DIR", recordsHooks: true },
  conversation: {
    findAside(request) {
      if (request.lastText.endsWith("produce the <state_snapshot> XML.")) {
        // It subtracts the summary's prompt tokens from the conversation's size.
        return {
          ...SUMMARY_ASIDE,
          content: `<state_snapshot>${SUMMARY_ASIDE.content}</state_snapshot>`,
          promptTokens: COMPACTION_TOKENS,
        };
      }
      if (endsWithNotices(request, /(^|\n)<task-notification>[^]*<\/task-notification>\s*$/)) return NOTICE_ASIDE;
    },
    compactionTokens: { inTurn: COMPACTION_TOKENS, betweenTurns: 50_000 },
  },
  logFiles: [".qwen/debug/*", ".qwen/projects/*/chats/*.telemetry.json"],
  createLaunch,
  parseOutput,
};

function createLaunch(context: LaunchContext): Launch {
  const { home, workspace, url, plugins, instructions, live, model = live ? "gpt-5.5" : "mock-model" } = context;
  const { command, files } = createHookCommand(context);
  // System settings override the workspace's.
  const systemSettings = {
    security: { folderTrust: { enabled: true } },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false },
    model: { generationConfig: { contextWindowSize: CONTEXT_TOKENS } },
    ui: { enableFollowupSuggestions: false },
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
    tools: { shell: { enableInteractiveShell: false }, toolSearch: { enabled: false } },
    mcpServers: mapServers(context, (httpUrl) => ({ httpUrl, alwaysLoadTools: true })),
    hooks: {
      ...createHookSettings(createBlockingHook(command), "PreToolUse"),
      ...createHookSettings(
        { type: "command", command, timeout: HOOK_TIMEOUT_SECONDS },
        "PostToolUse",
        "PostToolUseFailure",
      ),
    },
  };
  // It silently drops a workspace's MCP servers until they are approved.
  const hasServers = [".mcp.json", SETTINGS_FILE].some((file) =>
    readSettingsFile(context.workspace, file).includes('"mcpServers"')
  );
  return {
    setupCommands: [
      ...plugins.map((directory) => ["extensions", "link", directory]),
      ...hasServers ? [["mcp", "approve", "--all"]] : [],
    ],
    args: ["--acp", "--auth-type", "openai"],
    session: createAcpSession(workspace, {
      compactCommand: "/compress",
      capabilities: QUESTION_CAPABILITIES,
      answerQuestion,
      statusMethods: listStatusMethods(context.components),
    }),
    env: {
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_MODEL: model,
      // Otherwise it calls the model before its MCP servers have listed their tools.
      QWEN_CODE_LEGACY_MCP_BLOCKING: "1",
      QWEN_DEBUG_LOG_FILE: "1",
      QWEN_CODE_NO_RELAUNCH: "true",
      QWEN_CODE_SYSTEM_SETTINGS_PATH: `${home}/system-settings.json`,
    },
    files: {
      ...files,
      "system-settings.json": JSON.stringify(systemSettings),
      // In its default mode a model answers permission prompts. The workspace's mode overrides this one.
      [SETTINGS_FILE]: JSON.stringify({ tools: { approvalMode: "default" } }),
      ".qwen/trustedFolders.json": JSON.stringify(
        Object.fromEntries([workspace, ...plugins].map((directory) => [directory, "TRUST_FOLDER"])),
      ),
      ...instructions && { ".qwen/QWEN.md": instructions },
    },
  };
}
