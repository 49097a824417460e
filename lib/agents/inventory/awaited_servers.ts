import type { Component } from "./component.ts";

/** The MCP servers whose start decides the verdict. A session waits until each has connected or failed. */
export function listAwaitedServers(components: readonly Component[]): Component[] {
  return components.filter((component) =>
    component.kind === "mcp_server" && !component.url && !component.defect && !component.inactiveReason &&
    !component.isAccepted
  );
}
