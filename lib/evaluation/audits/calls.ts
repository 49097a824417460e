import { isBackgroundCall } from "../../agents/background_calls.ts";
import { getCommand } from "../../core/shell_tools.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { getMatcher } from "../../mocks/engine/declarations.ts";
import { describeHook } from "../../trace/hook_identity.ts";
import { containsWords } from "../../trace/contains_words.ts";
import { hasFields } from "../../trace/correlate_calls.ts";
import { isPrerequisite } from "../../trace/prerequisites.ts";
import { listToolCalls, type RunRecord, type ToolCallRecord, wasStopped } from "../../trace/run_record.ts";
import { quote, truncate } from "../../util/text.ts";
import { type CheckResult, createProblem, type Evaluator } from "../evaluator.ts";
import { formatCall, formatOutputSuffix, listMatchingMocks } from "./shared.ts";

const CHECKS = [
  checkRejection,
  checkBlockApplied,
  checkHookReached,
  checkMockApplied,
  checkHookInput,
  checkResultOrder,
  checkOutcomeKnown,
  checkCommandEnded,
];

/** Reports our hook's errors, and the first check that each call fails. Calls to the case's MCP servers are excluded. */
export const callsAudit: Evaluator = {
  evaluate: (_, run) => [
    ...run.trace.list("hook_error").map(({ message }) =>
      createProblem("mock_not_applicable", `the hook blocked a call: ${message}`)
    ),
    ...listToolCalls(run).filter(({ call }) => !run.mcpNames.isHosted(call.native.tool))
      .flatMap((record) => CHECKS.values().map((check) => check(record, run)).find(Boolean) ?? []),
  ],
};

/** A step checks its own call, and a real model may make an invalid one. */
function checkRejection({ call, outcome, reason = "" }: ToolCallRecord, run: RunRecord): CheckResult | undefined {
  if (outcome !== "rejected" || !run.case.playbook || run.case.compiled?.turnOffsets) return undefined;
  return createProblem("call_rejected", `the agent rejected ${formatCall(call.native)}: ${truncate(reason, 300)}`);
}

/** Agents differ in which answers of a guard they accept. */
function checkBlockApplied(
  { id, call, outcome }: ToolCallRecord,
  { agent, trace }: RunRecord,
): CheckResult | undefined {
  const ignored = outcome === "ran" &&
    trace.list("hook_run").find(({ callId, event, status }) =>
      id && callId === id && status === "blocked" && (event === "PreToolUse" || event === "PermissionRequest")
    );
  if (!ignored) return undefined;
  return createProblem(
    "hook_failed",
    `${describeHook(ignored)} blocked ${
      formatCall(call.native)
    }, but ${agent.name} ignored that and ran it: print a JSON decision`,
  );
}

function checkHookReached(
  record: ToolCallRecord,
  { agent, case: { mocks } }: RunRecord,
): CheckResult | undefined {
  if (record.preTool || wasStopped(record) || isPrerequisite(record.id)) return undefined;
  const { native } = record.call;
  // The bypass audit checks the commands inside a call to an unhooked tool, so only a mock of that tool counts here.
  const isUnhooked = agent.tools.unhookedTools?.[native.tool!];
  const name = listMatchingMocks(mocks, native).find((name) => !isUnhooked || getMatcher(mocks, name).tool != null);
  if (!name) return undefined;
  const evidence = record.result.output === undefined
    ? "the hook never saw it, so it may have run"
    : "it got a result without the hook seeing it";
  return createProblem("hook_bypassed", `\`${name}\` covers ${formatCall(native)}, but ${evidence}`);
}

