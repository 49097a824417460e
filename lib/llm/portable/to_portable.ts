import { inferToolProfile } from "../../agents/infer_tool_profile.ts";
import { getProperties, type ToolDefinition } from "../../core/tool_call.ts";
import type { JsonObject } from "../../json/json_object.ts";
import type { ScriptedCall } from "../playbook/playbook.ts";
import { bindShellTool, bindTool } from "./bind_tool.ts";
import { GENERAL_SUBAGENT } from "./listings.ts";

const PROFILE = inferToolProfile();

/** Converts a call to the tool `name` into a portable call, if that would replay unchanged on the same `tools`. */
export function toPortable(name: string, args: JsonObject, tools: readonly ToolDefinition[]): ScriptedCall | undefined {
  const available = [...PROFILE.listUnlistedTools!({ tools, messages: [] }), ...tools];
  const [kind, binding] = (["shell", "read", "write", "edit", "skill", "subagent"] as const)
    .map((kind) => [kind, kind === "shell" ? bindShellTool(available) : bindTool(kind, tools, PROFILE)] as const)
    .find(([, binding]) => binding?.tool.name === name) ?? [];
  if (!kind || !binding) return PROFILE.decodeCall!({ name, arguments: args });
  const declared = getProperties(binding.tool.parameters);
  // A portable subagent always runs in the foreground.
  const isBackground = "run_in_background" in declared && args.run_in_background !== false ||
    name === PROFILE.subagentWait?.tool;
  if (kind === "subagent" && isBackground) return undefined;
  const extra = { ...args };
  const fields: JsonObject = {};
  for (const [field, key] of Object.entries(binding.argumentNames)) {
    if (typeof args[key] !== "string" || args[key] === "" && field !== "content" && field !== "new") return undefined;
    fields[field] = args[key];
    delete extra[key];
  }
  if (Object.keys(extra).some((key) => !(key in declared))) return undefined;
  if (kind === "subagent" && GENERAL_SUBAGENT.test(fields.name as string)) delete fields.name;
  return {
    [kind]: Object.keys(binding.argumentNames).length === 1 ? Object.values(fields)[0] : fields,
    ...Object.keys(extra).length > 0 && { arguments: extra },
  };
}
