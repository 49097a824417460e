import { tryParseJson } from "../../json/parse_json.ts";
import { getString } from "../hook/codec.ts";
import { parseExitCode, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

/** What it appends to a result, from the last to the first. */
const SUFFIXES = [
  /\n\n<hook_context>(?:(?!<hook_context>).)*<\/hook_context>$/s,
  /\n\n\[System\] Tool input parameters were modified by a hook before execution\.$/,
  /\n\n--- Newly Discovered Project Context ---\n.*\n--- End Project Context ---$/s,
];
const TRUNCATION_NOTICE = /^Output too large\. Showing first .* For full output see: (.*)\n/;
const SHELL_RESULT =
  /^Output: (?<output>.*?)(?:\nExit Code: (?<code>-?\d+))?(?<signal>\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+$/s;
const PARTIAL_READ_HEADER =
  /^\nIMPORTANT: The file content has been truncated\.\n.*\n.*\n\n--- FILE CONTENT \(truncated\) ---\n/;

/** Extracts a tool's own output from Gemini CLI's result. */
export function decodeResult({ kind, text, response, readFile }: ResultEvidence): ToolOutput {
  // The post-tool event has the result before a hook replaces it, and before the agent truncates it.
  const original = kind === "shell" ? decodeShell(unwrap(getString(response, "llmContent") ?? text)) : {};
  const error = text.startsWith('{"error":') ? getString(tryParseJson(text), "error") : undefined;
  // A file may have the same form, and then the event has the same text.
  if (error !== undefined && response.llmContent !== text) return { text: error, exitCode: original.exitCode };
  const savedPath = TRUNCATION_NOTICE.exec(text)?.[1];
  const fullText = savedPath === undefined ? text : readFile(savedPath);
  if (fullText === undefined) return { exitCode: original.exitCode, isTruncated: true };
  const [body, isTruncated] = [unwrap(fullText), savedPath !== undefined];
  if (kind === "shell") return { ...decodeShell(body), isTruncated };
  return { text: kind === "read" ? body.replace(PARTIAL_READ_HEADER, "") : body, isTruncated };
}

function unwrap(text: string): string {
  const body = SUFFIXES.reduce((rest, suffix) => rest.replace(suffix, ""), text);
  return /^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s.exec(body)?.[1] ?? body;
}

/** It omits the exit code if that is 0. */
function decodeShell(body: string): ToolOutput {
  if (body.startsWith("Command moved to background (PID: ")) return { text: "" };
  const { output, code, signal } = SHELL_RESULT.exec(body)?.groups ?? {};
  if (output === undefined) return {};
  return { text: output === "(empty)" ? "" : output, exitCode: signal ? undefined : parseExitCode(code ?? 0) };
}
