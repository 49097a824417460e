import { matchesMcpName, splitMcpName, stripServerPrefix } from "../core/mcp_names.ts";
import type { NativeCall, ToolDefinition } from "../core/tool_call.ts";
import type { ListedTool } from "../mcp/backend.ts";
import { MatchTarget } from "../mocks/engine/matcher.ts";

/** Translates between an agent's names for the MCP tools of one run and `SERVER.TOOL`. */
export class McpToolNames {
  readonly #hostedTools = new Map<string, readonly ListedTool[]>();
  /** Longest first, since one name may be a prefix of another. */
  readonly #servers: string[];
  readonly #nativeNames = new Map<string, string>();

  /** `referencedTools` are those that the case names. With `allowsUnprefixed`, the agent may omit the server's name. */
  constructor(
    hostedServers: readonly string[] = [],
    readonly referencedTools: readonly string[] = [],
    readonly allowsUnprefixed = false,
  ) {
    const servers = new Set([...hostedServers, ...referencedTools.flatMap((name) => splitMcpName(name)?.[0] ?? [])]);
    this.#servers = [...servers].sort((a, b) => b.length - a.length);
  }

  /** Registers the `tools` of a `server` under the case's `mcp`. */
  addHostedServer(server: string, tools: readonly ListedTool[]): void {
    this.#hostedTools.set(server, tools);
  }

  listHostedTools(): ToolDefinition[] {
    return [...this.#hostedTools].flatMap(([server, tools]) =>
      tools.map(({ name, inputSchema }) => ({ name: `${server}.${name}`, parameters: inputSchema }))
    );
  }

  /** Whether the normalized name `tool` belongs to a server that the run hosts. */
  isHosted(tool: string | null): boolean {
    return this.#hostedTools.has(splitMcpName(tool ?? "")?.[0] ?? "");
  }

  /** Returns `SERVER.TOOL` if `nativeName` is the agent's name of an MCP tool, and otherwise `nativeName`. */
  readonly normalize = (nativeName: string): string => {
    const name = this.#find(nativeName);
    if (name !== nativeName) this.#nativeNames.set(name, nativeName);
    return name;
  };

  /** A target that lets matchers search both the normalized name `tool` and the agent's name. */
  createTarget({ tool, input }: NativeCall): MatchTarget {
    return new MatchTarget({ tool, input, native: this.#nativeNames.get(tool!) });
  }

  #find(nativeName: string): string {
    let fallback: string | undefined;
    for (const server of this.#servers) {
      const tool = stripServerPrefix(nativeName, server);
      if (tool === undefined) continue;
      const names = this.#hostedTools.get(server)?.map(({ name }) => `${server}.${name}`) ?? this.referencedTools;
      const matches = new Set(names.filter((name) => matchesMcpName(nativeName, name)));
      if (matches.has(`${server}.${tool}`)) return `${server}.${tool}`;
      if (matches.size === 1) return [...matches][0];
      // Without this prefix it may be a built-in tool, such as web_fetch when a server is named web.
      if (nativeName.startsWith("mcp_")) fallback ??= `${server}.${tool}`;
    }
    const owners = this.allowsUnprefixed
      ? [...this.#hostedTools].filter(([, tools]) => tools.some(({ name }) => name === nativeName))
      : [];
    return owners.length === 1 ? `${owners[0][0]}.${nativeName}` : fallback ?? nativeName;
  }
}
