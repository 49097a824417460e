import type { JsonObject } from "../../json/json_object.ts";
import { shellQuote } from "../../util/shell_quote.ts";
import { type AgentAdapter, type Launch, type LaunchContext, mapServers } from "../agent.ts";
import { NOTICE_ASIDE, SUMMARY_ASIDE } from "../conversation_profile.ts";
import { createJsonSettings } from "../hook/codec.ts";
import { createHookCommand, createInlineHookCommand } from "../hook/hook_command.ts";
import { machine } from "./machine.ts";
import { parseOutput } from "./parse_output.ts";
import { createSession } from "./session.ts";
import { tools } from "./tools.ts";

/** It also accepts Claude Code's name for each event. */
const REPORTED_EVENTS = [
  ...["preToolUse", "postToolUse", "sessionStart", "sessionEnd", "subagentStart", "subagentStop", "preCompact"]
    .concat("permissionRequest", "postToolUseFailure").flatMap((
      event,
    ) => [event, event[0].toUpperCase() + event.slice(1)]),
  ...["userPromptSubmitted", "UserPromptSubmit", "agentStop", "Stop", "PostCompact"],
];

const SHELL_FILE = "shell/bash";

/** GitHub's Copilot CLI. Its hook is a command. */
export const copilot: AgentAdapter = {
  name: "copilot",
  program: "copilot",
  vendor: {
    credentials: ["COPILOT_PROVIDER_API_KEY"],
    upstream: "https://api.openai.com",
    baseUrlVariable: "COPILOT_PROVIDER_BASE_URL",
  },
  limitations: {
    question: "it does not offer ask_user over ACP",
    compactInTurn: "it compacts in the background, at no fixed step",
  },
  tools,
  hooks: {
    deny: (reason) => ({ permissionDecision: "deny", permissionDecisionReason: reason }),
    // Adding an `allow` would bypass its deny rules.
    rewrite: (modifiedArgs) => ({ modifiedArgs }),
    rulesOnlyDeny: true,
    createSettings: (url) =>
      createJsonSettings(".github/hooks/understudy.json", {
        version: 1,
        hooks: { preToolUse: createHooks(createInlineHookCommand(url)) },
      }),
    // Its events have no name.
    parseEvent: (event) => ({ phase: "toolResult" in event || "error" in event ? "post_tool" : "pre_tool" }),
  },
  setup: {
    paths: [".github/hooks", ".github/skills", ".github/agents"],
    skillDirectory: ".github/skills",
    importInstaller: async () => (await import("./installer.ts")).installer,
    pluginManifests: [
      ...["plugin.json", ".plugin/plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json"],
      ...["hooks/hooks.json", "hooks.json", "skills", "agents", "commands", ".mcp.json"],
    ],
    hookEvents: { reported: REPORTED_EVENTS, withoutOutput: [] },
    importInventory: () => import("./inventory.ts"),
  },
  machine,
  shell: {
    toolVariable: "COPILOT_AGENT_SESSION_ID",
    hookVariable: "COPILOT_PROJECT_DIR",
    recordsHooks: true,
    wrapperFile: SHELL_FILE,
  },
  conversation: {
    extractPrompt: (text) => text.replace(/^<current_datetime>[^<]*<\/current_datetime>\s*/, ""),
    findAside({ lastText, messages }) {
      if (/^(<current_datetime>.*\s*)?Please create a detailed summary of the conversation/.test(lastText)) {
        return SUMMARY_ASIDE;
      }
      // After the notification, it inserts a call that reads the output.
      const [reply, notice] = messages.slice(-4);
      if (reply.role === "model" && notice?.role === "user" && notice.text.includes("<system_notification>")) {
        return NOTICE_ASIDE;
      }
    },
  },
  logFiles: [".copilot/logs/*"],
  createLaunch,
  parseOutput,
};

function createLaunch(context: LaunchContext): Launch {
  const { home, workspace, url, prelude, plugins, instructions, model = "gpt-4.1" } = context;
  // Over ACP it ignores a marketplace that is a directory.
  const { workspacePlugins = [] } = context;
  const { command, files } = createHookCommand(context);
  const hooks = createHooks(command);
  const mcpServers = mapServers(context, (url) => ({ type: "http", url, tools: ["*"] }));
  return {
    args: [
      "--acp",
      ...Object.keys(mcpServers).length > 0 ? ["--additional-mcp-config", JSON.stringify({ mcpServers })] : [],
      ...[...plugins, ...workspacePlugins].flatMap((directory) => ["--plugin-dir", directory]),
    ],
    // Each hook receives the previous hook's output, and plugins' hooks run last. A guard must see the original call.
    finalArgs: ["--plugin-dir", `${home}/understudy`],
    session: createSession(workspace, context.components),
    env: {
      COPILOT_HOME: `${home}/.copilot`,
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      ...model.startsWith("gpt-5") && { COPILOT_PROVIDER_WIRE_API: "responses" },
      COPILOT_MODEL: model,
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_DISABLE_LOGIN_SHELL_ENV: "1",
      COPILOT_BASH_PATH: `${home}/${SHELL_FILE}`,
    },
    files: {
      ...files,
      [SHELL_FILE]: createShellScript(prelude),
      ".copilot/config.json": JSON.stringify({ trustedFolders: [workspace] }),
      "understudy/plugin.json": JSON.stringify({ name: "understudy-hook" }),
      "understudy/hooks.json": JSON.stringify({
        version: 1,
        hooks: { preToolUse: hooks, postToolUse: hooks, postToolUseFailure: hooks },
      }),
      ...instructions && { ".copilot/copilot-instructions.md": instructions },
    },
  };
}

/** A hook that times out allows the call, so every other timeout must expire first. */
function createHooks(bash: string): JsonObject[] {
  return [{ type: "command", bash, timeoutSec: 86_400 }];
}

/** The shell for its tools and hooks. It restores BASH_ENV, which Copilot removes. */
function createShellScript(prelude: string): string {
  return `#!/bin/sh\nexport BASH_ENV=${shellQuote(prelude)}\nexec /bin/bash "$@"\n`;
}
