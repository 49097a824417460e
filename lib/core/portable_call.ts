/** A question to the user. */
export interface Question {
  /** What the model asks. */
  text: string;
  /** The labels from which the user selects one. */
  options: string[];
}

/** Calls that agents have their own tools for. Each becomes a call to the one that the request offers. */
export interface PortableCall {
  /** A command. */
  shell?: string;
  /** The path of a file to read. */
  read?: string;
  /** A file to create or replace. */
  write?: { path: string; content: string };
  /** One occurrence of `old` in a file, and its replacement. */
  edit?: { path: string; old: string; new: string };
  /** The name of a skill that the request lists. */
  skill?: string;
  /** An MCP server's tool, as `SERVER.TOOL`. */
  mcp?: string;
  /** A task to delegate, by default to the agent's general-purpose subagent. */
  subagent?: { prompt: string; name?: string };
  /** A question that the model asks the user. */
  question?: Question;
}

/** The keys of a `PortableCall`. */
export const PORTABLE_KINDS = ["shell", "read", "write", "edit", "skill", "subagent", "mcp", "question"] as const;
