import type { JsonObject } from "../../json/json_object.ts";
import { type AgentAdapter, type Launch, type LaunchContext, mapServers } from "../agent.ts";
import { SUMMARY_ASIDE } from "../conversation_profile.ts";
import {
  createDenyDecision,
  createHookSettings,
  createJsonSettings,
  getString,
  HOOK_TIMEOUT_SECONDS,
} from "../hook/codec.ts";
import { createHookCommand, createInlineHookCommand } from "../hook/hook_command.ts";
import { PROBE_LOG } from "../probe.ts";
import { machine } from "./machine.ts";
import { parseOutput } from "./parse_output.ts";
import { createProbeLaunch } from "./probe.ts";
import { checkWorkspace, createTrustFiles, replaceServer, SETTINGS_FILE } from "./settings.ts";
import { tools } from "./tools.ts";

/** Its own events, and Claude Code's names for them. */
const EVENTS = [
  ...["BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "BeforeModel", "AfterModel", "BeforeToolSelection"],
  ...["SessionStart", "SessionEnd", "PreCompress", "Notification"],
  ...["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop", "PreCompact"],
];

/** Gemini CLI. Its hook is a command. */
export const gemini: AgentAdapter = {
  name: "gemini",
  program: "gemini",
  vendor: {
    credentials: ["GEMINI_API_KEY"],
    upstream: "https://generativelanguage.googleapis.com",
    baseUrlVariable: "GOOGLE_GEMINI_BASE_URL",
  },
  // Over ACP, which has permission prompts, it runs no tool hooks.
  limitations: {
    question: "it offers ask_user only in a terminal",
    asked: "it cannot both ask for permission and run hooks",
    compact: "it has no command for that without a terminal",
    compactInTurn: "it compacts only what came before the last turn, and only if that is long",
    byRule: "it does not report which policy matched",
  },
  tools,
  hooks: {
    deny: createDenyDecision,
    rewrite: (tool_input) => ({ hookSpecificOutput: { tool_input } }),
    createSettings: (url) =>
      createJsonSettings(SETTINGS_FILE, {
        hooks: createHookSettings(createHook(createInlineHookCommand(url)), "BeforeTool"),
      }),
    // One event follows both success and failure.
    parseEvent: ({ hook_event_name, tool_response }) =>
      hook_event_name === "AfterTool"
        ? { phase: "post_tool", error: getString((tool_response as JsonObject | undefined)?.error, "message") }
        : {},
    findCompetingBlock: (marker, result) =>
      result.replace(/^Tool execution blocked: /, "").replace(marker, "").trim() || undefined,
  },
  setup: {
    paths: [".gemini"],
    skillDirectory: ".gemini/skills",
    importInstaller: async () => (await import("./installer.ts")).installer,
    pluginManifests: ["gemini-extension.json"],
    hookEvents: { reported: EVENTS, withoutOutput: [] },
    importInventory: async () => (await import("./inventory.ts")).inventory,
    checkWorkspace,
    workspaceServers: { file: SETTINGS_FILE, replace: replaceServer },
    createTrustFiles,
  },
  machine,
  shell: {
    toolVariable: "GEMINI_CLI",
    hookVariable: "GEMINI_PROJECT_DIR",
    recordsHooks: true,
    extractCommand: (script) =>
      /' EXIT\n(.*)\n\)\n__code=/s.exec(script)?.[1] ?? script.replace(/^shopt -u [^;]*; /, ""),
  },
  conversation: {
    findAside: ({ system }) => system.includes("responsible for distilling chat history") ? SUMMARY_ASIDE : undefined,
  },
  logFiles: [PROBE_LOG],
  createLaunch,
  parseOutput,
};

function createLaunch(context: LaunchContext): Launch {
  // Without --model, it first asks a model which model to use.
  const { home, url, plugins, instructions, model = "gemini-3.8-flash" } = context;
  const { command, files } = createHookCommand(context);
  const probe = createProbeLaunch(context);
  const settings = {
    security: { auth: { selectedType: "gemini-api-key" }, disableYoloMode: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    model: { disableLoopDetection: true },
    mcpServers: mapServers(context, (httpUrl) => ({ httpUrl })),
    hooks: createHookSettings(createHook(command), "BeforeTool", "AfterTool"),
  };
  return {
    setupCommands: plugins.map((directory) => ["extensions", "link", directory, "--consent"]),
    args: [`--model=${model}`, "--approval-mode", "yolo"],
    resumeArgs: ["--resume", "latest"],
    env: {
      ...probe.env,
      GEMINI_CLI_HOME: home,
      GEMINI_TELEMETRY_ENABLED: "false",
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    files: {
      ...files,
      ...probe.files,
      [SETTINGS_FILE]: JSON.stringify(settings),
      ...instructions && { ".gemini/GEMINI.md": instructions },
    },
  };
}

function createHook(command: string): JsonObject {
  return { type: "command", command, timeout: HOOK_TIMEOUT_SECONDS * 1000 };
}
