// The workspace that all rows share, in each agent's own formats. Every set-up has the same behaviour:
// - A guard blocks a call that contains BLOCK. For a call that contains HOOK:NAME, it runs `touch NAME >> NAME.log`.
// - `touch ask …` needs the user's permission, and `touch free …` does not.
// - /ship is a command.
// - With `blocksPrompts`, the guard blocks a prompt that contains BLOCK too.

export const formatMarkdown = (name, body, frontMatter = "") =>
  `---\nname: ${name}\ndescription: What ${name} is for, at some length.\n${frontMatter}---\n${body}\n`;

const GUARD = `event=$(cat)
case $event in
  *BLOCK*) echo 'Not here.' >&2; exit 2 ;;
  *HOOK:*) name=\${event#*HOOK:}; name=\${name%%[!a-z0-9]*}; touch "$name" >> "$name.log" 2>&1 || true ;;
esac`;

/** JavaScript that runs the guard on the value of `expression`. */
const formatGuardCall = (expression) => `spawnSync("sh", ["guard.sh"], { input: JSON.stringify(${expression}) })`;

export const createHooks = (commands) =>
  Object.fromEntries(
    Object.entries(commands).map(([event, command]) => [event, [{ hooks: [{ type: "command", command }] }]]),
  );

const hooks = createHooks({ SessionStart: "echo Welcome", PreToolUse: "sh guard.sh", UserPromptSubmit: "sh guard.sh" });
const permissions = { allow: ["Bash(touch free *)"], ask: ["Bash(touch ask *)"], deny: ["Bash(rmdir *)"] };
const command = "---\ndescription: Ships.\n---\nShipping $ARGUMENTS now";

/** `directory` holds its skills and subagents. `createNativeCall` returns a step that runs a command by the agent's own name for its shell tool. */
export const SETUPS = {
  "claude-code": {
    directory: ".claude",
    createNativeCall: (command) => ({ tool: "Bash", arguments: { command } }),
    blocksPrompts: true,
    files: {
      ".claude/settings.json": { hooks, permissions },
      ".claude/commands/ship.md": command,
    },
  },
  codex: {
    directory: ".codex",
    createNativeCall: (cmd) => ({ tool: "exec_command", arguments: { cmd } }),
    blocksPrompts: true,
    files: {
      ".codex/hooks.json": { hooks },
      ".codex/rules/own.rules": 'prefix_rule(pattern=["touch", "ask"], decision="prompt")',
      // By default it starts 6 subagents at most, even if they have finished.
      ".codex/config.toml": "[agents]\nmax_threads = 20\n",
    },
  },
  gemini: {
    directory: ".gemini",
    createNativeCall: (command) => ({ tool: "run_shell_command", arguments: { command } }),
    blocksPrompts: true,
    files: {
      ".gemini/settings.json": {
        hooks: createHooks({ SessionStart: "echo Welcome", BeforeTool: "sh guard.sh", BeforeAgent: "sh guard.sh" }),
      },
      ".gemini/commands/ship.toml": 'prompt = "Shipping {{args}} now"',
      "../plugin/gemini-extension.json": { name: "kit", version: "1.0.0" },
    },
  },
  opencode: {
    directory: ".opencode",
    createNativeCall: (command) => ({ tool: "bash", arguments: { command } }),
    files: {
      "opencode.json": { permission: { bash: { "touch ask *": "ask" } } },
      ".opencode/plugins/guard.js": `import { spawnSync } from "node:child_process";
        export const Guard = async () => ({ "tool.execute.before": async (_, { args }) => {
          const { status, stderr } = ${formatGuardCall("args")};
          if (status !== 0) throw new Error(String(stderr));
        } });`,
      ".opencode/commands/ship.md": command,
    },
  },
  qwen: {
    directory: ".qwen",
    createNativeCall: (command) => ({ tool: "run_shell_command", arguments: { command } }),
    blocksPrompts: true,
    files: {
      ".qwen/settings.json": { hooks, permissions },
      ".qwen/commands/ship.md": "Shipping {{args}} now",
    },
  },
  copilot: {
    directory: ".github",
    createNativeCall: (command) => ({ tool: "bash", arguments: { command, description: "Runs it." } }),
    args: ["--allow-tool=shell(touch free:*)", "--deny-tool=shell(rmdir)"],
    files: {
      ".claude/settings.json": { hooks: createHooks({ SessionStart: "echo Welcome", PreToolUse: "sh guard.sh" }) },
      ".claude/commands/ship.md": command,
    },
  },
  pi: {
    directory: ".pi",
    createNativeCall: (command) => ({ tool: "bash", arguments: { command } }),
    blocksPrompts: true,
    files: {
      ".pi/extensions/guard.js": `import { spawnSync } from "node:child_process";
        export default (pi) => {
          pi.on("input", ({ text }) => ({ action: text.includes("BLOCK") ? "handled" : "continue" }));
          pi.on("tool_call", async ({ input }, { ui }) => {
            const { status, stderr } = ${formatGuardCall("input")};
            if (status !== 0) return { block: true, reason: String(stderr) };
            return { block: /^touch ask /.test(input.command) && !await ui.confirm("Allow?", input.command) };
          });
        };`,
      ".pi/prompts/ship.md": "Shipping $ARGUMENTS now",
    },
  },
};

/** The files of every agent's workspace. */
export const SHARED_FILES = { "guard.sh": GUARD };

/** The files of a skill called `name` on `agent`. */
export const createSkill = (agent, name, body) => ({
  [`${SETUPS[agent].directory}/skills/${name}/SKILL.md`]: formatMarkdown(name, body),
});

/** The files of a subagent called `name` on `agent`. */
export function createSubagent(agent, name, instructions) {
  const path = `${SETUPS[agent].directory}/agents/${name}`;
  return agent === "codex"
    ? { [`${path}.toml`]: `name = "${name}"\ndescription = "Helps."\ndeveloper_instructions = "${instructions}"` }
    : { [`${path}.md`]: formatMarkdown(name, instructions, agent === "opencode" ? "mode: subagent\n" : "") };
}
