// Classifies an agent's call by what it does.
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { parsePatchFiles } from "./patch_files.ts";
import type { NativeCall } from "./tool_call.ts";
import { TOOL_SIGNATURES, type ToolSignature } from "./tool_signatures.ts";

/** An agent-neutral name of a tool, other than `bash`. */
export type OperationKind = ToolSignature["kind"];

/** The agent-neutral fields of each kind, as steps name them. */
export const OPERATION_FIELDS: Record<OperationKind, readonly string[]> = {
  read: ["path"],
  write: ["path", "content"],
  edit: ["path", "old", "new"],
  skill: ["name"],
  subagent: ["name", "prompt"],
};

/** What a call does with one file, skill or subagent. */
export interface Operation {
  /** More than one if the operation is, for example, both a write and an edit. */
  kinds: OperationKind[];
  /** The texts of each agent-neutral field. A predicate holds if it holds for one of them. */
  values: Record<string, string[]>;
  /** The key in the call's input of each agent-neutral field that has one. */
  keys: Record<string, string>;
  /** For a file in a patch: the key of the patch in the input, and the index of the file's header line. */
  patch?: { key: string; lineIndex: number };
}

const PATCH_TOOL = "apply_patch";
const PATCH_KINDS = { add: ["write"], update: ["edit"], delete: ["write", "edit"], move: ["write", "edit"] } as const;

/** The agents' names for their general-purpose subagent. */
export const GENERAL_SUBAGENTS = ["general-purpose", "general", "generalist", "default"];

const SIGNATURES: readonly ({ kind: OperationKind; tool: string } & Partial<Record<string, string>>)[] = [
  ...Object.values(TOOL_SIGNATURES).flat(),
  // No step uses these.
  { kind: "edit", tool: "MultiEdit", path: "file_path" },
  { kind: "edit", tool: "notebook_edit", path: "notebook_path", new: "new_source" },
  { kind: "edit", tool: "NotebookEdit", path: "notebook_path", new: "new_source" },
];

const normalizeToolName = (tool: string): string => tool.toLowerCase().replaceAll("_", "");

const KINDS_BY_TOOL = new Map<string, readonly OperationKind[]>([
  ...SIGNATURES.flatMap(({ kind, tool }) => [kind, tool].map((name) => [normalizeToolName(name), [kind]] as const)),
  [normalizeToolName(PATCH_TOOL), ["write", "edit"]],
]);

/** The kinds of operation that the tool named `tool` performs. `readFile` is the same name as `read_file`. */
export function getToolKinds(tool: string): readonly OperationKind[] {
  return KINDS_BY_TOOL.get(normalizeToolName(tool)) ?? [];
}

/** The kind that a matcher's `tool` names, if it is an agent-neutral name. */
export function parseOperationKind(tool: string | null | undefined): OperationKind | undefined {
  const name = tool?.toLowerCase() ?? "";
  return Object.hasOwn(OPERATION_FIELDS, name) ? name as OperationKind : undefined;
}

/** The agent-neutral name of `field`, and each agent's name for it in a tool of `kind`. */
export function listFieldNames(kind: OperationKind, field: string): string[] {
  return [...new Set([...SIGNATURES.flatMap((each) => each.kind === kind && each[field] || []), field])];
}

/** The agent-neutral field of one of `kinds` that some agent calls `key`. */
export function findNeutralField(kinds: readonly OperationKind[], key: string): string | undefined {
  return kinds.flatMap((kind) =>
    OPERATION_FIELDS[kind].filter((field) => listFieldNames(kind, field).includes(key))
  )[0];
}

/** Lists the operations of a call. Only a patch has more than one. */
export function listOperations({ tool, input }: NativeCall): Operation[] {
  if (tool === null || !isJsonObject(input)) return [];
  const [kind, ...otherKinds] = getToolKinds(tool);
  if (!kind) return [];
  if (otherKinds.length > 0) return listPatchOperations(input);
  const operation: Operation = { kinds: [kind], values: {}, keys: {} };
  const { values, keys } = operation;
  for (const field of OPERATION_FIELDS[kind]) {
    const key = listFieldNames(kind, field).find((name) => typeof input[name] === "string");
    if (key) [keys[field], values[field]] = [key, [input[key] as string]];
  }
  if (kind === "subagent" && values.prompt) {
    const name = values.name?.[0];
    values.name = name && !GENERAL_SUBAGENTS.includes(name) ? [name] : GENERAL_SUBAGENTS;
  }
  // A plugin's prefix is optional, as in steps.
  if (values.name?.[0].includes(":")) values.name.push(values.name[0].replace(/^.*:/s, ""));
  if (kind === "edit" && Array.isArray(input.edits)) {
    const nested = input.edits.flatMap((edit) => listOperations({ tool, input: { path: "", ...edit } }));
    for (const field of ["old", "new"]) values[field] = nested.flatMap((edit) => edit.values[field] ?? []);
  }
  // An edit of no text creates the file.
  if (keys.path && keys.old && keys.new && input[keys.old] === "") {
    return [{ ...toWrite(operation), kinds: ["edit", "write"] }];
  }
  return values[OPERATION_FIELDS[kind][0]] ? [operation] : [];
}

/** Converts an `edit` that replaces a file's whole text to a write. */
export function toWrite({ values, keys, patch }: Operation): Operation {
  return { kinds: ["write"], values: { ...values, content: values.new }, keys: { ...keys, content: keys.new }, patch };
}

function listPatchOperations(input: JsonObject): Operation[] {
  // A patch does not show whether the text had a final newline.
  const joinLines = (lines: string[]): string[] => [lines.join("\n"), `${lines.join("\n")}\n`];
  return Object.entries(input).flatMap(([key, text]) =>
    parsePatchFiles(typeof text === "string" ? text : "").map(({ change, path, lineIndex, oldLines, newLines }) => ({
      kinds: [...PATCH_KINDS[change]],
      values: { path: [path], content: joinLines(newLines), old: joinLines(oldLines), new: joinLines(newLines) },
      keys: {},
      patch: { key, lineIndex },
    }))
  );
}

/** The agents' tools that take a path and perform no operation. */
const SEARCH_TOOLS = ["glob", "grep", "grep_search", "find", "ls", "list_directory", "view_image"];

/** The fields in which one of those has its path. */
export const SEARCH_PATH_FIELDS = ["path", "dir_path"];

/** Whether `tool` is an agent's tool that searches or lists a path. */
export function isSearchTool(tool: string | null): boolean {
  return SEARCH_TOOLS.includes(tool?.toLowerCase() ?? "");
}
