import { filterObjects, type JsonObject } from "../../json/json_object.ts";
import { listUpdates } from "../session/acp.ts";
import { parseExitCode, type ResultEvidence, type ToolOutput } from "../tool_output.ts";

const HOOK_CONTEXT = /\n\nTool "[^"\n]*" (?:succeeded|failed)\. Additional guidance from postToolUse\w* hooks:\n.*/s;
const TRUNCATION_NOTICE = /^Output too large to read at once \([^)]*\)\. Saved to: (.*)\n/;
/** The last line of a command's result, which says whether it has ended. */
const SHELL_TRAILER = /(?:^|\n)<(?:shellId: \S+ completed with exit code -?\d+|command [^\n]*shellId: [^\n]*)>$/;

/** Extracts a tool's own output from Copilot CLI's result. */
export function decodeResult({ id, kind, text, error, messages, readFile }: ResultEvidence): ToolOutput {
  const update = listUpdates(messages).findLast((update) =>
    update.sessionUpdate === "tool_call_update" && update.status && update.toolCallId === id
  );
  const { code, content, detailedContent, contents }: JsonObject = Object(
    update && "rawOutput" in update && update.rawOutput,
  );
  const exitCode = parseExitCode(filterObjects(contents).find(({ type }) => type === "shell_exit")?.exitCode);
  const body = text.replace(HOOK_CONTEXT, "");
  if (code === "denied") return { text: body.replace(/^Tool result blocked: /, "") };
  const savedPath = TRUNCATION_NOTICE.exec(body)?.[1];
  if (savedPath !== undefined) return { text: readFile(savedPath), exitCode, isTruncated: true };
  if (kind === "read" && body.startsWith("File too large to read at once (")) return { isTruncated: true };
  if (kind !== "shell" || error !== undefined) return { text: body };
  // `detailedContent` is the result before a hook replaces it.
  const isRecognized = SHELL_TRAILER.test(body) || content !== detailedContent;
  return { text: isRecognized ? body.replace(SHELL_TRAILER, "") : undefined, exitCode };
}
