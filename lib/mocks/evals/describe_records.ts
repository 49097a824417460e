import { toSortedJson } from "../../json/to_json.ts";
import { getCommand } from "../../core/shell_tools.ts";
import { quote } from "../../util/text.ts";
import type { MockCall } from "../engine/declarations.ts";

const MAX_SHOWN_CALLS = 5;

/**
 * Formats calls on one line: the first five, then the number of remaining calls.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { describeRecords } from "@understudy/understudy";
 *
 * const text = describeRecords([
 *   { tool: "bash", input: { command: "git status" }, action: "allow", rule: null, mock: null },
 *   { tool: "read", input: { file_path: "x" }, action: "deny", rule: 0, mock: null },
 * ]);
 * assert.equal(text, 'bash(git status), read({"file_path":"x"}) [deny]');
 * ```
 */
export function describeRecords(records: readonly MockCall[]): string {
  return records.reduce((list, record) => list.add(record), new CallList()).describe();
}

/** Counts calls, and keeps only as many as are shown. */
export class CallList {
  length = 0;
  readonly #firstCalls: MockCall[] = [];

  add(record: MockCall): this {
    if (this.length++ < MAX_SHOWN_CALLS) this.#firstCalls.push(record);
    return this;
  }

  describe(): string {
    const shown = this.#firstCalls
      .map((call) => describeCall(call) + (call.action === "allow" ? "" : ` [${call.action}]`));
    if (this.length > MAX_SHOWN_CALLS) shown.push(`… ${this.length - MAX_SHOWN_CALLS} more`);
    return shown.join(", ");
  }
}

/** Formats a call: a program invocation or shell command as text, any other input as JSON. */
export function describeCall({ tool, input, program }: Pick<MockCall, "tool" | "input" | "program">): string {
  if (program !== undefined) {
    const { args, stdin } = input as { args: string; stdin?: string };
    return `${program} ${args}`.trim() + (stdin ? ` with stdin ${quote(stdin, 200)}` : "");
  }
  const shown = getCommand(input) ?? (input == null ? "" : toSortedJson(input));
  return `${tool ?? "?"}(${shown})`;
}
