import type { JsonObject } from "../../json/json_object.ts";
import { parseExitCode, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

const TRUNCATION_NOTICE = /^\.\.\.output truncated\.\.\.\n\nFull output saved to: (.*)\n\n/;
const READ_RESULT = /^<path>[^\n]*<\/path>\n<type>\w+<\/type>\n<(content|entries)>\n(.*?)\n\n\([^\n]*\)\n<\/\1>/s;

/** Extracts a tool's own output from OpenCode's result. A plugin may have replaced it with any text. */
export function decodeResult({ kind, text, error, response, readFile }: ResultEvidence): ToolOutput {
  if (error !== undefined) return { text };
  const metadata: JsonObject = Object(response.metadata);
  if (kind === "shell") {
    const exitCode = parseExitCode(metadata.exit);
    const savedPath = TRUNCATION_NOTICE.exec(text)?.[1];
    if (savedPath !== undefined) return { text: readFile(savedPath), exitCode, isTruncated: true };
    // `metadata.output` is the output before a plugin appends to it.
    const output = typeof metadata.output === "string" && text.startsWith(metadata.output) ? metadata.output : text;
    const body = output.replace(/\n\n<shell_metadata>\n.*\n<\/shell_metadata>$/s, "");
    return { text: body === "(no output)" ? "" : body, exitCode };
  }
  if (kind !== "read" || !text.includes("<path>")) return { text };
  const [, element, lines] = READ_RESULT.exec(text) ?? [];
  return { text: element === "content" && lines ? `${removeLineNumbers(lines)}\n` : lines };
}

/** Removes the number from each line of a file that OpenCode quotes in `text`. */
export function removeLineNumbers(text: string): string {
  return text.replace(/(?<=^|\n)\d+: /g, "");
}
