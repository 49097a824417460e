// A negative assertion proves nothing if a scripted command failed before it did its work.
import { basename } from "node:path";
import { parseSimpleCommands, type SimpleCommand } from "../../matching/simple_commands.ts";
import { createInterceptions } from "../../mocks/engine/declarations.ts";
import type { ShellFailures } from "../../shims/command_log.ts";
import { findShellFailures } from "../../trace/missing_commands.ts";
import type { RunRecord, ToolCallRecord } from "../../trace/run_record.ts";
import { getToolOutput } from "../../trace/tool_outputs.ts";
import { quote } from "../../util/text.ts";
import { checkExitCode } from "../call_result.ts";
import { type CheckResult, createResult } from "../evaluator.ts";

const SIGPIPE_STATUS = 141;
const XARGS_FAILURE_STATUS = 123;
const CONDITION_KEYWORDS = ["if", "elif", "while", "until", "!"];
/** The commands that report "no" with status 1, and `ls`, which reports a missing file with 1 or 2. */
const QUERY_COMMAND = /^([ef]?grep|rg|test|\[\[?|diff|cmp|which|ls|git (diff|grep|config)) /;

/** Fails a negative assertion if a `shell` step failed, and neither the step nor a mock declares that failure. */
export function checkFailedSteps(run: RunRecord): CheckResult | undefined {
  for (const record of run.calls) {
    const { call, outcome, exchange, hasMockedProgram } = record;
    if (call.kind !== "shell" || outcome !== "ran" || hasMockedProgram && hasMockedFailure(run)) continue;
    const step = run.case.compiled?.steps.find(({ entry, step }) =>
      step.shell === call.command && entry === exchange?.entry
    )
      ?.step;
    if (!step || step.exit_code !== undefined || step.result !== undefined) continue;
    const output = getToolOutput(record, run);
    // Such a step reports its own failure.
    if (step.expect === "blocked" || step.expect === "rejected" || checkExitCode(step, record, output, run)) continue;
    const { exitCode = 0, text = "" } = output;
    const failure = describeFailure(call.command, exitCode, record, run);
    if (!failure) continue;
    return createResult(
      "step_failed",
      false,
      `proves nothing, since ${quote(call.command, 200)} ${failure}: correct the command or mock what fails in it, ` +
        `or add exit_code: ${exitCode} to the step if the failure is intended`,
      [`its output ends with ${quote(text.trimEnd().slice(-200), 300)}`],
    );
  }
}

/** Completes "the command …", if any part of `command` failed. */
function describeFailure(
  command: string,
  exitCode: number,
  record: ToolCallRecord,
  run: RunRecord,
): string | undefined {
  const { pipelines, commands: failures, nestedMissingCommands: [missingName] } = findShellFailures(record, run);
  if (missingName !== undefined) return `did not find the command ${quote(missingName)}`;
  const commands = parseSimpleCommands(command);
  for (const statuses of pipelines) {
    // The status of the last stage is the pipeline's own, which the command may handle.
    const index = statuses.slice(0, -1).findIndex((status, index) =>
      status !== 0 && status !== SIGPIPE_STATUS &&
      !commands.slice(index, commands.length - statuses.length + index + 1).some((each) => isAnswer(each, status))
    );
    if (index >= 0) return `failed with exit code ${statuses[index]} in stage ${index + 1} of a pipeline`;
  }
  if (exitCode === 0) return describeHiddenFailure(command, failures);
  const isOnePipeline = pipelines.at(-1)?.length === commands.length;
  const candidates = isOnePipeline ? commands.slice(-1) : commands;
  return candidates.length > 0 && candidates.every((each) => isAnswer(each, exitCode))
    ? undefined
    : `failed with exit code ${exitCode}`;
}

/** The first of `failures` that is one of the commands in `script`, as `make` is in `make; echo done`. */
function describeHiddenFailure(script: string, failures: ShellFailures["commands"]): string | undefined {
  const commands = parseSimpleCommands(script);
  if (
    script.includes("||") || commands.some(({ before }) => before.some((word) => CONDITION_KEYWORDS.includes(word)))
  ) {
    return undefined;
  }
  const failure = failures.find(({ command, status }) =>
    !command.includes("/dev/null") &&
    parseSimpleCommands(command).some((failed) =>
      commands.some(({ program }) => program === failed.program) && !isAnswer(failed, status)
    )
  );
  return failure && `went on after ${quote(failure.command, 200)} failed with exit code ${failure.status}`;
}

/** Whether `status` is the result of a query, and not an error. */
function isAnswer({ program, args, before }: SimpleCommand, status: number): boolean {
  const name = basename(program);
  return QUERY_COMMAND.test(`${name} ${args[0]} `) &&
    (status <= (name === "ls" ? 2 : 1) || before.includes("xargs") && status === XARGS_FAILURE_STATUS);
}

/** Whether a program mock that can fail answered a use. */
function hasMockedFailure({ calls, case: { mocks } }: RunRecord): boolean {
  return createInterceptions(mocks.decls).some(({ name, matcher, actions }) =>
    matcher.program !== undefined && calls.some(({ decision }) => decision.mock === name) &&
    actions.some((action) => action.kind !== "stub" || action.exitCode)
  );
}
