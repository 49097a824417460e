import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import { getProperties } from "../../core/tool_call.ts";
import type { ToolProfile } from "../tool_profile.ts";

/** Gemini CLI's tools. */
export const tools: ToolProfile = {
  fields: {
    activate_skill: "name",
    glob: "pattern dir_path",
    google_web_search: "query",
    grep_search: "pattern dir_path include_pattern exclude_pattern",
    invoke_agent: "agent_name prompt wait_for_previous",
    list_directory: "dir_path ignore",
    read_file: "file_path start_line end_line",
    replace: "file_path instruction old_string new_string allow_multiple",
    run_shell_command: "command description dir_path is_background delay_ms",
    web_fetch: "prompt",
    write_file: "file_path content",
    write_todos: "todos",
  },
  signatures: TOOL_SIGNATURES.gemini,
  listSubagents: (text) => Array.from(text.matchAll(/<subagent>\s*<name>([^<]*)<\/name>/g), ([, name]) => name),
  createAnswerCall({ tools }, answer) {
    const tool = tools.find(({ name }) => name === "complete_task");
    if (!tool) return undefined;
    const [[key = "result", schema] = []] = Object.entries(getProperties(tool.parameters));
    const [innerKey] = Object.keys(getProperties(schema));
    return { name: tool.name, arguments: { [key]: innerKey ? { [innerKey]: answer } : answer } };
  },
};
