// `exec_command` returns after 10 s with a session id, and `write_stdin` polls that session.
import type { ToolProfile } from "../tool_profile.ts";

const OUTPUT_HEADING = "\nOutput:\n";
/** The longest wait that Codex accepts for one poll. */
const POLL_MS = 300_000;

function splitResult(result: string): { header: string; output: string } {
  const index = result.indexOf(OUTPUT_HEADING);
  return {
    header: result.slice(0, Math.max(0, index)),
    output: result.slice(index < 0 ? 0 : index + OUTPUT_HEADING.length),
  };
}

/** How the scripted model waits for a command on Codex. */
export const commandWait: ToolProfile["commandWait"] = {
  tool: "write_stdin",
  createArguments(result) {
    const sessionId = /^Process running with session ID (\d+)$/m.exec(splitResult(result).header)?.[1];
    return sessionId ? { session_id: Number(sessionId), chars: "", yield_time_ms: POLL_MS } : undefined;
  },
  joinResults(results) {
    const parts = results.map(splitResult);
    // The message of a PostToolUse hook that blocks has no header, and replaces the result.
    const { header } = parts.at(-1)!;
    return header ? header + OUTPUT_HEADING + parts.map(({ output }) => output).join("") : results.at(-1)!;
  },
};
