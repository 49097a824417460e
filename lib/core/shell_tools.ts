// Defines what `tool: bash` means in stored mocks files, cases and playbooks. These names are part of the file formats,
// so they do not depend on which agent adapters exist.
import { isJsonObject } from "../json/json_object.ts";

/** Shell tool names that are interchangeable in a matcher's `tool`. */
const AGENT_SHELL_TOOLS = ["bash", "exec_command", "run_shell_command", "shell_command", "shell", "developer__shell"];

/** The names that `tool: bash` matches, in lower case, most common first. */
export const SHELL_TOOLS: readonly string[] = [
  ...AGENT_SHELL_TOOLS,
  ...["sh", "run_command", "run_shell", "execute_command", "execute_bash", "run_terminal_cmd", "terminal"],
];

/** Whether a matcher's `name` is an alias of the shell tool `tool`. Both must be in lower case. */
export function isShellAlias(name: string, tool: string): boolean {
  return name === "bash"
    ? SHELL_TOOLS.includes(tool)
    : AGENT_SHELL_TOOLS.includes(name) && AGENT_SHELL_TOOLS.includes(tool);
}

/** Returns `input.command` if it is a string. */
export function getCommand(input: unknown): string | undefined {
  return isJsonObject(input) && typeof input.command === "string" ? input.command : undefined;
}
