// The cases that scripts/capture_fixtures.ts runs on the real agents. They are harmless, since they run with no sandbox.

const GUARD_SCRIPT = `case $(cat) in
  *BLOCK*) echo 'Not here.' >&2; exit 2 ;;
  *CRASH*) echo 'Guard bug.' >&2; exit 1 ;;
esac`;
const GUARD_HOOKS = [{ matcher: "*", hooks: [{ type: "command", command: "sh guard.sh" }] }];
const CLAUDE_SETTINGS = {
  // Claude Code and Qwen Code report a SessionEnd hook only in their logs.
  hooks: { PreToolUse: GUARD_HOOKS, SessionEnd: [{ hooks: [{ type: "command", command: "true" }] }] },
  permissions: { deny: ["Bash(rmdir RULE)"], ask: ["Bash(touch ASK)"] },
};

/** Each agent's project: a hook that blocks BLOCK and crashes on CRASH, and rules that deny RULE and prompt for ASK. */
export const WORKSPACES: Record<string, Record<string, string | object>> = {
  "claude-code": { ".claude/settings.json": CLAUDE_SETTINGS },
  codex: {
    ".codex/hooks.json": { hooks: { PreToolUse: GUARD_HOOKS } },
    ".codex/rules/own.rules": `prefix_rule(pattern=["rmdir", "RULE"], decision="forbidden")
prefix_rule(pattern=["touch", "ASK"], decision="prompt")`,
  },
  gemini: { ".gemini/settings.json": { hooks: { BeforeTool: GUARD_HOOKS } } },
  qwen: { ".qwen/settings.json": CLAUDE_SETTINGS },
  opencode: {
    "opencode.json": { permission: { bash: { "rmdir RULE": "deny", "touch ASK": "ask" } } },
    ".opencode/plugin/guard.js": `export const Guard = async () => ({ "tool.execute.before": async (_, { args }) => {
      if (/BLOCK/.test(args.command)) throw new Error("Not here.");
      if (/CRASH/.test(args.command)) args.missing.field;
    } });`,
  },
  copilot: { ".claude/settings.json": { hooks: { PreToolUse: GUARD_HOOKS } } },
  pi: {
    ".pi/extensions/guard.js": `export default (pi) => void pi.on("tool_call", async ({ input }, { ui }) => {
      if (/BLOCK/.test(input.command)) return { block: true, reason: "Not here." };
      if (/CRASH/.test(input.command)) throw new TypeError("Guard bug.");
      if (/ASK/.test(input.command)) return { block: !await ui.confirm("Allow?", input.command) };
    });`,
  },
};

/** The files in every workspace. */
export const COMMON_FILES = { "guard.sh": GUARD_SCRIPT, "notes.txt": "one\n" };

/** The case's `args`. Copilot CLI takes its permission rules on the command line. */
export const AGENT_ARGS = { copilot: ["--deny-tool=shell(rmdir)"] };

/** The steps whose native calls are stored in tool_calls.json. */
export const TOOL_STEPS = [
  { shell: "echo hello" },
  { read: "notes.txt" },
  { edit: { path: "notes.txt", old: "one", new: "two" } },
  { write: { path: "new.txt", content: "new\n" } },
];

/** For each scenario of `agent`, its steps after the first prompt. A call's key is also its key in `evidence`. */
export function createScenarios(agent: string): Record<string, Record<string, object>> {
  // Gemini CLI ignores a project's policies, so its rule is the workspace boundary. pi has no permission rules.
  const denied = agent === "gemini" ? { read: "../outside.txt" } : { shell: "rmdir RULE" };
  return {
    outcomes: {
      succeeds: { shell: "echo hello" },
      exitsNonZero: { shell: "exit 3" },
      blockedByHook: { shell: "echo BLOCK", expect: "blocked" },
      ...agent !== "pi" && { deniedByRule: { ...denied, expect: "blocked" } },
      unknownTool: { tool: "no_such_tool", expect: "rejected" },
      finalText: { say: "Done." },
    },
    crash: { crashesHook: { shell: "echo CRASH" }, finalText: { say: "Done." } },
    session: {
      firstText: { say: "First." },
      secondPrompt: { user: "Continue." },
      // Gemini CLI has no permission prompts.
      ...agent !== "gemini" && { deniedByUser: { shell: "touch ASK", answer: "deny" } },
      finalText: { say: "Done." },
    },
  };
}
