import type { JsonObject } from "../../json/json_object.ts";
import { listNotifications } from "../session/json_rpc.ts";
import { parseExitCode, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

/** The lines that precede the output of a command, a patch, a script or an MCP tool. */
const HEADER =
  /^(?:(?:Chunk ID: |Wall time:? |Exit code: |Process exited with code |Process running with session ID |Original token count: |Script (?:completed|failed)).*\n)+Output:(?:\n|$)/;
const TRUNCATION_NOTICE = /^Warning: truncated output \(original token count: \d+\)\nTotal output lines: \d+\n\n/;

/** Extracts a tool's own output from Codex's result. */
export function decodeResult({ id, kind, text, messages }: ResultEvidence): ToolOutput {
  const output = text.replace(HEADER, "");
  if (kind !== "shell") return { text: output };
  const { item } = listNotifications<{ item: JsonObject }>(messages, "item/completed")
    .findLast(({ item }) => item.id === id) ?? {};
  const exitCode = parseExitCode(item?.exitCode);
  if (output === text) return { text: wasReplaced(id, messages) ? text : undefined, exitCode };
  if (!item) return { text: output.replace(TRUNCATION_NOTICE, "") };
  // The item also has what the command printed after Codex returned from the call.
  const fullText = String(item.aggregatedOutput ?? output);
  return { text: fullText, exitCode, isTruncated: fullText !== output };
}

/** The message of a PostToolUse hook that blocks or stops replaces the result. */
function wasReplaced(id: string | undefined, messages: readonly JsonObject[]): boolean {
  return listNotifications<{ run: JsonObject }>(messages, "hook/completed")
    .some(({ run }) => String(run.id).endsWith(`:${id}`) && run.status !== "completed");
}
