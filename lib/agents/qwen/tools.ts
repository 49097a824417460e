import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import { listBulletedSubagents, type ToolProfile } from "../tool_profile.ts";
import { QUESTION_TOOL } from "./question.ts";

/** Qwen Code's tools. */
export const tools: ToolProfile = {
  fields: {
    agent:
      "description prompt subagent_type fork_turns fork_tools fork_profile run_in_background isolation working_dir",
    edit: "file_path old_string new_string replace_all record_as_artifact",
    glob: "pattern path",
    grep_search: "pattern glob path limit",
    monitor: "command description directory",
    read_file: "file_path offset limit pages",
    run_shell_command: "command risk is_background timeout description directory",
    skill: "skill args query",
    web_fetch: "url prompt format",
    write_file: "file_path content record_as_artifact",
  },
  signatures: TOOL_SIGNATURES.qwen,
  questionTools: [QUESTION_TOOL],
  listSubagents: listBulletedSubagents,
  // It rejects a change to a file that it has not read.
  getPrerequisite(_request, { write, edit }, readFile) {
    const path = (write ?? edit)?.path;
    if (path !== undefined && readFile(path) !== undefined) return { read: path };
  },
};
