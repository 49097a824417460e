import type { ContentBlock, StubSpec } from "../../mocks/engine/stub.ts";

/** An icon, in MCP's format. */
export interface Icon {
  /** A URL or a `data:` URI. */
  src: string;
  /** Its media type. */
  mimeType?: string;
  /** Such as `48x48`, or `any`. */
  sizes?: string[];
  /** The background that it is designed for. */
  theme?: "light" | "dark";
}

/** One progress notification, in MCP's format. */
export interface Progress {
  /** The amount of work that is done. */
  progress: number;
  /** The amount at completion. */
  total?: number;
  /** A description of the current work. */
  message?: string;
  /** The notification's metadata. */
  _meta?: Record<string, unknown>;
}

/** What every list shows of an item. */
export interface Listing {
  /** A human-readable name. */
  title?: string;
  /** The description that the model receives. */
  description?: string;
  /** Its icons. */
  icons?: Icon[];
  /** Its metadata. */
  _meta?: Record<string, unknown>;
}

/** What `tools/list` shows of a tool. */
export interface ToolListing extends Listing {
  /** The JSON Schema that each call's arguments must satisfy. The default takes any. */
  input_schema?: Record<string, unknown>;
  /** The JSON Schema that each result must satisfy. */
  output_schema?: Record<string, unknown>;
  /** Such as `readOnlyHint`. */
  annotations?: Record<string, unknown>;
}

/** What `resources/list` shows of a resource. */
export interface ResourceListing extends Listing {
  /** The default is its URI. */
  name?: string;
  /** Its media type. */
  mime_type?: string;
  /** Its size in bytes. */
  size?: number;
  /** Such as `audience`. */
  annotations?: Record<string, unknown>;
}

/** What `prompts/list` shows of a prompt. */
export interface PromptListing extends Listing {
  /** The prompt's parameters. */
  arguments?: { name: string; description?: string; required?: boolean }[];
}

/** Changes to a server's lists. `true` lists an item, `false` removes it, and a map lists it with that definition. */
export interface ListChanges {
  /** By name. */
  tools?: Record<string, boolean | ToolListing>;
  /** By URI or URI template. */
  resources?: Record<string, boolean | ResourceListing>;
  /** By name. */
  prompts?: Record<string, boolean | PromptListing>;
}

/** A mock's stub, with the keys that only an MCP server has. */
export type FakeStub =
  | string
  | Exclude<StubSpec, string> & {
    /** The result's metadata. */
    _meta?: Record<string, unknown>;
    /** The notifications before the result, for a client that requests them. */
    progress?: Progress[];
    /** The changes that the call makes to the server's lists. */
    list_changed?: ListChanges;
  };

/** The response to a call: `result` or `stub`. */
export interface FakeAnswer {
  /** Text, or anything else as JSON. */
  result?: unknown;
  /** Any result, as a mock's stub gives it. A list gives the nth call the nth item and repeats the last. */
  stub?: FakeStub | FakeStub[];
}

/** One tool of a fake server. */
export interface FakeTool extends ToolListing, FakeAnswer {
  /** Responses for exactly these arguments. They take precedence over the tool's `result` or `stub`. */
  calls?: (FakeAnswer & { arguments: Record<string, unknown> })[];
  /** If true, the tool is not listed until a stub's `list_changed` lists it. */
  unlisted?: boolean;
}

/** One resource, with one of `text`, `blob`, `file` and `contents`. */
export interface FakeResource extends ResourceListing {
  /** Its text. Under a URI template, each `{name}` is filled in. */
  text?: string;
  /** Its bytes, as base64. */
  blob?: string;
  /** The path of a file with its content. */
  file?: string;
  /** Several items, in MCP's format. */
  contents?: Record<string, unknown>[];
  /** The `_meta` of the result of reading it. */
  result_meta?: Record<string, unknown>;
  /** If true, the resource is readable but is not listed. */
  unlisted?: boolean;
}

/** One user message's text, or messages in MCP's format. */
export type FakeMessages = string | { role: "user" | "assistant"; content: ContentBlock }[];

/** One prompt. */
export interface FakePrompt extends PromptListing {
  /** Each argument's `{name}` in these is filled in. */
  messages?: FakeMessages;
  /** Messages for exactly these arguments. They take precedence over `messages`. */
  calls?: {
    arguments: Record<string, string>;
    messages: FakeMessages;
    description?: string;
    _meta?: Record<string, unknown>;
  }[];
  /** If true, the prompt is not listed until a stub's `list_changed` lists it. */
  unlisted?: boolean;
}

/** The definition of a fake MCP server. */
export interface McpFake {
  /** The server's instructions for the model. */
  instructions?: string;
  /** The server's icons. */
  icons?: Icon[];
  /** By name. */
  tools?: Record<string, FakeTool>;
  /** By URI or URI template. Text stands for `{ text }`. */
  resources?: Record<string, string | FakeResource>;
  /** By name. Text stands for `{ messages }`. */
  prompts?: Record<string, string | FakePrompt>;
  /** If true, `mcp --check` allows the real server to have tools that the fake lacks. */
  partial?: boolean;
}
