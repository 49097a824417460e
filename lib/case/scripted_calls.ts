import type { ScriptedCall } from "../llm/playbook/playbook.ts";

/** Every call in a playbook, or in a `part` of one. */
export function listScriptedCalls(part: unknown): ScriptedCall[] {
  if (typeof part !== "object" || part === null) return [];
  return Object.entries(part).flatMap(([key, value]) =>
    key === "tool_calls" && Array.isArray(value) ? value.filter(Boolean) : listScriptedCalls(value)
  );
}
