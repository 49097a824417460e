// How each agent declares each kind of part. A function returns files by path. A kind that an agent lacks is the reason.
import { formatMarkdown } from "../matrix/setups.ts";

const INVALID_FRONT_MATTER = "---\ndescription: [a\n  b: {\n---\nDo it.\n";

/** Copilot CLI reports only one failure for each event. */
const COPILOT_EVENTS = { "sh crash.sh": "userPromptSubmitted", "sh hang.sh": "sessionStart" };

const createHooksIn = (path, defaultEvent) => (hook, event = defaultEvent) => ({
  [path]: { hooks: { [event]: [{ hooks: [{ type: "command", ...hook }] }] } },
});
const createServersIn = (path) => (name, [command, ...args], options) => ({
  [path]: { mcpServers: { [name]: { command, args, ...options } } },
});
const createRulesIn = (path) => (rule) => ({ [path]: { permissions: { deny: [rule] } } });
const createMarkdownFormat = (directory, frontMatter?) => ({
  getPath: (name) => `${directory}/${name}.md`,
  getText: (name) => formatMarkdown(name, "Do it with great care.", frontMatter),
  invalidText: INVALID_FRONT_MATTER,
});
const createSkillFormat = (directory) => ({
  ...createMarkdownFormat(directory),
  getPath: (name) => `${directory}/${name}/SKILL.md`,
  invalidText: "A skill without front matter.\n",
});
const createInstructionsFormat = (path) => ({ getPath: () => path, getText: () => "Write every answer in Latin.\n" });

/**
 * `hook` takes a command hook's keys, and `module` the source of a handler. `oneSecond` is that timeout in a hook's unit.
 * `serverTimeout` limits a server's start to about a second. `unobserved` has the kinds that the agent does not list.
 */
