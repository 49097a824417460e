import { toJson } from "../../json/to_json.ts";

/** One of MCP's content blocks: `text`, `image`, `audio`, `resource` or `resource_link`. */
export type ContentBlock = Record<string, unknown>;

/** The result of a stubbed call: its text, or a map of these keys. */
export type StubSpec = string | {
  /** The text. */
  output?: string;
  /** The text of a failure. */
  error?: string;
  /** The path of a text, image or audio file. */
  file?: string;
  /** Any JSON. Without `output`, `error` or `content`, it is also serialized as the text. */
  json?: unknown;
  /** Blocks that follow the text. */
  content?: ContentBlock[];
  /** The delay before the result, in milliseconds. */
  delay_ms?: number;
  /** Only for a program. */
  stderr?: string;
  /** The default is 0, or 1 with `error`. A non-zero code is a failure. */
  exit_code?: number;
};

/** A stub, ready to apply. */
export interface StubAction {
  /** Distinguishes it from other actions. */
  kind: "stub";
  /** All its text. A command prints a newline after it. */
  output: string;
  /** Not 0 for a failure. */
  exitCode: number;
  /** What a program prints on stderr. */
  stderr?: string;
  /** Its JSON, if it has any. */
  json?: unknown;
  /** All its blocks, if it has more than `output`. */
  content?: ContentBlock[];
  /** The delay before the result, in milliseconds. */
  delayMs?: number;
}

/** Converts a stub, whose `file` must already be read, to an action. */
export function toStubAction(spec: StubSpec): StubAction {
  if (typeof spec === "string") return { kind: "stub", output: spec, exitCode: 0 };
  const { error, json, stderr, delay_ms } = spec;
  const text = spec.output ?? error ?? (json === undefined || spec.content ? "" : toJson(json));
  const content = spec.content && [...text ? [{ type: "text", text }] : [], ...spec.content];
  return {
    kind: "stub",
    output: content ? getContentText(content).replace(/\n$/, "") : text,
    exitCode: spec.exit_code ?? Number(error !== undefined),
    ...stderr && { stderr },
    ...json !== undefined && { json },
    ...content && { content },
    ...delay_ms && { delayMs: delay_ms },
  };
}

/** A stub's blocks. */
export function getContentBlocks({ content, output }: StubAction): ContentBlock[] {
  return content ?? [{ type: "text", text: output }];
}

/** The text of the text blocks. */
export function getContentText(blocks: readonly ContentBlock[]): string {
  return blocks.flatMap(({ type, text }) => type === "text" ? text as string : []).join("\n");
}

/** The type of the first of a stub's blocks that is not text. */
export function findMediaType({ content }: Pick<StubAction, "content">): string | undefined {
  return content?.find(({ type }) => type !== "text")?.type as string | undefined;
}
