// What the agents' decoders of results share.
import type { ToolCall } from "../core/tool_call.ts";
import type { JsonObject } from "../json/json_object.ts";

/** What a run holds about the result of one call. */
export interface ResultEvidence {
  id?: string;
  /** `tool` for a call that did not run, whatever its tool is. */
  kind: ToolCall["kind"];
  /** The text that the model received. */
  text: string;
  /** The `error` of the post-tool event. */
  error?: string;
  /** The `tool_response` of the post-tool event, or else an empty object. */
  response: JsonObject;
  /** The messages on the agent's stdout. */
  messages: readonly JsonObject[];
  /** Returns the text of a file in which the agent saved long output. */
  readFile(path: string): string | undefined;
}

/** A tool's own result. */
export interface ToolOutput {
  /** The output, or what a hook replaced it with. Absent if the agent's format is not recognized. */
  text?: string;
  /** Absent if the command has not ended, or if the agent does not report its status. */
  exitCode?: number;
  /** The model received only a part of the output. */
  isTruncated?: boolean;
  /** `text` is only that part, since the agent kept no more. */
  isPartial?: boolean;
  /** The agent referred the model to its previous read of the same file. */
  isUnchanged?: boolean;
}

/** `value` as an exit code, if it is an integer or the digits of one. */
export function parseExitCode(value: unknown): number | undefined {
  return /^-?\d+$/.test(String(value)) ? Number(value) : undefined;
}

/** Removes the `<system-reminder>` elements that an agent appends to a result after a blank line. */
export function removeReminders(text: string): string {
  return text.trimEnd().endsWith("</system-reminder>") ? text.replace(/\n\n<system-reminder>.*/s, "") : text;
}
