// Finds the offered tool for a kind of portable call, and builds its arguments.
import type { ToolProfile, ToolSignature } from "../../agents/tool_profile.ts";
import { SHELL_TOOLS } from "../../core/shell_tools.ts";
import { getProperties, type ToolDefinition } from "../../core/tool_call.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { PlaybookMiss } from "../conversation/reply.ts";

/** An offered tool, and the name of its argument for each field of a portable call. */
export interface ToolBinding {
  tool: ToolDefinition;
  argumentNames: Record<string, string>;
}

/** Finds the shell among `tools`. */
export function bindShellTool(tools: readonly ToolDefinition[]): ToolBinding | undefined {
  const toolsByName = new Map(tools.map((tool) => [tool.name.toLowerCase(), tool]));
  const tool = SHELL_TOOLS.map((name) => toolsByName.get(name)).find(Boolean);
  if (!tool) return undefined;
  const names = Object.keys(getProperties(tool.parameters));
  const fallback = names.length === 1 ? names[0] : tool.name === "exec_command" ? "cmd" : "command";
  return {
    tool,
    argumentNames: {
      command: ["command", "cmd", "commands", "script"].find((name) => names.includes(name)) ?? fallback,
    },
  };
}

/** Finds the tool for `kind`. Its name and each argument's name may come from different signatures of `profile`. */
export function bindTool(
  kind: ToolSignature["kind"],
  tools: readonly ToolDefinition[],
  profile: ToolProfile,
): ToolBinding | undefined {
  const signatures: Record<string, string>[] = profile.signatures?.filter((signature) => signature.kind === kind) ?? [];
  for (const tool of tools) {
    const signature = signatures.find((signature) => signature.tool.toLowerCase() === tool.name.toLowerCase());
    if (!signature) continue;
    const { kind: _kind, tool: _tool, ...fields } = signature;
    const entries = Object.keys(fields).map((field) => [
      field,
      [signature, ...signatures].map((signature) => signature[field]).find((name) =>
        name in getProperties(tool.parameters)
      ),
    ]);
    if (entries.every(([, name]) => name)) return { tool, argumentNames: Object.fromEntries(entries) };
  }
}

/** The schema of the argument `name` of `tool`. */
export function getArgumentSchema(tool: ToolDefinition, name: string): JsonObject {
  const schema = getProperties(tool.parameters)[name];
  return isJsonObject(schema) ? schema : {};
}

/** Whether the argument `name` of `tool` may have the JSON type `type`. */
export function acceptsType(tool: ToolDefinition, name: string, type: string): boolean {
  return String(getArgumentSchema(tool, name).type).toLowerCase().includes(type);
}

/** Adds to `args` those of `extra` that `tool` declares, and defaults for what it requires. `kind` is for messages. */
export function completeArguments(tool: ToolDefinition, kind: string, args: JsonObject, extra: JsonObject): JsonObject {
  const result = { ...args };
  for (const name in extra) {
    if (!(name in args) && Object.hasOwn(getProperties(tool.parameters), name)) result[name] = extra[name];
  }
  const required = isJsonObject(tool.parameters) && tool.parameters.required;
  for (const name of Array.isArray(required) ? required : []) {
    if (typeof name !== "string" || Object.hasOwn(result, name)) continue;
    if (acceptsType(tool, name, "null")) result[name] = null;
    else if (acceptsType(tool, name, "boolean")) result[name] = false;
    else if (/^(description|explanation|justification|instruction)$/.test(name)) {
      result[name] = `Run the scripted ${kind === "shell" ? "command" : kind}`;
    } else {
      throw new PlaybookMiss(
        `the ${kind} tool ${tool.name} requires "${name}": add it under arguments, beside ${kind}`,
        "missing_argument",
      );
    }
  }
  return result;
}
