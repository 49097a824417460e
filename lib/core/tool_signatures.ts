// Defines what `tool: read`, `write`, `edit`, `skill` and `subagent` mean in stored mocks files and cases. The library
// matches calls without loading any agent's adapter, so the agents' profiles take their signatures from here.

/** The name of the tool for one kind of `PortableCall`, and the name of its argument for each field. */
export type ToolSignature =
  & { tool: string }
  & (
    | { kind: "read"; path: string }
    | { kind: "write"; path: string; content: string }
    | { kind: "edit"; path: string; old: string; new: string }
    | { kind: "skill"; name: string }
    | { kind: "subagent"; prompt: string; name: string }
  );

/** The signatures of each agent. `other` has those of applications and older agents. */
export const TOOL_SIGNATURES = {
  claudeCode: [
    { kind: "read", tool: "Read", path: "file_path" },
    { kind: "write", tool: "Write", path: "file_path", content: "content" },
    { kind: "edit", tool: "Edit", path: "file_path", old: "old_string", new: "new_string" },
    { kind: "skill", tool: "Skill", name: "skill" },
    { kind: "subagent", tool: "Agent", prompt: "prompt", name: "subagent_type" },
    { kind: "subagent", tool: "Task", prompt: "prompt", name: "subagent_type" },
  ],
  codex: [{ kind: "subagent", tool: "spawn_agent", prompt: "message", name: "agent_type" }],
  gemini: [
    { kind: "read", tool: "read_file", path: "file_path" },
    { kind: "write", tool: "write_file", path: "file_path", content: "content" },
    { kind: "edit", tool: "replace", path: "file_path", old: "old_string", new: "new_string" },
    { kind: "skill", tool: "activate_skill", name: "name" },
    { kind: "subagent", tool: "invoke_agent", prompt: "prompt", name: "agent_name" },
  ],
  opencode: [
    { kind: "read", tool: "read", path: "filePath" },
    { kind: "write", tool: "write", path: "filePath", content: "content" },
    { kind: "edit", tool: "edit", path: "filePath", old: "oldString", new: "newString" },
    { kind: "skill", tool: "skill", name: "name" },
    { kind: "subagent", tool: "task", prompt: "prompt", name: "subagent_type" },
  ],
  qwen: [
    { kind: "read", tool: "read_file", path: "file_path" },
    { kind: "write", tool: "write_file", path: "file_path", content: "content" },
    { kind: "edit", tool: "edit", path: "file_path", old: "old_string", new: "new_string" },
    { kind: "skill", tool: "skill", name: "skill" },
    { kind: "subagent", tool: "agent", prompt: "prompt", name: "subagent_type" },
  ],
  copilot: [
    { kind: "read", tool: "view", path: "path" },
    { kind: "write", tool: "create", path: "path", content: "file_text" },
    { kind: "edit", tool: "edit", path: "path", old: "old_str", new: "new_str" },
    { kind: "skill", tool: "skill", name: "skill" },
    { kind: "subagent", tool: "task", prompt: "prompt", name: "agent_type" },
  ],
  pi: [
    { kind: "read", tool: "read", path: "path" },
    { kind: "write", tool: "write", path: "path", content: "content" },
    { kind: "edit", tool: "edit", path: "path", old: "oldText", new: "newText" },
  ],
  other: [
    { kind: "read", tool: "read_file", path: "absolute_path" },
    { kind: "write", tool: "write_file", path: "absolute_path", content: "content" },
    { kind: "edit", tool: "edit_file", path: "absolute_path", old: "old_string", new: "new_string" },
  ],
} satisfies Record<string, ToolSignature[]>;
