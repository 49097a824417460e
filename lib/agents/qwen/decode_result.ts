import { getString } from "../hook/codec.ts";
import { parseExitCode, removeReminders, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

const TRUNCATION_NOTICE =
  /^Tool output was too large and has been truncated\.\nThe full output has been saved to: (.*)\n/;
const SHELL_RESULT =
  /^(?:Executed Command: [^\n]*\n)?Directory: [^\n]*\nOutput \(stdout and stderr combined\): (.*)\nExecution Error: .*?\nExit Code: (\S+)\nSignal: \S+\nProcess Group PGID: /s;
const TIMEOUT_RESULT = /^Command timed out after \d+ms before it could complete\.[^\n]*\n?(.*)/s;
const PARTIAL_READ_HEADER = /^Showing lines \d+-\d+ of (?:at least )?\d+ total lines\.\n\n---\n\n/;

/** Extracts a tool's own output from Qwen Code's result. */
export function decodeResult({ kind, text, error, response, readFile }: ResultEvidence): ToolOutput {
  const savedPath = TRUNCATION_NOTICE.exec(text)?.[1];
  // It appends a hook's context with no delimiter. The post-tool event has the result without it.
  const original = error ?? getString(response, "llmContent");
  const received = original !== undefined && text.startsWith(original) ? original : removeReminders(text);
  const body = savedPath === undefined ? received : readFile(savedPath);
  const isTruncated = savedPath !== undefined;
  if (body === undefined) return { isTruncated };
  if (kind === "shell") return { ...decodeShell(body), isTruncated };
  if (/^\(\S+ completed with no output\)$/.test(body)) return { text: "" };
  if (kind !== "read") return { text: body, isTruncated };
  if (getString(response, "returnDisplay")?.startsWith("Unchanged: ")) return { isUnchanged: true };
  return { text: body.replace(PARTIAL_READ_HEADER, ""), isTruncated };
}

function decodeShell(body: string): ToolOutput {
  if (body.startsWith("Background shell started.\n")) return { text: "" };
  const [, output, exitCode] = SHELL_RESULT.exec(body) ?? TIMEOUT_RESULT.exec(body) ?? [];
  return { text: output === "(empty)" ? "" : output, exitCode: parseExitCode(exitCode) };
}
