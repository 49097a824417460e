import { getCommand } from "../core/shell_tools.ts";
import { getSequence } from "./correlate_calls.ts";
import type { TraceEvent } from "./events.ts";
import { normalizeCommand } from "./normalize_command.ts";
import { type Evidence, type ToolCallRecord, wasStopped } from "./run_record.ts";
import type { TraceReader } from "./trace.ts";

/** Returns `toolCalls` with `hasMockedProgram` set, followed by a record for each invocation of a mocked program. */
export function addProgramCalls(toolCalls: readonly ToolCallRecord[], { trace }: Evidence): ToolCallRecord[] {
  const stdinTexts = new Map(trace.list("program_stdin").map(({ call, text }) => [call, text]));
  // A shim always does what our endpoint answered.
  const programCalls = trace.list("program_call").map((programCall): ToolCallRecord => {
    const { args, sequence } = programCall;
    const stdin = stdinTexts.get(sequence);
    const input = { ...programCall.decision.input as object, ...stdin !== undefined && { stdin } };
    const decision = { ...programCall.decision, input };
    const call = { kind: "program", name: decision.program!, args, native: decision } as const;
    const outcome = decision.action === "allow" ? "ran" : "mocked";
    return { call, programCall, decision, outcome, result: { isError: false } };
  });
  const callers = new Set(
    trace.list("program_call").filter(({ decision }) => decision.action !== "allow" && decision.from !== "hook")
      .map((programCall) => findCaller(programCall, toolCalls, trace)),
  );
  return [...toolCalls.map((call) => callers.has(call) ? { ...call, hasMockedProgram: true } : call), ...programCalls];
}

/**
 * The tool call that started a program. Calls may run in parallel or in the background, so the command line of the tool's
 * process decides first. Otherwise it is the only call that was in progress, or the last of those to start.
 */
function findCaller(
  { sequence, toolCommandLine = "" }: TraceEvent<"program_call">,
  toolCalls: readonly ToolCallRecord[],
  trace: TraceReader,
): ToolCallRecord | undefined {
  const started = toolCalls.filter((call) => getSequence(call) < sequence && !wasStopped(call))
    .sort((a, b) => getSequence(a) - getSequence(b));
  const commandLine = normalizeCommand(toolCommandLine);
  const getMatchLength = ({ postTool, preTool, decision }: ToolCallRecord): number => {
    const command = normalizeCommand(getCommand(postTool?.input ?? preTool?.replacement ?? decision.input) ?? "");
    return commandLine.includes(command) ? command.length : 0;
  };
  const isInProgress = (call: ToolCallRecord): boolean => {
    const end = call.postTool ??
      trace.list("model_exchange").find(({ sequence, newMessages }) =>
        sequence > getSequence(call) && newMessages.some(({ callId }) => callId === call.id)
      );
    return !end || end.sequence > sequence;
  };
  const matching = started.filter((call) => getMatchLength(call) > 0).sort((a, b) =>
    getMatchLength(a) - getMatchLength(b)
  );
  return matching.findLast(isInProgress) ?? matching.at(-1) ?? started.findLast(isInProgress);
}