export const FORMATS = {
  "claude-code": {
    // It drops the whole file of an invalid hook.
    hook: (hook, event) =>
      createHooksIn(`.claude/settings${hook.command ? "" : ".local"}.json`, "PreToolUse")(hook, event),
    oneSecond: { timeout: 1 },
    rule: createRulesIn(".claude/settings.json"),
    validRule: "Bash(git push *)",
    invalidRule: "Bash(git broken",
    skill: { ...createSkillFormat(".claude/skills"), invalidText: INVALID_FRONT_MATTER },
    command: createMarkdownFormat(".claude/commands"),
    subagent: createMarkdownFormat(".claude/agents"),
    mcp_server: createServersIn(".mcp.json"),
    serverTimeoutEnv: { MCP_TIMEOUT: "2000" },
    instructions: createInstructionsFormat("CLAUDE.md"),
  },
  codex: {
    hook: createHooksIn(".codex/hooks.json", "PreToolUse"),
    oneSecond: { timeout: 1 },
    rule: (rule) => ({ ".codex/rules/own.rules": rule }),
    validRule: 'prefix_rule(pattern=["git", "push"], decision="forbidden")',
    invalidRule: 'prefix_rule(pattern=["git", "broken"], decision="never")',
    skill: createSkillFormat(".codex/skills"),
    command: "Codex has no custom commands",
    unobserved: { rule: "it reports only errors in rules", subagent: "it lists subagents only after a tool search" },
    subagent: {
      getPath: (name) => `.codex/agents/${name}.toml`,
      getText: (name) => `name = "${name}"\ndescription = "Helps."\ndeveloper_instructions = "Help."`,
      invalidText: "name = ",
    },
    mcp_server: (name, [command, ...args], options = {}) => ({
      ".codex/config.toml": [
        `[mcp_servers.${name}]\n`,
        ...Object.entries({ command, args, ...options }).filter(([, value]) => value)
          .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`),
      ],
    }),
    serverTimeout: { startup_timeout_sec: 1 },
    instructions: createInstructionsFormat("AGENTS.md"),
  },
  gemini: {
    hook: createHooksIn(".gemini/settings.json", "BeforeTool"),
    oneSecond: { timeout: 1000 },
    rule: (rule) => ({ ".gemini/settings.json": { policyPaths: ["own.toml"] }, "own.toml": rule }),
    validRule: '[[rule]]\ntoolName = "run_shell_command"\ncommandRegex = "git push"\ndecision = "deny"\npriority = 9',
    invalidRule:
      '[[rule]]\ntoolName = "run_shell_command"\ncommandRegex = "(git broken"\ndecision = "deny"\npriority = 9',
    skill: createSkillFormat(".gemini/skills"),
    command: {
      getPath: (name) => `.gemini/commands/${name}.toml`,
      getText: () => 'prompt = "Go."',
      invalidText: "prompt = ",
    },
    subagent: createMarkdownFormat(".gemini/agents"),
    mcp_server: createServersIn(".gemini/settings.json"),
    serverTimeout: { timeout: 1000 },
    instructions: createInstructionsFormat("GEMINI.md"),
  },
  opencode: {
    module: (name, handler, event = "tool.execute.before") => ({
      [`.opencode/plugins/${name}.js`]: `export const Own = async () => ({ "${event}": ${handler} });`,
    }),
    referToModule: (path) => ({ "opencode.json": { plugin: [path] } }),
    // An exception in a tool's hook is a block.
    crashEvent: "config",
    rule: (action) => ({ "opencode.json": { permission: { bash: { "git broken *": action } } } }),
    validRule: "deny",
    invalidRule: "never",
    skill: createSkillFormat(".opencode/skills"),
    command: createMarkdownFormat(".opencode/commands"),
    subagent: createMarkdownFormat(".opencode/agents", "mode: subagent\n"),
    mcp_server: (name, command, options) => ({
      "opencode.json": { mcp: { [name]: { type: "local", command: command[0] && command, ...options } } },
    }),
    serverTimeout: { timeout: 1000 },
    instructions: createInstructionsFormat("AGENTS.md"),
  },
  qwen: {
    hook: createHooksIn(".qwen/settings.json", "PreToolUse"),
    oneSecond: { timeout: 1 },
    rule: createRulesIn(".qwen/settings.json"),
    validRule: "Bash(git push *)",
    invalidRule: "Bash(git broken",
    skill: createSkillFormat(".qwen/skills"),
    command: {
      ...createMarkdownFormat(".qwen/commands"),
      invalidPath: ".qwen/commands/invalid-command.toml",
      invalidText: "prompt = ",
    },
    subagent: { ...createMarkdownFormat(".qwen/agents"), invalidText: "A subagent without front matter.\n" },
    mcp_server: createServersIn(".qwen/settings.json"),
    serverTimeout: { timeout: 1000, discoveryTimeoutMs: 1000 },
    instructions: createInstructionsFormat("QWEN.md"),
  },
  copilot: {
    hook: ({ command, ...rest }, event = COPILOT_EVENTS[command] ?? "preToolUse") => ({
      [`.github/hooks/${/\w+(?=\.sh)/.exec(command) ?? "invalid"}.json`]: {
        version: 1,
        hooks: { [event]: [{ type: "command", bash: command, ...rest }] },
      },
    }),
    oneSecond: { timeoutSec: 1 },
    rule: "Copilot CLI takes its rules as arguments",
    skill: createSkillFormat(".github/skills"),
    command: createMarkdownFormat(".claude/commands"),
    subagent: createMarkdownFormat(".github/agents"),
    mcp_server: createServersIn(".mcp.json"),
    instructions: createInstructionsFormat(".github/copilot-instructions.md"),
  },
  pi: {
    module: (name, handler, event = "tool_call") => ({
      [`.pi/extensions/${name}.js`]: `export default (pi) => void pi.on("${event}", ${handler});`,
    }),
    referToModule: (path) => ({ ".pi/settings.json": { extensions: [path] } }),
    crashEvent: "tool_call",
    rule: "pi has no permission rules",
    skill: createSkillFormat(".pi/skills"),
    command: createMarkdownFormat(".pi/prompts"),
    subagent: "pi has no subagents",
    mcp_server: createServersIn(".pi/mcp.json"),
    serverTimeout: { timeout: 1 },
    instructions: createInstructionsFormat("AGENTS.md"),
  },
};
