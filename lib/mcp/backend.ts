import type { TimerGroup } from "../http/timer_group.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { toSortedJson } from "../json/to_json.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { quote, truncate } from "../util/text.ts";
import { type ContentBlock, getContentBlocks, type StubAction } from "../mocks/engine/stub.ts";
import { tryParseJson } from "../json/parse_json.ts";
import { encodeBigIntegers } from "./big_integers.ts";
import type { Icon, Progress } from "./fake/fake.ts";

/** A tool, as MCP lists it. */
export interface ListedTool extends JsonObject {
  name: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
}

/** The lists that a server can change. `resources` includes the templates. */
export const LIST_KINDS = ["tools", "resources", "prompts"] as const;

/** One of `LIST_KINDS`. */
export type ListKind = typeof LIST_KINDS[number];

/** Called after the list `kind` has changed. */
export type ListChangeListener = (kind: ListKind) => void;

/** A server's lists, in MCP's format. A list is absent if the server lacks that capability. */
export interface ServerCatalog {
  instructions?: string;
  icons?: Icon[];
  /** The lists whose capability has `listChanged`. */
  changingLists?: ListKind[];
  tools?: ListedTool[];
  /** The tools that accept calls although `tools` omits them. */
  hiddenTools?: ListedTool[];
  resources?: JsonObject[];
  resourceTemplates?: JsonObject[];
  prompts?: JsonObject[];
}

/** A tool's result, in MCP's format. */
export interface McpToolResult extends JsonObject {
  content: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: JsonObject;
}

/** The parts of a request other than its arguments. */
export interface RequestContext {
  /** Aborts when the client cancels the request. */
  signal?: AbortSignal;
  /** Set if the client requested progress notifications. */
  onProgress?(progress: Progress): void;
  /** The request's `_meta`, without `progressToken`. */
  meta?: JsonObject;
}

/** The result of `resources/read`. */
export interface McpReadResult extends JsonObject {
  contents: JsonObject[];
  _meta?: JsonObject;
}

/** The result of `prompts/get`. */
export interface McpPromptResult extends JsonObject {
  messages: JsonObject[];
  description?: string;
  _meta?: JsonObject;
}

/** A fake or real MCP server, independent of the transport. */
export interface Backend {
  /** The current lists. A change replaces the object. */
  readonly catalog: ServerCatalog;
  /** Absent if the server sends no notifications, so that each request needs only one response. */
  listeners?: Set<ListChangeListener>;
  call(tool: string, args: JsonObject, context?: RequestContext): Promise<McpToolResult>;
  read(uri: string, context?: RequestContext): Promise<McpReadResult>;
  prompt(name: string, args: Record<string, string>, context?: RequestContext): Promise<McpPromptResult>;
}

/** An invalid request, or one for which a fake has no result. */
export class McpRequestError extends Error {
  /** `unknown`: no such name. `rejected`: invalid arguments. `unanswered`: the fake has no valid result. */
  constructor(message: string, readonly kind: "unknown" | "rejected" | "unanswered") {
    super(message);
  }
}

/** Throws for a tool, resource or prompt `name` that is not in `names`. */
export function throwUnknownName(kind: string, name: string, names: readonly string[]): never {
  const advice = names.length > 0 ? truncate(formatSuggestion(name, names), 500) : "it has none";
  throw new McpRequestError(`the server has no ${kind} ${quote(name)}: ${advice}`, "unknown");
}

const toolIndexes = new WeakMap<ServerCatalog, Map<string, ListedTool>>();

/** The listed or hidden tool `name`. Throws if `catalog` has none. */
export function getTool(catalog: ServerCatalog, name: string): ListedTool {
  let index = toolIndexes.get(catalog);
  if (!index) {
    const { tools = [], hiddenTools = [] } = catalog;
    toolIndexes.set(catalog, index = new Map([...tools, ...hiddenTools].map((tool) => [tool.name, tool])));
  }
  return index.get(name) ?? throwUnknownName("tool", name, [...index.keys()]);
}

/** Serializes `args` so that equal JSON values give equal strings. */
export function toCanonicalJson(args: JsonObject): string {
  return toSortedJson(JSON.parse(JSON.stringify(encodeBigIntegers(args))));
}

/**
 * Converts `stub` to a tool result after its delay. With an `outputSchema`, JSON text also becomes structured content.
 */
export async function createStubResult(
  stub: StubAction,
  { outputSchema }: ListedTool,
  timers: TimerGroup,
  signal?: AbortSignal,
): Promise<McpToolResult> {
  if (stub.delayMs) {
    await timers.sleep(stub.delayMs, signal);
    signal?.throwIfAborted();
  }
  const isError = stub.exitCode !== 0;
  const json = stub.json ?? (outputSchema && !isError ? tryParseJson(stub.output) : undefined);
  return {
    content: getContentBlocks(stub),
    ...isJsonObject(json) && { structuredContent: json },
    ...isError && { isError },
  };
}
