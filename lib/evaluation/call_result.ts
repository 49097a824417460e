// The checks on what a step's call returned: `exit_code`, `error` and `result`.
import type { ToolOutput } from "../agents/tool_output.ts";
import { isFileStep, type Step } from "../case/step.ts";
import type { Diagnostic } from "../core/diagnostic.ts";
import { describePredicate, matchesOutput, toForms } from "../matching/predicate.ts";
import { createInterceptions } from "../mocks/engine/declarations.ts";
import { listMissingCommands } from "../trace/missing_commands.ts";
import { describeOutcome, type RunRecord, type ToolCallRecord, wasStopped } from "../trace/run_record.ts";
import { getToolOutput } from "../trace/tool_outputs.ts";
import { quote, truncate } from "../util/text.ts";

/** The status with which a shell reports that it did not find a command. */
const NOT_FOUND_STATUS = 127;

/** Checks the status of a `shell` step's command. */
export function checkExitCode(
  step: Step,
  record: ToolCallRecord,
  { exitCode }: ToolOutput,
  run: RunRecord,
): Diagnostic | undefined {
  if (step.shell === undefined) return undefined;
  if (step.exit_code !== undefined) {
    if (exitCode === undefined) return describeUnobservedStatus("exit_code", record, run);
    if (exitCode === step.exit_code) return undefined;
    return { code: "exit_code", message: `its exit code is ${exitCode}, expected ${step.exit_code}` };
  }
  const [name] = listMissingCommands(record, run);
  const isMockStatus = record.preTool?.action?.kind === "stub" ||
    record.hasMockedProgram &&
      createInterceptions(run.case.mocks.decls).some(({ actions }) =>
        actions.some((action) => action.kind === "stub" && action.exitCode === NOT_FOUND_STATUS)
      );
  if (name === undefined && (exitCode !== NOT_FOUND_STATUS || isMockStatus)) return undefined;
  const detail = name === undefined ? `its exit code is ${NOT_FOUND_STATUS}` : quote(name);
  const expected = exitCode === undefined ? "" : `: ${exitCode}`;
  return {
    code: "command_not_found",
    message: `command not found (${detail}): ${
      explainUnmatchedUse(record, run)
    }if that is intended, add exit_code${expected}`,
  };
}

/** Names the use that a shim reported as not found, because no mock of its program matched. */
function explainUnmatchedUse(record: ToolCallRecord, run: RunRecord): string {
  const { text = "" } = getToolOutput(record, run);
  const use = run.calls.map(({ decision }) => decision).findLast(({ program, mock }) =>
    program !== undefined && mock === null && text.includes(`${program}: command not found`)
  );
  if (!use) return "";
  const { args } = use.input as { args: string };
  return `${use.program} is not installed, and no mock of it matched the arguments ${quote(args, 200)}. Add one, or `;
}

/** Checks whether the tool of any other step failed. */
export function checkError(
  step: Step,
  record: ToolCallRecord,
  { exitCode }: ToolOutput,
  run: RunRecord,
): Diagnostic | undefined {
  const { call, outcome, preTool, postTool, mcpCall, result } = record;
  if (step.shell !== undefined || outcome === "blocked") return undefined;
  const action = outcome === "mocked" ? preTool?.action : undefined;
  const hasFailed = outcome === "rejected" || action?.kind === "deny" || result.isError || Boolean(exitCode) ||
    postTool?.error !== undefined || Boolean(mcpCall?.result?.isError);
  if (step.error !== undefined && !hasFailed && call.kind === "shell" && exitCode === undefined) {
    return describeUnobservedStatus("error", record, run);
  }
  if (step.error) return hasFailed ? undefined : { code: "error", message: "the tool succeeded, expected an error" };
  if (!hasFailed) return undefined;
  if (step.error === false) return { code: "tool_failed", message: "the tool failed, expected no error" };
  // The case itself declares a mock's failure, and `expect: rejected` states one.
  const isDeclared = step.expect === "rejected" || outcome === "mocked" && action?.kind !== "rewrite";
  if (isDeclared || !isFileStep(step) && step.result !== undefined) return undefined;
  return { code: "tool_failed", message: "the tool failed: if that is intended, add error: true" };
}

/** Checks a step's `result`, which one of `texts` must satisfy. */
export function checkResult(
  step: Step,
  record: ToolCallRecord,
  texts: readonly string[],
  { isTruncated, isPartial }: ToolOutput,
): Diagnostic | undefined {
  if (step.result === undefined) return undefined;
  const actual = describeOutcome(record.outcome, record.blockedBy);
  if (texts.length === 0) {
    if (record.result.output === undefined) {
      return { code: "missing_result", message: `${actual}, but the model never got its result` };
    }
    const cause = isTruncated ? "the agent did not return its long output" : "the agent's format is not recognized";
    return { code: "result_unobservable", message: `${actual}, but its result cannot be observed: ${cause}` };
  }
  // Some agents trim a command's output.
  const forms = toForms(step.result);
  const isTrimmed = step.shell !== undefined && !wasStopped(record);
  const matches = (text: string): boolean =>
    matchesOutput(forms, text) ||
    isTrimmed && matchesOutput({ ...forms, equals: forms.equals?.trim() }, text.trim()) ||
    isTrimmed && /[^\n]$/.test(text) && matchesOutput(forms, `${text}\n`);
  if (texts.some(matches)) return undefined;
  const subject = isPartial ? "the part of its long output that the agent kept" : "its result";
  return { code: "result", message: `${actual}, but ${subject} fails ${truncate(describePredicate(forms), 200)}` };
}

function describeUnobservedStatus(key: string, { preTool }: ToolCallRecord, { agent }: RunRecord): Diagnostic {
  const cause = preTool?.action?.kind === "deny"
    ? "a mock denied the command"
    : agent.command
    ? "add tool_response: { exit_code } to the PostToolUse event"
    : "the agent reported no exit code, as for a command that is in the background or was killed";
  return { code: "exit_code_unobservable", message: `${key} cannot be observed: ${cause}` };
}
