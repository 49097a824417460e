import { InputError } from "../../core/input_error.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { parseJson } from "../../json/parse_json.ts";
import { LIMITS } from "../../util/limits.ts";
import { splitLines } from "../../util/lines.ts";
import { getErrorMessage } from "../../util/text.ts";
import { ACTIONS, type MockCall } from "../engine/declarations.ts";
import { getEventCall } from "./hook_event.ts";

const LOGGED_ACTIONS: readonly unknown[] = ["allow", ...ACTIONS];

/** Formats an event's line. JSON `text` is embedded without its line breaks, and other text as a JSON string. */
export function formatSpyLine(
  harness: string,
  text: string,
  event: unknown,
  call: Pick<MockCall, "action" | "rule">,
): string {
  const eventJson = event === undefined ? JSON.stringify(text) : text.replace(/[\r\n]\s*/g, "");
  return `{"harness":${JSON.stringify(harness)},"event":${eventJson},"action":"${call.action}","rule":${call.rule}}\n`;
}

/**
 * Parses a spy log, skipping blank lines.
 * @throws {InputError} With the number of the first invalid line, so that a truncated log is never undercounted.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { parseSpyLog } from "@understudy/understudy";
 *
 * const line = '{"harness":"codex","event":{"tool_name":"Bash","tool_input":{"command":"ls"}},"action":"allow","rule":null}';
 * assert.deepEqual(parseSpyLog(line), [{ tool: "Bash", input: { command: "ls" }, action: "allow", rule: null, mock: null }]);
 * assert.throws(() => parseSpyLog(line.slice(0, -1)), /line 1/);
 * ```
 */
export function parseSpyLog(text: string, file = "spy log"): MockCall[] {
  return [...readSpyRecords([text.replace(/^\ufeff/, "")], file)];
}

/** A streaming `parseSpyLog`. `check` receives each call and its line, and may throw. */
export function* readSpyRecords(
  chunks: Iterable<string>,
  file: string,
  check?: (call: MockCall, line: string) => void,
): Generator<MockCall> {
  let lineNumber = 0;
  for (const line of splitLines(chunks)) {
    lineNumber++;
    if (line.trim() === "") continue;
    try {
      const call = parseRecord(parseJson(line, LIMITS.depth + 1));
      check?.(call, line);
      yield call;
    } catch (error) {
      const reason = error instanceof SyntaxError
        ? `it is cut short or is not JSON (${error.message})`
        : getErrorMessage(error);
      throw new InputError({
        code: "invalid_spy_log",
        message: `${file}:${lineNumber}: cannot read line ${lineNumber}: ${reason}`,
        location: { file, line: lineNumber, column: 1 },
      });
    }
  }
}

function parseRecord(line: unknown): MockCall {
  if (!isJsonObject(line) || !("event" in line)) throw new Error('expected a map with "event", "action" and "rule"');
  const { action, rule = null } = line;
  if (!LOGGED_ACTIONS.includes(action)) throw new Error(`"action" must be one of ${LOGGED_ACTIONS.join(", ")}`);
  if (rule !== null && !(Number.isInteger(rule) && rule as number >= 0)) {
    throw new Error('"rule" must be null or an index');
  }
  const { tool, input } = getEventCall(line.event);
  return { tool, input, action: action as MockCall["action"], rule: rule as number | null, mock: null };
}
