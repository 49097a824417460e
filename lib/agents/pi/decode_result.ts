import { filterObjects } from "../../json/json_object.ts";
import { parseExitCode, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

const STATUS_TRAILER = /(?:^|\n\n)Command (?:exited with code \d+|timed out after [\d.]+ seconds)$/;
const TRUNCATION_NOTICE = /\n\n\[Showing [^\n]*\. Full output: ([^\n]*)\]$/;
const PARTIAL_READ_NOTICE = /\n\n\[(?:Showing lines [^\n]*|\d+ more lines in file)\. Use offset=\d+ to continue\.\]$/;

/** Extracts a tool's own output from pi's result. An extension may have replaced it with any text. */
export function decodeResult({ id, kind, text, error, response, messages, readFile }: ResultEvidence): ToolOutput {
  if (kind !== "shell" && kind !== "read") return { text: text === "(no tool output)" ? "" : text };
  const end = messages.findLast(({ type, toolCallId }) => type === "tool_execution_end" && toolCallId === id);
  // These tools return one block, so any other is an extension's addition.
  const block = filterObjects(Object(end?.result).content)[0]?.text;
  const body = typeof block === "string" && (text.startsWith(block) || block === "") ? block : text;
  if (kind === "read") return { text: body.replace(PARTIAL_READ_NOTICE, "") };
  // pi drops the structured result if an extension changes the content, so our extension posts the exit code first.
  const exitCode = parseExitCode(response.exit_code);
  const output = error === undefined ? body : body.replace(STATUS_TRAILER, "");
  const savedPath = TRUNCATION_NOTICE.exec(output)?.[1];
  if (savedPath !== undefined) return { text: readFile(savedPath), exitCode, isTruncated: true };
  return { text: output === "(no output)" ? "" : output, exitCode };
}
