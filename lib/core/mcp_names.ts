// `SERVER.TOOL` is the agent-neutral name of an MCP tool. Each agent has its own native format.
import { escapeRegex } from "../util/text.ts";

/** Splits `SERVER.TOOL` at the first dot. Only the tool's name may contain dots. */
export function splitMcpName(name: string): [server: string, tool: string] | undefined {
  const parts = name.includes(".") && /^([\w-]+)\.(\S+)$/.exec(name);
  return parts ? [parts[1], parts[2]] : undefined;
}

const prefixPatterns = new Map<string, RegExp>();

/** Removes the prefix for `server`, and any plugin name in it, from `native`. Undefined if it has no such prefix. */
export function stripServerPrefix(native: string, server: string): string | undefined {
  if (!prefixPatterns.has(server)) {
    const name = escapeRegex(server).replace(/[_-]/g, "[_-]");
    prefixPatterns.set(
      server,
      new RegExp(`^(?:mcp__(?:plugin_[\\w-]+?_)?${name}__|mcp_${name}_|${name}[_-])(.+)$`, "i"),
    );
  }
  return prefixPatterns.get(server)!.exec(native)?.[1];
}

/**
 * Whether `native` is an agent's name for `tool` of `server`. Agents replace punctuation, truncate a name to 63 or 64
 * characters at its end or middle, and may append a hash after either change.
 */
function matchesServerTool(native: string, server: string, tool: string): boolean {
  const nativeTool = stripServerPrefix(native, server);
  if (nativeTool === undefined) return false;
  const normalize = (name: string): string => name.replace(/\W/g, "_");
  const unhashed = nativeTool.replace(/_([\da-z]{7}|[\da-f]{8}|[\da-f]{12})$/, "");
  if (normalize(nativeTool) === normalize(tool) || /[^\w-]/.test(tool) && normalize(unhashed) === normalize(tool)) {
    return true;
  }
  const [head, tail = ""] = unhashed.split("...").map(normalize);
  return native.length >= 63 && tool.length > nativeTool.length && normalize(tool).startsWith(head) &&
    normalize(tool).endsWith(tail);
}

/** `matchesServerTool` for a `name` in the format `SERVER.TOOL`. */
export function matchesMcpName(native: string, name: string): boolean {
  const parts = splitMcpName(name);
  return parts !== undefined && matchesServerTool(native, ...parts);
}
