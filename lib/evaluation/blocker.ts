// A step's `by`.
import type { HookRun } from "../agents/report.ts";
import type { Step } from "../case/step.ts";
import type { Diagnostic } from "../core/diagnostic.ts";
import { describePredicate, matchesPredicate } from "../matching/predicate.ts";
import { describeHook, type HookComponent, toIdentity } from "../trace/hook_identity.ts";
import { listBlockingRuns, PROMPT_EVENT } from "../trace/hook_verdicts.ts";
import { describeOutcome, type RunRecord, type ToolCallRecord } from "../trace/run_record.ts";
import { quote } from "../util/text.ts";

/** Checks that the hook or rule in `by` blocked the call of `record`. */
export function checkCallBlocker({ by }: Step, record: ToolCallRecord, run: RunRecord): Diagnostic | undefined {
  if (!by) return undefined;
  const { outcome, blockedBy, blockingRules = [] } = record;
  if (blockedBy === "hook") {
    const blockingRuns = [...listBlockingRuns(record, run), ...findModuleBlock(record, run)];
    // Some agents block a call if its hook crashes.
    const crash = run.trace.list("hook_run").find(({ callId, failure }) =>
      failure && record.id && callId === record.id
    );
    return crash && blockingRuns.length === 0
      ? createMismatch(`blocked only because ${describeHook(crash)} failed`, by)
      : checkHooks(by, blockingRuns, run);
  }
  if (blockedBy !== "rule" || by.rule === undefined && blockingRules.length === 0) {
    return createMismatch(describeOutcome(outcome, blockedBy), by);
  }
  if (blockingRules.length === 0) {
    return { code: "unknown_blocker", message: `blocked by ${run.agent.name} itself, which names no permission rule` };
  }
  if (blockingRules.some((rule) => by.rule !== undefined && matchesPredicate(by.rule, rule))) return undefined;
  return createMismatch(`blocked by the rule ${blockingRules.map((rule) => quote(rule)).join(" and ")}`, by);
}

/** Checks that the hook in `by` blocked the user's turn with the number `turn`. */
export function checkTurnBlocker({ by }: Step, turn: number, run: RunRecord): Diagnostic | undefined {
  if (!by) return undefined;
  const [start, end = Infinity] = run.trace.list("user_turn").slice(turn - 1).map(({ sequence }) => sequence);
  const hookRuns = run.report.hookRuns.filter(({ event, status, afterSequence = -1 }) =>
    [PROMPT_EVENT, "UserPromptExpansion"].includes(event) && status === "blocked" && afterSequence >= start &&
    afterSequence < end
  );
  return checkHooks(by, hookRuns, run);
}

/** The agent names only the plugin, which identifies the module if it has no other. */
function findModuleBlock({ blockingPlugin }: ToolCallRecord, { inventory }: RunRecord): HookRun[] {
  const modules = inventory.filter((entry) => entry.kind === "hook" && !entry.event && entry.plugin === blockingPlugin);
  if (blockingPlugin === undefined || modules.length !== 1) return [];
  return [{ event: "PreToolUse", status: "blocked", ...toIdentity(modules[0] as HookComponent) }];
}

function checkHooks(
  by: Step["by"] & object,
  hookRuns: readonly HookRun[],
  { agent }: RunRecord,
): Diagnostic | undefined {
  const { hook } = by;
  if (hook === undefined) {
    return createMismatch(`blocked by ${hookRuns.map(describeHook).join(" and ") || "a hook"}`, by);
  }
  const commands = hookRuns.flatMap(({ command }) => command ?? []);
  if (commands.some((command) => matchesPredicate(hook, command))) return undefined;
  return commands.length === 0
    ? { code: "unknown_blocker", message: `blocked, but ${agent.name} does not report by which hook` }
    : createMismatch(`blocked by ${hookRuns.map(describeHook).join(" and ")}`, by);
}

function createMismatch(actual: string, { hook, rule }: Step["by"] & object): Diagnostic {
  const expected = `${hook === undefined ? "rule" : "hook"} ${describePredicate((hook ?? rule)!)}`;
  return { code: "blocker", message: `${actual}, expected by: ${expected}` };
}
