import { splitMcpName } from "../core/mcp_names.ts";
import { listOperations } from "../core/operations.ts";
import type { PortableCall } from "../core/portable_call.ts";
import { getCommand, isShellAlias } from "../core/shell_tools.ts";
import type { NativeCall, ToolCall, ToolDefinition } from "../core/tool_call.ts";
import type { ToolSignature } from "../core/tool_signatures.ts";
import type { JsonObject } from "../json/json_object.ts";
import type { QuestionTool } from "./question_tool.ts";

export type { ToolSignature };

/** The parts of a request to the model that describe tools. */
export interface ToolRequest {
  tools: readonly ToolDefinition[];
  messages: readonly { role: string; text: string }[];
}

/** A call as the model makes it. */
export interface ModelCall {
  name: string;
  namespace?: string;
  arguments: JsonObject;
}

/** A skill that a request lists. `path` is its SKILL.md, which an agent with no tool for skills reads. */
export interface ListedSkill {
  name: string;
  path?: string;
}

/** Returns the text of a file in the workspace, "" for a directory, and `undefined` if nothing is at `path`. */
export type FileReader = (path: string) => string | undefined;

/**
 * An agent's tools. A server that does not know its client combines all agents' profiles, so each method that it uses must
 * return nothing for another agent's request.
 */
export interface ToolProfile {
  /** The space-separated input fields of each built-in tool, as the hook sees it. A session may offer more or fewer. */
  fields?: Record<string, string>;
  /** The same for each tool whose hook event omits fields that the model can send. */
  modelFields?: Record<string, string>;
  signatures?: readonly ToolSignature[];
  /** An agent has at most one. */
  questionTools?: readonly QuestionTool[];
  /** Its file tools take a relative path, although their descriptions mention absolute ones. */
  acceptsRelativePaths?: boolean;
  /** Tools outside `fields` whose `command` is a shell command. */
  commandTools?: readonly string[];
  /** Converts a call of the model's to the form that the hook receives. */
  toHookCall?(tool: string, input: JsonObject): { tool: string; input: JsonObject };
  /** Whether the agent would turn the `requested` shell command into `executed` by itself. */
  isNormalizedCommand?(requested: string, executed: string): boolean;
  /** For each tool that triggers no hook, returns the shell commands that an input may contain. */
  unhookedTools?: Record<string, (input: JsonObject) => string[]>;

  /** The tools that the agent accepts although `request.tools` omits them. */
  listUnlistedTools?(request: ToolRequest): ToolDefinition[];
  /** The text in `request` that may name further tools which the agent accepts. */
  getUnlistedToolText?(request: ToolRequest): string[];
  /** The definition of an MCP tool that the agent accepts although `request` does not name it. */
  findUnlistedMcpTool?(request: ToolRequest, server: string, tool: string): ToolDefinition | undefined;
  /** The MCP servers that the prompt `text` names without listing their tools. */
  listHiddenServers?(text: string): string[];
  /** Why a step cannot call the tools of `server`, if `request` shows that the agent has them behind another tool. */
  describeIndirectMcpServer?(request: ToolRequest, server: string): string | undefined;
  /** The skills that the prompt `text` lists in the agent's own format. */
  listSkills?(text: string): ListedSkill[];
  /** The same for the names of subagents. */
  listSubagents?(text: string): string[];
  /** Encodes a `call` that `signatures` cannot express. */
  encodeCall?(request: ToolRequest, call: PortableCall): ModelCall | undefined;
  /** The inverse of `encodeCall`, for a recording. */
  decodeCall?(call: ModelCall): PortableCall | undefined;
  /** An equivalent call, if the agent would reject `call` given the workspace's files. Used only under `run`. */
  adaptCall?(request: ToolRequest, call: PortableCall, readFile: FileReader): PortableCall | undefined;
  /** The call that the agent requires before it accepts `call`. Used only under `run`. */
  getPrerequisite?(request: ToolRequest, call: PortableCall, readFile: FileReader): PortableCall | undefined;
  /** For a `tool` that starts a subagent and returns at once: creates the call that waits, from that tool's results. */
  subagentWait?: { tool: string; createCall(results: string[]): ModelCall | undefined };
  /** The shell tool's arguments with which the model allows a command to outlast its call. */
  backgroundArguments?: readonly string[];
  /** The arguments that make the shell tool wait for the command's end. Used only under `run`. */
  shellDefaults?: JsonObject;
  /** For a shell tool that cannot wait that long: the `tool` that polls. Used only under `run`. */
  commandWait?: {
    tool: string;
    /** Returns `undefined` unless `result` is that of a command which is still running. */
    createArguments(result: string): JsonObject | undefined;
    /** The result that a call would have had if it had waited, from its own result and those of its polls. */
    joinResults(results: string[]): string;
  };
  /** The call with which a subagent must return its `answer`. */
  createAnswerCall?(request: ToolRequest, answer: string): ModelCall | undefined;
}

/** Classifies a `native` call. A patch may change several files, so it has the kind `tool`: see `listOperations`. */
export function toToolCall(native: NativeCall, { signatures }: ToolProfile): ToolCall {
  const name = native.tool ?? "?";
  const command = getCommand(native.input);
  if (command !== undefined && isShellAlias("bash", name.toLowerCase())) return { kind: "shell", command, native };
  const [operation] = signatures ? listOperations(native) : [];
  if (operation && !operation.patch) {
    const { kinds: [kind], values } = operation;
    return kind === "skill" || kind === "subagent"
      ? { kind, name: values.name[0], native }
      : { kind, path: values.path[0], native };
  }
  return { kind: splitMcpName(name) ? "mcp" : "tool", name, native };
}

/** Whether `request` offers a tool with each of `names`. */
export function offersTools({ tools }: ToolRequest, ...names: string[]): boolean {
  return names.every((name) => tools.some((tool) => tool.name === name));
}

/** Parses the lines `- NAME: DESCRIPTION` in the paragraph after each match of the regex source `heading` in `text`. */
export function parseBulletList(text: string, heading: string): { name: string; description: string }[] {
  return [...text.matchAll(new RegExp(String.raw`${heading}\n+([^]*?)(?=\n\n|\n###|$)`, "g"))]
    .flatMap(([, lines]) => [...lines.matchAll(/^- \**([\w:.@/-]+?)\**(?:: (.*)|:?$)/gm)])
    .map(([, name, description = ""]) => ({ name, description }));
}

/** The skills that the prompt `text` lists, in the Agent Skills standard's XML or in the agent's format. */
export function listSkills(text: string, profile: ToolProfile): ListedSkill[] {
  return [
    ...Array.from(text.matchAll(/<skill>\s*<name>\s*([^<]*?)\s*<\/name>/g), ([, name]) => ({ name })),
    ...profile.listSkills?.(text) ?? [],
  ];
}

/** `ToolProfile.listHiddenServers` for a list of namespaces, each on a line `- mcp__SERVER`. */
export function listBulletedServers(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(/^- mcp__(\w+)/gm), ([, name]) => name))];
}

/** `ToolProfile.listSubagents` for the list format that several agents share. */
export function listBulletedSubagents(text: string): string[] {
  return parseBulletList(text, String.raw`Available (?:agent types|subagents)[^\n]*`).map(({ name }) => name);
}

/** Lists the built-in tools of `profile`, each with the names of its fields. */
export function listToolFields({ fields = {} }: Pick<ToolProfile, "fields">): [tool: string, fields: string[]][] {
  return Object.entries(fields).map(([tool, names]) => [tool, names.split(" ")]);
}
