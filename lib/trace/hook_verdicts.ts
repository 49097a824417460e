// What the set-up's hooks decided, in one form for all agents.
import { relative } from "node:path";
import type { HookRun } from "../agents/report.ts";
import { parseSlashCommand } from "../agents/session/user.ts";
import { listToolCalls, type RunRecord, type ToolCallRecord } from "./run_record.ts";

/** One decision of a hook, or of all the hooks on an event if the agent does not report them separately. */
export interface HookVerdict extends Pick<HookRun, "command" | "location" | "candidates"> {
  /** Equal for the verdicts of one hook on one tool in one directory, in any run of the same set-up. */
  key: string;
  /** In Claude Code's naming, unless the agent reports its own. */
  event: string;
  /** Present if the hook blocked. It may be empty. */
  blockReason?: string;
  /** The call that it judged. */
  record?: ToolCallRecord;
  /** The directory in which it ran, relative to the workspace. */
  directory: string;
}

/** The event of a verdict on a user's turn. */
export const PROMPT_EVENT = "UserPromptSubmit";

type Decision = Pick<HookRun, "event" | "command" | "componentId" | "location" | "candidates" | "blockReason">;

/** Lists each time that a hook blocked, or let something through. Runs that failed are left out. */
export function listHookVerdicts(run: RunRecord): HookVerdict[] {
  const hookRuns = run.trace.list("hook_run").filter(({ status, isScripted }) =>
    (status === "ok" || status === "blocked") && !isScripted
  );
  const runsByCall = Map.groupBy(hookRuns, ({ callId }) => callId);
  const createVerdict = ({ componentId, ...decision }: Decision, record?: ToolCallRecord): HookVerdict => {
    // Each run has its own temporary directory.
    const identity = componentId ?? decision.command?.replace(/\/understudy-[\da-f]+\//g, "/");
    const directory = relative(run.workspace, record?.preTool?.cwd ?? run.workspace);
    return {
      ...decision,
      key: JSON.stringify([decision.event, identity, record?.call.native.tool, directory]),
      record,
      directory,
    };
  };
  return [
    ...listToolCalls(run).flatMap((record) =>
      listCallDecisions(record, record.id && runsByCall.get(record.id) || []).map((each) => createVerdict(each, record))
    ),
    ...[...(runsByCall.get(undefined) ?? []).map((each) => toDecision(each, "")), ...listTurnDecisions(run)]
      .map((each) => createVerdict(each)),
  ];
}

/** The runs of the hooks that blocked the call of `record`. */
export function listBlockingRuns({ id }: ToolCallRecord, { trace }: RunRecord): HookRun[] {
  return trace.list("hook_run").filter(({ callId, status }) => id && callId === id && status === "blocked");
}

/** The messages of the hooks that blocked the call of `record`, without the agent's wrapper text. */
export function listBlockMessages(record: ToolCallRecord, run: RunRecord): string[] {
  // If several hooks block, the agent may pass on any one message.
  const messages = listBlockingRuns(record, run).flatMap(({ blockReason, output }) => blockReason ?? output ?? []);
  return (messages.length > 0 ? messages : [record.reason ?? []].flat()).map((message) => message.trim());
}

function toDecision(hookRun: HookRun, defaultReason: string): Decision {
  const { event, command, componentId, location, candidates, status, blockReason, output } = hookRun;
  const reason = status === "blocked" ? blockReason ?? output ?? defaultReason : undefined;
  return { event, command, componentId, location, candidates, blockReason: reason };
}

/** The `hookRuns` of a call, and the decisions that only its outcome shows. */
function listCallDecisions(record: ToolCallRecord, hookRuns: readonly HookRun[]): Decision[] {
  const { outcome, blockedBy, reason = "", postToolBlock, preTool, postTool } = record;
  const decisions = hookRuns.map((each) => toDecision(each, blockedBy === "hook" ? reason : ""));
  const hasReportedBlock = hookRuns.some(({ status }) => status === "blocked");
  // Our own deny can hide a hook's.
  const wasAllowed = blockedBy !== "hook" && preTool && preTool.action?.kind !== "deny" && outcome !== null;
  if (wasAllowed) decisions.push({ event: "PreToolUse" });
  if (blockedBy === "hook" && !hasReportedBlock) decisions.push({ event: "PreToolUse", blockReason: reason });
  if (postToolBlock !== undefined || postTool && postTool.error === undefined && !hasReportedBlock) {
    decisions.push({ event: "PostToolUse", blockReason: postToolBlock });
  }
  return decisions;
}

/** A turn that sent no request was blocked, unless it is a slash command that no step expects to be blocked. */
function listTurnDecisions({ trace, report, exit, case: { compiled } }: RunRecord): Decision[] {
  const isReported = report.hookRuns.some(({ event, status }) => event === PROMPT_EVENT && status === "blocked");
  return trace.list("user_turn").flatMap(({ text }, index): Decision | [] => {
    const turn = index + 1;
    if (trace.list("model_exchange").some((exchange) => exchange.turn === turn && !exchange.aside)) {
      return { event: PROMPT_EVENT };
    }
    const mayBeLocal = parseSlashCommand(text) &&
      !compiled?.steps.some((each) => each.turn === turn && each.step.user && each.step.expect);
    if (isReported || mayBeLocal) return [];
    return { event: PROMPT_EVENT, blockReason: report.stdout.trim() || exit.stderr.trim().split("\n").at(-1) };
  });
}
