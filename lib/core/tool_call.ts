import { isJsonObject, type JsonObject } from "../json/json_object.ts";

/** A tool that a request to the model offers. */
export interface ToolDefinition {
  name: string;
  description?: unknown;
  /** The JSON Schema of its arguments. */
  parameters?: unknown;
  namespace?: string;
  /** The vendor enforces `parameters`. */
  strict?: boolean;
}

/** The `properties` of a JSON `schema`, such as a tool's `parameters`. */
export function getProperties(schema: unknown): JsonObject {
  return isJsonObject(schema) && isJsonObject(schema.properties) ? schema.properties : {};
}

/** A call in one agent's own terms. An MCP tool of the case is named `SERVER.TOOL`. */
export interface NativeCall {
  /** Null if the hook event named no tool. */
  tool: string | null;
  input: unknown;
}

/** A call in terms that all agents share. `native` keeps the agent's own tool name and input. */
export type ToolCall =
  & { native: NativeCall }
  & (
    | { kind: "shell"; command: string }
    | { kind: "read" | "write" | "edit"; path: string }
    | { kind: "skill" | "subagent" | "mcp" | "tool"; name: string }
    | { kind: "program"; name: string; args: readonly string[] }
  );

/** What a call returned. */
export interface ToolResult {
  /** The text that the model received. Absent if no later request contained it. */
  output?: string;
  /** The tool ran and reported a failure. */
  isError: boolean;
}

/** The values of `Outcome`. */
export const OUTCOMES = ["ran", "mocked", "blocked", "rejected"] as const;

/** What happened to a call. */
export type Outcome = typeof OUTCOMES[number];

/** What gave a call the outcome `blocked`. */
export type Blocker = "hook" | "rule" | "user";
