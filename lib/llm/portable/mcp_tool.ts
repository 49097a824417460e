import type { ToolRequest } from "../../agents/tool_profile.ts";
import { matchesMcpName, splitMcpName, stripServerPrefix } from "../../core/mcp_names.ts";
import type { ToolDefinition } from "../../core/tool_call.ts";
import { findNearest, formatSuggestion } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import { PlaybookMiss, ToolNotOffered } from "../conversation/reply.ts";
import type { ClientContext } from "./client_context.ts";

/** A tool's name, prefixed with its namespace if that names an MCP server. */
export function getFullToolName({ name, namespace }: Pick<ToolDefinition, "name" | "namespace">): string {
  return namespace?.startsWith("mcp__") ? `${namespace.replace(/__$/, "")}__${name}` : name;
}

/** Finds the tool in `request` for `mcpName`, which is `SERVER.TOOL`. Throws a `PlaybookMiss`. */
export function findMcpTool(
  mcpName: string,
  request: ToolRequest,
  { normalizeToolName, profile }: ClientContext,
): ToolDefinition {
  const [server, tool] = splitMcpName(mcpName)!;
  const names = request.tools.map(getFullToolName);
  const index = [
    (name: string) => (normalizeToolName?.(name) ?? name) === mcpName,
    (name: string) => matchesMcpName(name, mcpName),
    // An application may offer a server's tools without a prefix.
    (name: string) => name === tool && !normalizeToolName,
  ].map((matches) => names.findIndex(matches)).find((index) => index >= 0);
  if (index !== undefined) return request.tools[index];
  // Such a tool must not satisfy a step that expects it to be absent.
  const indirect = profile?.describeIndirectMcpServer?.(request, server);
  if (indirect) throw new PlaybookMiss(indirect, "indirect_mcp_server");
  const serverTools = names.flatMap((name) => {
    const [owner, ownName] = splitMcpName(normalizeToolName?.(name) ?? "") ?? [];
    return owner === server ? ownName! : stripServerPrefix(name, server) ?? [];
  });
  if (serverTools.length === 0) {
    const unlisted = profile?.findUnlistedMcpTool?.(request, server, tool);
    if (unlisted) return unlisted;
    throw new ToolNotOffered(`the agent offers no tool of an MCP server named ${server}`);
  }
  const hint = (findNearest(tool, serverTools) ? "" : "a deny rule may hide it, or else ") +
    truncate(formatSuggestion(tool, serverTools), 300);
  throw new ToolNotOffered(`the agent offers no tool ${quote(tool)} of the MCP server ${server}: ${hint}`);
}
