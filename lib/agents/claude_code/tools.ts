import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import { listBulletedSubagents, parseBulletList, type ToolProfile, type ToolRequest } from "../tool_profile.ts";
import { QUESTION_TOOL } from "./question.ts";

/** Claude Code's tools. */
export const tools: ToolProfile = {
  fields: {
    Agent: "description prompt subagent_type model effort run_in_background isolation",
    Bash: "command timeout description run_in_background dangerouslyDisableSandbox",
    Edit: "file_path old_string new_string replace_all",
    Glob: "pattern path",
    Grep: "pattern path glob output_mode",
    NotebookEdit: "notebook_path cell_id new_source cell_type edit_mode",
    Read: "file_path offset limit pages allow_large",
    Skill: "skill args",
    ToolSearch: "query max_results",
    WebFetch: "url prompt",
    WebSearch: "query allowed_domains blocked_domains",
    Write: "file_path content",
  },
  signatures: TOOL_SIGNATURES.claudeCode,
  questionTools: [QUESTION_TOOL],
  commandTools: ["Monitor", "PowerShell"],
  // It removes a leading `cd` into its working directory.
  isNormalizedCommand: (requested, executed) => requested.endsWith(`&& ${executed}`),

  getUnlistedToolText: getDeferredToolText,
  listUnlistedTools: (request) =>
    getDeferredToolText(request).flatMap((text) => [
      .../^The following deferred tools .*\n((?:[\w.-]+\n)+)/m.exec(`${text}\n`)?.[1].trim().split("\n") ?? [],
      ...text.match(/^mcp__[\w-]+$/gm) ?? [],
    ]).map((name) => ({ name })),
  // If the front matter is never closed, its first line becomes the description.
  listSkills: (text) =>
    parseBulletList(text, "skills are available for use with the Skill tool:").filter(({ description }) =>
      description !== "---"
    ),
  listSubagents: listBulletedSubagents,
};

/** A message names the tools that ToolSearch has not loaded yet. The agent accepts a direct call to one. */
function getDeferredToolText({ messages }: ToolRequest): string[] {
  return messages.flatMap(({ role, text }) => role !== "tool" && text.includes("deferred tools") ? text : []);
}