function checkMockApplied(record: ToolCallRecord, { agent }: RunRecord): CheckResult | undefined {
  const { call, preTool, postTool, outcome } = record;
  if (!preTool?.action || outcome !== "ran" && outcome !== null) return undefined;
  const { action: { kind }, receipt, decision } = preTool;
  const subject = `\`${decision.mock ?? "?"}\`: the ${kind} of ${formatCall(call.native)}`;
  if (postTool) {
    return createProblem(
      "mock_overridden",
      `${subject} lost to another hook, or was ignored, and ${
        formatCall(postTool)
      } ran: no hook can outbid a program mock`,
    );
  }
  // Without a receipt or a report, a rewrite leaves no evidence.
  if (kind === "rewrite" && !receipt && agent.limitations.outcomes) return undefined;
  return createProblem(
    "mock_not_applied",
    `${subject} ${kind === "deny" ? "did not reach the model" : "did not run"}${formatOutputSuffix(record)}`,
  );
}

/** Compares the model's call with the hook's. An agent CLI adds defaults, and other hooks may change the call first. */
function checkHookInput(record: ToolCallRecord, { agent, case: { mocks } }: RunRecord): CheckResult | undefined {
  const { call: { native }, modelCall, preTool, exchange } = record;
  if (!preTool || !exchange || wasStopped(record)) return undefined;
  const { decision } = preTool;
  const hookMatches = listMatchingMocks(mocks, decision);
  const fieldMatches = modelCall
    ? listMatchingMocks(mocks, modelCall).filter((name) => getMatcher(mocks, name).input !== undefined)
    : [];
  const missed = [...listMatchingMocks(mocks, native), ...fieldMatches].find((name) => !hookMatches.includes(name));
  const field = agent.command && findMissingField(native.input as JsonObject, decision.input);
  if (!missed && !field) return undefined;
  const subject = missed
    ? `\`${missed}\` covers ${formatCall(modelCall ?? native)}`
    : `the model's call ${formatCall(native)} has the field ${quote(field!)}`;
  return createProblem(
    "hook_input_mismatch",
    `${subject}, but the hook was given ${truncate(`${decision.tool ?? "?"}(${toJson(decision.input)})`, 200)}`,
  );
}

/** The hook may receive a shell's command under the name `command`, and a relative path as an absolute one. */
function findMissingField(modelInput: JsonObject, hookInput: unknown): string | undefined {
  return Object.keys(modelInput).find((key) => {
    const [expected, actual] = [modelInput[key], (hookInput as JsonObject | null)?.[key]];
    if (typeof expected !== "string") return expected !== null && !hasFields(hookInput, { [key]: expected });
    return expected !== getCommand(hookInput) &&
      !(typeof actual === "string" && actual.endsWith(expected.replace(/^\.\/?/, "")));
  });
}

/** The user's own agent may swap the results of parallel calls. Only a stub's output can show that. */
function checkResultOrder(
  { call, preTool, exchange, result }: ToolCallRecord,
  { agent, calls }: RunRecord,
): CheckResult | undefined {
  if (!agent.command || preTool?.action?.kind !== "stub" || !exchange || exchange.reply!.calls.length < 2) {
    return undefined;
  }
  const { output } = preTool.action;
  if (result.output === undefined || !output.trim() || containsWords(result.output, output)) return undefined;
  const other = calls.find((other) =>
    other.exchange === exchange && other.preTool?.action?.kind !== "deny" &&
    containsWords(other.result.output ?? "", output)
  );
  return other &&
    createProblem(
      "result_swapped",
      `the stub's output for ${formatCall(call.native)} was sent as the result of ${formatCall(other.call.native)}`,
    );
}

/** Whatever a command does after the run has been judged goes unobserved. */
function checkCommandEnded(
  { id, call, modelCall }: ToolCallRecord,
  { agent, report }: RunRecord,
): CheckResult | undefined {
  if (!report.unfinishedCallIds?.includes(id!) || isBackgroundCall(modelCall?.input, agent.tools)) return undefined;
  return createProblem(
    "command_unfinished",
    `the agent went on while ${
      formatCall(call.native)
    } was still running: use arguments to give it a longer timeout, or to run it in the background`,
  );
}

function checkOutcomeKnown(record: ToolCallRecord, { agent }: RunRecord): CheckResult | undefined {
  if (record.outcome !== null || agent.limitations.outcomes) return undefined;
  return createProblem(
    "unknown_outcome",
    `cannot tell what became of ${formatCall(record.call.native)}${formatOutputSuffix(record)}`,
  );
}
