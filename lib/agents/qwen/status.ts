import type { Component } from "../inventory/component.ts";

/** The ACP extension method that lists each kind of component. */
const STATUS_METHODS: Partial<Record<Component["kind"], string>> = {
  hook: "qwen/status/workspace/hooks",
  rule: "qwen/permissions/getSettings",
  skill: "qwen/status/session/resources",
  mcp_server: "qwen/status/session/resources",
  command: "qwen/status/session/supported_commands",
};

/** The methods whose results `inventory.ts` needs for `components`. */
export function listStatusMethods(components: readonly Component[]): string[] {
  return [...new Set(components.flatMap(({ kind }) => STATUS_METHODS[kind] ?? []))];
}
