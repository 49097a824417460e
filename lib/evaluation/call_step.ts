import type { ToolOutput } from "../agents/tool_output.ts";
import { type CompiledStep, DEFAULT_ANSWER } from "../case/compile_steps.ts";
import { isFileStep, type Step } from "../case/step.ts";
import { describeHiddenPermission } from "../case/validate_steps.ts";
import type { Diagnostic } from "../core/diagnostic.ts";
import { splitMcpName, stripServerPrefix } from "../core/mcp_names.ts";
import { getCallPurpose, setCallPurpose } from "../llm/conversation/call_ids.ts";
import { NOT_OFFERED } from "../llm/conversation/reply.ts";
import { containsWords } from "../trace/contains_words.ts";
import { listBlockMessages } from "../trace/hook_verdicts.ts";
import { createToolCatalog, listOfferedTools } from "../trace/model_exchanges.ts";
import { describeOutcome, type RunRecord, type ToolCallRecord } from "../trace/run_record.ts";
import { getToolOutput } from "../trace/tool_outputs.ts";
import { findNearest } from "../util/suggest.ts";
import { quote } from "../util/text.ts";
import { checkCallBlocker } from "./blocker.ts";
import { checkError, checkExitCode, checkResult } from "./call_result.ts";
import { type CheckResult, createResult } from "./evaluator.ts";
import { listStepCauses } from "./step_causes.ts";

/** Evaluates a step whose call the model has made. */
export function evaluateCallStep({ entry, step }: CompiledStep, run: RunRecord): CheckResult {
  const record = run.calls.findLast(({ exchange, id }) =>
    exchange?.entry === entry && getCallPurpose(id) !== "before"
  )!;
  const resultCall = findResultCall(record, run);
  const output = getToolOutput(resultCall, run);
  const outputs = record.blockedBy === "hook"
    ? listBlockMessages(record, run)
    : listOutputs(step, resultCall, output, run);
  const failure = checkOutcome(step, record, run) ?? checkCallBlocker(step, record, run) ?? checkServerResult(record) ??
    checkExitCode(step, record, output, run) ?? checkError(step, record, output, run) ??
    checkResult(step, resultCall, outputs, output) ??
    checkToolName(step, record, run);
  if (!failure) return createResult("outcome", true, describeOutcome(record.outcome, record.blockedBy));
  const received = resultCall.result.output;
  const details = outputs.length > 0
    ? [`${record.outcome === "blocked" ? "the model got" : "its result is"} ${quote(outputs.join("\n"), 300)}`]
    : received === undefined
    ? []
    : [`the model got ${quote(received, 300)}`];
  return createResult(failure.code, false, failure.message, [...details, ...listStepCauses(step, record, run)]);
}

function checkOutcome(
  step: Step,
  { outcome, blockedBy, preTool, prompt, hasMockedProgram }: ToolCallRecord,
  { agent }: RunRecord,
): Diagnostic | undefined {
  const expectsPrompt = step.asked ?? (step.answer && true);
  if (preTool?.action && expectsPrompt !== undefined) {
    return { code: "permission_hidden", message: describeHiddenPermission(preTool.decision.mock) };
  }
  if (outcome === null) {
    const hint = agent.limitations.outcomes ? ": post a PostToolUse event after each call" : "";
    return { code: "unknown_outcome", message: `cannot tell what became of it${hint}` };
  }
  const expected = step.expect ? [step.expect] : step.answer === "deny" ? ["blocked"] : ["ran", "mocked"];
  const isDenialIgnored = outcome === "ran" && prompt?.allowed === false;
  const actual = describeOutcome(outcome, blockedBy) + (isDenialIgnored ? " although the user denied it" : "");
  // Some agents reject a call for a missing file or a missing `old` text, where others run it and report a failure.
  const isFileError = outcome === "rejected" && isFileStep(step) && expected.includes("ran");
  if (!expected.includes(outcome) && !isFileError && !(hasMockedProgram && step.expect === "mocked")) {
    return { code: "outcome", message: `${actual}, expected ${expected.join(" or ")}` };
  }
  if (expectsPrompt !== undefined && expectsPrompt !== (prompt !== undefined)) {
    return {
      code: "asked",
      message: expectsPrompt ? `${actual}, but the user was not asked` : "the user was asked, expected no prompt",
    };
  }
}

function checkServerResult({ mcpCall }: ToolCallRecord): Diagnostic | undefined {
  if (mcpCall && !mcpCall.result && !mcpCall.error && !mcpCall.isCancelled) {
    return { code: "missing_result", message: "the server gave no result" };
  }
}

/** A misspelled tool is rejected too, which proves nothing about the intended tool. */
function checkToolName(
  { tool, mcp }: Step,
  { outcome }: ToolCallRecord,
  { agent, trace, mcpNames }: RunRecord,
): Diagnostic | undefined {
  if (!(tool ?? mcp) || outcome !== "rejected") return undefined;
  const [server, name = (tool ?? mcp)!] = mcp && splitMcpName(mcp) || [];
  const known = [
    ...createToolCatalog(trace, agent.tools, mcpNames).keys(),
    ...listOfferedTools(trace).map(({ name }) => name),
  ]
    .filter((name) => name !== NOT_OFFERED);
  // Names are compared without the server's prefix, which would make them all similar.
  const candidates = server
    ? known.flatMap((name) =>
      stripServerPrefix(name, server) ?? (name.startsWith(`${server}.`) ? name.slice(server.length + 1) : [])
    )
    : known;
  if (server && candidates.length === 0) {
    return {
      code: "unknown_mcp_server",
      message: `rejected, but no tool of ${server} was on offer: check its name, and that it starts`,
    };
  }
  const nearest = findNearest(name, candidates);
  if (nearest && nearest !== name) {
    return { code: "misspelled_tool", message: `rejected, but for its spelling: did you mean "${nearest}"?` };
  }
}

/** The call that returns the step's result. A subagent's answer may be the result of a later call. */
function findResultCall(record: ToolCallRecord, { calls }: RunRecord): ToolCallRecord {
  const waitId = getCallPurpose(record.id) === "spawn" && setCallPurpose(record.id!, "wait");
  return calls.find(({ id }) => id === waitId) ?? record;
}

/** The texts that a step's `result` tests. A skill's text may follow the result itself. */
function listOutputs(step: Step, record: ToolCallRecord, { text }: ToolOutput, { trace }: RunRecord): string[] {
  const { output } = record.result;
  if (output === undefined) return [];
  if (record.outcome === "blocked") return [output];
  // Each agent wraps a subagent's answer differently.
  const answer = step.subagent && record.outcome === "ran" && (step.subagent.steps?.at(-1)?.say ?? DEFAULT_ANSWER);
  if (answer && containsWords(output, answer)) return [answer];
  if (text === undefined) return [];
  if (step.skill === undefined) return [text];
  const { newMessages = [] } =
    trace.list("model_exchange").find(({ sequence, newMessages }) =>
      sequence > record.exchange!.sequence && newMessages.some(({ role, text }) => role === "tool" && text === output)
    ) ?? {};
  return [text, ...newMessages.filter(({ role }) => role === "user" || role === "aside").map(({ text }) => text)];
}
