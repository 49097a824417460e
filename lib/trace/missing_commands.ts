import { getCommand } from "../core/shell_tools.ts";
import { parseSimpleCommands } from "../matching/simple_commands.ts";
import type { ShellFailures } from "../shims/command_log.ts";
import { getSequence } from "./correlate_calls.ts";
import { type RunRecord, type ToolCallRecord, wasStopped } from "./run_record.ts";

/** The names that the shell of `record` tried to run as commands, and did not find. */
export function listMissingCommands(record: ToolCallRecord, run: RunRecord): string[] {
  const command = getExecutedCommand(record);
  return command === undefined ? [] : [...listLoggedNames(command, record, run), ...listMissingPaths(command, record)];
}

/** A shell calls no handler for a command that is a path. It prints a fixed message with that path. */
function listMissingPaths(command: string, { result: { output = "" } }: ToolCallRecord): string[] {
  return parseSimpleCommands(command).map(({ program }) => program).filter((path) =>
    path.includes("/") &&
    [`: ${path}: No such file or directory`, `: ${path}: not found`, `: no such file or directory: ${path}`].some((
      text,
    ) => output.includes(text))
  );
}

function listLoggedNames(command: string, record: ToolCallRecord, run: RunRecord): string[] {
  const { indexes, isExact } = findShells(command, record, run);
  const words = command.split(/[\s;&|()`'"]+/);
  return indexes.flatMap((index) => run.shimLog.missingCommands?.get(index) ?? [])
    .filter((name) => isExact || words.includes(name));
}

/** What failed inside the shell of `record`. */
export function findShellFailures(record: ToolCallRecord, run: RunRecord): ShellFailures {
  const command = getExecutedCommand(record) ?? "";
  const { indexes, isExact } = findShells(command, record, run);
  const failures = indexes.filter((index) => isExact || run.shimLog.shells[index].includes(command))
    .flatMap((index) => run.shimLog.failures?.[index] ?? []);
  return {
    pipelines: failures.flatMap(({ pipelines }) => pipelines),
    commands: failures.flatMap(({ commands }) => commands),
    nestedMissingCommands: failures.flatMap(({ nestedMissingCommands }) => nestedMissingCommands),
  };
}

/** The index in `shimLog.shells` of the shell of `record`, or else of each shell that it may be. */
function findShells(
  command: string,
  record: ToolCallRecord,
  { agent, calls, shimLog }: RunRecord,
): { indexes: number[]; isExact: boolean } {
  const shellCommands = shimLog.shells.map((script) => (agent.shell.extractCommand?.(script) ?? script).trim());
  // The nth execution of a command has the nth shell with that command.
  const executionIndex =
    calls.filter((other) => getExecutedCommand(other) === command && getSequence(other) < getSequence(record)).length;
  const ownIndex = [...shellCommands.keys()].filter((index) => shellCommands[index] === command)[executionIndex];
  if (ownIndex !== undefined) return { indexes: [ownIndex], isExact: true };
  // The agent changed the command, so its shell is one of those that match no call.
  const commands = new Set(calls.map(getExecutedCommand));
  return { indexes: [...shellCommands.keys()].filter((index) => !commands.has(shellCommands[index])), isExact: false };
}

function getExecutedCommand(record: ToolCallRecord): string | undefined {
  const { call, preTool, postTool } = record;
  if (call.kind !== "shell" || wasStopped(record) || preTool?.action?.kind === "deny") return undefined;
  return (getCommand(postTool?.input ?? preTool?.replacement) ?? call.command).trim();
}
