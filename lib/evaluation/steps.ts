import { parseSlashCommand } from "../agents/session/user.ts";
import type { CompiledStep, CompiledSteps } from "../case/compile_steps.ts";
import { CALL_KINDS } from "../case/step.ts";
import type { RunRecord } from "../trace/run_record.ts";
import { quote } from "../util/text.ts";
import { checkTurnBlocker } from "./blocker.ts";
import { evaluateCallStep } from "./call_step.ts";
import { type CheckResult, createResult, type Evaluator } from "./evaluator.ts";
import { evaluateQuestionStep } from "./question_step.ts";

/** Agents' built-in slash commands that send no request to the model. */
const LOCAL_COMMANDS = [
  ...["clear", "reset", "new", "compact", "compress", "model", "effort", "context", "cost", "usage", "status"],
  ...["rename", "add-dir", "plan", "mcp", "reload-plugins", "reload-skills"],
];

/** Evaluates each step. A step that was not reached fails, unless the step before it failed too. */
export const stepsEvaluator: Evaluator<CompiledSteps> = {
  evaluate({ steps }, run) {
    const { source } = run.case;
    let previousPassed = true;
    return steps.flatMap((compiled, index) => {
      const { step, path } = compiled;
      const result = step.user !== undefined
        ? evaluateUserStep(compiled, run)
        : step.compact
        ? evaluateCompactStep(compiled, run)
        : evaluateReplyStep(compiled, steps[index - 1], run);
      const isSkipped = result.code === "not_reached" && !previousPassed;
      previousPassed = result.status === "passed";
      if (previousPassed && step.user !== undefined && !step.expect) return [];
      return {
        ...result,
        ...isSkipped && { status: "skipped", summary: "not reached" } as const,
        label: getLabel(compiled),
        position: source.formatPosition(path),
        line: source.getLine(path),
      };
    });
  },
};

function getLabel({ step, call }: CompiledStep): string {
  const kind = (["user", "say", ...CALL_KINDS] as const).find((key) => step[key] !== undefined);
  const { user, say, read, write, edit, skill, mcp, subagent, question, tool } = step;
  const subject = user ?? say ?? call?.shell ?? read ?? (write ?? edit)?.path ?? skill ?? mcp ?? subagent?.prompt ??
    question?.text ?? tool;
  return kind ? `${kind} ${quote(subject!)}` : "compact";
}

function evaluateUserStep({ step, turn }: CompiledStep, run: RunRecord): CheckResult {
  const { trace, agent } = run;
  if (turn > trace.list("user_turn").length) {
    return createResult("not_reached", false, "the agent had stopped before this turn");
  }
  const rejection = trace.list("turn_rejected").find((event) => event.turn === turn);
  if (rejection) return createResult("unknown_command", false, rejection.message);
  const exchange = trace.list("model_exchange").find((exchange) => exchange.turn === turn && !exchange.aside);
  if (step.expect) {
    const failure = !exchange && checkTurnBlocker(step, turn, run);
    if (failure) return createResult(failure.code, false, failure.message);
    return createResult("outcome", !exchange, exchange ? "it reached the model, expected blocked" : "blocked");
  }
  const command = parseSlashCommand(step.user!);
  if (!exchange && !LOCAL_COMMANDS.includes(command!)) {
    const hint = command ? " check the command's inline shell and allowed-tools, or" : "";
    return createResult(
      "outcome",
      false,
      `it never reached the model:${hint} if a hook is to block it, add expect: blocked`,
    );
  }
  const isUnexpanded = command &&
    exchange?.newMessages.some(({ role, text, lastPart = text }) =>
      role === "user" && (agent.conversation?.extractPrompt?.(lastPart) ?? lastPart).trim() === step.user!.trim()
    );
  if (!isUnexpanded) return createResult("outcome", true, "sent");
  return createResult("unknown_command", false, `the agent has no command /${command}: the model got it as typed`);
}

function evaluateCompactStep({ entry, turn }: CompiledStep, run: RunRecord): CheckResult {
  const exchanges = run.trace.list("model_exchange");
  // Between turns, a match rule or a real model may have given the previous reply.
  const isOwnTurn = typeof run.case.compiled!.turns[turn - 1] === "object";
  const previousIndex = exchanges.findLastIndex((exchange) =>
    isOwnTurn ? exchange.turn < turn : exchange.entry === entry
  );
  if (previousIndex < 0) return createResult("not_reached", false, "there was no conversation to compact");
  const later = exchanges.slice(previousIndex + 1);
  const nextIndex = later.findIndex((exchange) => !exchange.aside && exchange.entry !== null);
  const passed = later.slice(0, nextIndex < 0 ? undefined : nextIndex).some((exchange) =>
    exchange.aside === "summary" && exchange.turn === turn
  );
  return createResult("compact", passed, passed ? "the agent compacted" : "the agent asked for no summary");
}

function evaluateReplyStep(compiled: CompiledStep, previous: CompiledStep, run: RunRecord): CheckResult {
  const { entry, step } = compiled;
  const exchanges = run.trace.list("model_exchange");
  if (exchanges.some((exchange) => exchange.entry === entry && exchange.reply)) {
    if (step.question) return evaluateQuestionStep(compiled, run);
    return step.say === undefined ? evaluateCallStep(compiled, run) : createResult("say", true, "said");
  }
  const missed = exchanges.find(({ miss }) => miss?.entry === entry);
  if (missed) return createResult(missed.problemCode!, false, missed.miss!.cause);
  const interruption = run.report.interruptions?.findLast(({ messageIndex }) => {
    const { sequence } = run.trace.list("agent_message")[messageIndex];
    return run.trace.list("user_turn").filter((turn) => turn.sequence < sequence).length === compiled.turn;
  });
  const reason = interruption
    ? `: ${interruption.cause}`
    : previous.step.say === undefined
    ? ""
    : ": its turn ended at the say before, and no Stop hook made it go on";
  return createResult("not_reached", false, `the agent never came to this step${reason}`);
}
