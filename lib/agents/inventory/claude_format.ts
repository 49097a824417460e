// The parts of Claude Code's format that other agents read too.
import type { Declaration } from "./component.ts";
import { readComponentFile } from "./markdown_files.ts";

/** All of Claude Code's hook events. */
export const CLAUDE_HOOK_EVENTS = [
  ...["PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "PermissionRequest", "PermissionDenied"],
  ...["UserPromptSubmit", "UserPromptExpansion", "SessionStart", "SessionEnd", "Stop", "StopFailure", "Interrupt"],
  ...["SubagentStart", "SubagentStop", "PreCompact", "PostCompact", "PreModelSwitch", "PostModelSwitch", "Setup"],
  ...["Notification", "TeammateIdle", "TaskCreated", "TaskCompleted", "Elicitation", "ElicitationResult"],
  ...["ConfigChange", "WorktreeCreate", "WorktreeRemove", "InstructionsLoaded", "CwdChanged", "FileChanged"],
  ...["DirectoryAdded", "MessageDisplay", "PreSkillShellCommand"],
];

/** The settings files in a workspace. */
export const CLAUDE_SETTINGS_FILES = [".claude/settings.local.json", ".claude/settings.json"];

/** Marks a file beside the subagents as inactive if nothing in it declares one, as with a README. */
export function markDocumentation(subagent: Declaration): Declaration {
  const { frontMatter, warning } = readComponentFile(subagent);
  const isSubagent = warning || subagent.path.endsWith(".agent.md") ||
    ["name", "description"].some((key) => frontMatter.getValue([key]) !== undefined);
  return isSubagent ? subagent : { ...subagent, inactiveReason: "no front matter declares a subagent in it" };
}

/** Marks an instruction file or a skill as inactive if its front matter restricts it to some `paths`. */
export function markPathScoped(declaration: Declaration): Declaration {
  return readComponentFile(declaration).frontMatter.getValue(["paths"])
    ? { ...declaration, inactiveReason: "it loads when the agent works on a file in its paths" }
    : declaration;
}
