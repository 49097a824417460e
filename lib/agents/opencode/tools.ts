import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import { listBulletedSubagents, type ToolProfile } from "../tool_profile.ts";

/** OpenCode's tools. */
export const tools: ToolProfile = {
  fields: {
    apply_patch: "patchText",
    bash: "command timeout workdir",
    edit: "filePath oldString newString replaceAll",
    glob: "pattern path",
    grep: "pattern path include",
    read: "filePath offset limit",
    skill: "name",
    task: "description prompt subagent_type task_id",
    todowrite: "todos",
    webfetch: "url format timeout",
    write: "filePath content",
  },
  signatures: TOOL_SIGNATURES.opencode,
  listSubagents: listBulletedSubagents,
};
