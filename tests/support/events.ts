/** A hook event for a shell command. */
export const bashEvent = (command, rest = {}) =>
  JSON.stringify({ cwd: "/project", tool_name: "Bash", tool_input: { command, ...rest } });

/** A spy log's line for a shell command. */
export const spyLine = (command, action = "allow", rule = null) =>
  `{"harness":"claude-code","event":${bashEvent(command)},"action":"${action}","rule":${rule}}\n`;
