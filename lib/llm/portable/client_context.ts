import type { FileReader, ToolProfile } from "../../agents/tool_profile.ts";
import { runtime } from "../../platform/runtime.ts";

/** What the server knows about its client when it encodes a portable call. Only `run` sets the optional members. */
export interface ClientContext {
  /** Makes `path` absolute. One that starts with `~/` is left to the client. */
  resolvePath(path: string): string;
  /** The agent's `HOME`. */
  home?: string;
  readFile?: FileReader;
  /** Returns `SERVER.TOOL` for the agent's name of an MCP tool, and any other `name` unchanged. */
  normalizeToolName?(name: string): string;
  profile?: ToolProfile;
}

/** The context of an unknown client that works in `directory`, by default the current one. */
export function createClientContext(directory?: string): ClientContext {
  return { resolvePath: (path) => /^~?\//.test(path) ? path : `${directory ?? runtime.cwd()}/${path}` };
}

/** The client's tool profile. The agents' modules are slow to load, and most playbooks never need them. */
export async function loadToolProfile(context: ClientContext): Promise<ToolProfile> {
  return context.profile ??= (await import("../../agents/infer_tool_profile.ts")).inferToolProfile();
}

/** Whether one of `calls` is portable, or names a tool that is not in `tools`. */
export function needsToolProfile(
  calls: readonly { name?: string }[] | undefined,
  tools: readonly { name: string }[],
): boolean {
  return calls?.some(({ name }) => !tools.some((tool) => tool.name === name)) ?? false;
}
