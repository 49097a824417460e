import { TOOL_SIGNATURES } from "../../core/tool_signatures.ts";
import { shellQuote } from "../../util/shell_quote.ts";
import { listBulletedSubagents, offersTools, type ToolProfile } from "../tool_profile.ts";

/** Copilot CLI's tools. Neither `create` nor a patch that adds a file replaces one, and `create` makes no directory. */
export const tools: ToolProfile = {
  fields: {
    apply_patch: "input",
    bash: "command description shellId mode detach initial_wait",
    create: "path file_text",
    edit: "path old_str new_str",
    glob: "pattern paths",
    grep: "pattern paths output_mode glob type",
    skill: "skill",
    task: "description prompt agent_type name model reasoning_effort context_tier mode",
    view: "path view_range forceReadLargeFiles",
  },
  signatures: TOOL_SIGNATURES.copilot,
  commandTools: ["powershell"],
  shellDefaults: { initial_wait: 86_400 },
  listSubagents: listBulletedSubagents,
  adaptCall(request, { write }, readFile) {
    const old = write && (offersTools(request, "create") || offersTools(request, "apply_patch")) &&
      readFile(write.path);
    if (old) return { edit: { path: write.path, old, new: write.content } };
  },
  getPrerequisite(request, { write }, readFile) {
    const directory = write && offersTools(request, "create") && /^(.+)\//.exec(write.path)?.[1];
    if (directory && readFile(directory) === undefined) return { shell: `mkdir -p -- ${shellQuote(directory)}` };
  },
};
