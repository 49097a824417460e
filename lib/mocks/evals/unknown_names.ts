import { splitMcpName, stripServerPrefix } from "../../core/mcp_names.ts";
import {
  findNeutralField,
  getToolKinds,
  listFieldNames,
  OPERATION_FIELDS,
  type OperationKind,
} from "../../core/operations.ts";
import { findNearest, formatSuggestion } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import type { MockMatch, NamedMocks } from "../engine/declarations.ts";
import { MatchTarget } from "../engine/matcher.ts";
import { findIntendedName, normalizeName } from "../engine/name_matching.ts";
import type { CallEval } from "./score_eval.ts";

/** Tools by name, with their fields if we know them. */
export type ToolCatalog = ReadonlyMap<string, readonly string[] | undefined>;

/** What the names in mocks and evals are checked against. */
export interface NameScope {
  /** The current agent's tools. */
  agentCatalog: ToolCatalog;
  /** Other agents' tools, which a mock may target. */
  otherCatalog: ToolCatalog;
  /** Whether the declaration at `index` can only target `agentCatalog`. If not, only a likely misspelling is an issue. */
  isBound(index: number): boolean;
  /** MCP servers that `agentCatalog` may omit, for messages. */
  servers?: readonly string[];
}

/** Merges catalogs, taking the union of each tool's fields. */
export function mergeCatalogs(
  catalogs: readonly Iterable<readonly [string, readonly string[] | undefined]>[],
): ToolCatalog {
  const merged = new Map<string, readonly string[] | undefined>();
  for (const [tool, fields] of catalogs.flatMap((each) => [...each])) {
    merged.set(tool, fields ? [...new Set([...merged.get(tool) ?? [], ...fields])] : merged.get(tool));
  }
  return merged;
}

/** The fields of each tool that a matcher's `tool` names, or of every tool if it has none. */
export function findTools(catalog: ToolCatalog, name?: string | null): (readonly string[] | undefined)[] {
  return [...catalog].filter(([tool]) => name == null || new MatchTarget({ tool, input: null }).isTool(name))
    .map(([, fields]) => fields);
}

/** Finds the tools and fields that declarations and evals name, and that no tool has. */
export function findUnknownNames(
  { decls, names }: NamedMocks,
  assertions: readonly CallEval[],
  scope: NameScope,
): string[] {
  return decls.flatMap((decl, i) => {
    const wheres = assertions.flatMap((assertion) =>
      "mock" in assertion && assertion.mock === names[i] ? assertion.where ?? [] : []
    );
    const fields = [
      ["input", decl.match.input],
      ["rewrite", decl.rewrite],
      ...wheres.map((where) => ["where", where] as const),
    ] as const;
    const usedFields = fields.flatMap(([section, map]) => Object.keys(map ?? {}).map((field) => ({ section, field })));
    const issues = decl.match.program === undefined
      ? [
        ...findCallIssues(decl.match.tool, usedFields, scope, scope.isBound(i)),
        ...checkNeutralFields(decl.match, scope.agentCatalog),
      ]
      : usedFields.filter(({ field }) => field !== "args" && field !== "stdin").map(({ field }) =>
        `where: a program has args and stdin, and no field ${quote(field)}`
      );
    return issues.map((issue) => `mock ${quote(names[i])}: ${issue}`);
  });
}

/** Finds a `path` or `name` in `match` for which no matching tool in `catalog` has a field that we know. */
function checkNeutralFields(match: MockMatch, catalog: ToolCatalog): string[] {
  const { tool } = match;
  const kinds = getToolKinds(tool ?? "");
  const tools = [...catalog].filter(([name]) =>
    kinds.length > 0 && new MatchTarget({ tool: name, input: null }).isTool(tool!)
  );
  return (["path", "name"] as const).flatMap((field) => {
    const isObservable = tools.length === 0 ||
      tools.some(([name, keys]) =>
        !keys || getToolKinds(name).length > 1 || keys.some((key) => findNeutralField(kinds, key) === field)
      );
    return match[field] == null || isObservable
      ? []
      : `cannot tell which field of ${tools[0][0]} is its ${field}: use input`;
  });
}

function findCallIssues(
  tool: string | undefined,
  usedFields: { section: string; field: string }[],
  { agentCatalog, otherCatalog, servers = [] }: NameScope,
  isBound: boolean,
): string[] {
  const [agentTools, otherTools] = [findTools(agentCatalog, tool), findTools(otherCatalog, tool)];
  if (tool != null && agentTools.length + otherTools.length === 0) {
    const offered = [...agentCatalog.keys()];
    if (offered.some((name) => normalizeName(name) === normalizeName(tool))) return [];
    const suggestion = offered.find((name) => splitMcpName(name)?.[1] === tool) ?? findNearest(tool, offered) ??
      findNearest(tool, [...otherCatalog.keys()]);
    if (suggestion) return [`there is no tool ${quote(tool)}: did you mean ${quote(suggestion)}?`];
    const [server] = splitMcpName(tool) ?? [];
    if (
      isBound && server && !offered.some((name) => name.startsWith(`${server}.`) || stripServerPrefix(name, server))
    ) {
      const nearest = findNearest(server, servers);
      const hint = nearest
        ? `did you mean ${quote(nearest)}?`
        : "add it under mcp, or check that the workspace's server starts";
      return [`there is no tool ${quote(tool)}, and no MCP server ${quote(server)}: ${hint}`];
    }
    return isBound ? [`there is no tool ${quote(tool)}: ${formatSuggestion(tool, offered)}`] : [];
  }
  const [fields, otherFields] = [agentTools, otherTools].map((
    tools,
  ) => [...new Set(tools.flatMap((each) => each ?? []))]);
  const hasAllFields = isBound && agentTools.length > 0 && !agentTools.includes(undefined);
  const kinds = tool == null ? Object.keys(OPERATION_FIELDS) as OperationKind[] : getToolKinds(tool);
  const neutralFields = kinds.flatMap((kind) => OPERATION_FIELDS[kind].flatMap((field) => listFieldNames(kind, field)));
  const validFields = new Set([...fields, ...otherFields, ...neutralFields]);
  return usedFields.filter(({ field }) => !validFields.has(field)).flatMap(
    ({ section, field }) => {
      const suggestion = findIntendedName(field, fields) ?? findNearest(field, [...validFields]);
      const subject = tool == null ? "no tool has a" : `${tool} has no`;
      if (suggestion) return `${section}: ${subject} field ${quote(field)}: did you mean ${quote(suggestion)}?`;
      return hasAllFields
        ? `${section}: ${subject} field ${quote(field)}: ${truncate(formatSuggestion(field, fields), 300)}`
        : [];
    },
  );
}
