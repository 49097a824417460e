import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { parseExitCode, removeReminders, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

/** Consecutive lines that each start with a number and a tab. The last tab may have been trimmed. */
const NUMBERED_LINES = /^\d+\t[^\n]*(?:\n\d+(?:\t[^\n]*|(?=\n|$)))*/;

/** Extracts a tool's own output from Claude Code's result. */
export function decodeResult(evidence: ResultEvidence): ToolOutput {
  const { kind, error } = evidence;
  const text = removeReminders(evidence.text);
  if (kind === "shell") return error === undefined ? decodeShell(evidence) : decodeFailedShell(text);
  if (kind === "read" && error === undefined) return decodeRead(evidence);
  if (/^\(\S+ completed with no output\)$/.test(text)) return { text: "" };
  return { text: /^<tool_use_error>(.*)<\/tool_use_error>$/s.exec(text)?.[1] ?? text };
}

/** Removes the number from each line of a file that Claude Code quotes in `text`. */
export function removeLineNumbers(text: string): string {
  return text.replace(/(?<=^|\n)\d+(?:\t|(?=\n|$))/g, "");
}

/** The structured result, after any hook's replacement. The stream has none for a subagent's call. */
function getStructuredResult({ id, messages, response }: ResultEvidence): JsonObject {
  const { tool_use_result: result } =
    messages.findLast(({ message }) =>
      isJsonObject(message) && filterObjects(message.content).some(({ tool_use_id }) => tool_use_id === id)
    ) ?? {};
  return isJsonObject(result) ? result : response;
}

function decodeShell(evidence: ResultEvidence): ToolOutput {
  const result = getStructuredResult(evidence);
  if (typeof result.stdout !== "string") return {};
  const { backgroundTaskId, interrupted, returnCodeInterpretation } = { ...result, ...evidence.response };
  // It reports status 1 as a success, with an interpretation, for commands such as grep and diff.
  const exitCode = backgroundTaskId || interrupted ? undefined : returnCodeInterpretation ? 1 : 0;
  if (typeof result.persistedOutputPath === "string") {
    return { text: evidence.readFile(result.persistedOutputPath), exitCode, isTruncated: true };
  }
  // A hook may have replaced a subagent's result after the post-tool event.
  if (!evidence.text.includes(result.stdout.trim())) return { text: removeReminders(evidence.text), exitCode };
  const stderr = String(result.stderr ?? "").replace(/\nShell cwd was reset to .*$/, "");
  return { text: [result.stdout, stderr].filter(Boolean).join("\n"), exitCode };
}

/** A failed command has no structured result. */
function decodeFailedShell(text: string): ToolOutput {
  const [, exitCode, output = text] = /^Exit code (\d+)(?:\n|$)(.*)/s.exec(text) ?? [];
  const parts = output.split(/\n\n\.\.\. \[\d+ characters truncated\] \.\.\.\n\n/);
  const isPartial = parts.length > 1;
  return { text: parts.join("\n"), exitCode: parseExitCode(exitCode), isTruncated: isPartial, isPartial };
}

function decodeRead(evidence: ResultEvidence): ToolOutput {
  const { type, file } = getStructuredResult(evidence);
  if (type === "file_unchanged") return { isUnchanged: true };
  // An image, a PDF and a notebook have no line numbers.
  if (type !== undefined && type !== "text") return { text: removeReminders(evidence.text) };
  const body = evidence.text.replace(/^(?:<system-reminder>.*?<\/system-reminder>\s*)+/s, "");
  const lines = NUMBERED_LINES.exec(body)?.[0];
  if (lines !== undefined) return { text: removeLineNumbers(lines) };
  return isJsonObject(file) && file.content === "" ? { text: "" } : {};
}
