// Interprets what a command hook printed and returned.
import type { JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { quote } from "../../util/text.ts";
import type { HookProcess, HookRun } from "../report.ts";
import { getString } from "./codec.ts";

/** The ways in which a hook's JSON can block. Each returns the reason, or `false` if `output` does not block that way. */
const BLOCK_FORMS = {
  decisionBlock: ({ decision, reason }) => decision === "block" && reason,
  decisionDeny: ({ decision, reason }) => decision === "deny" && reason,
  stop: (output) => output.continue === false && output.stopReason,
  permission: (output) => output.permissionDecision === "deny" && output.permissionDecisionReason,
  behavior: ({ behavior, message }) => behavior === "deny" && message,
  nestedPermission: ({ hookSpecificOutput, reason }) => {
    const { permissionDecision, permissionDecisionReason = reason, decision } = Object(hookSpecificOutput);
    return permissionDecision === "deny" ? permissionDecisionReason : decision?.behavior === "deny" && decision.message;
  },
} satisfies Record<string, (output: JsonObject) => unknown>;

const EVENT_ALIASES = new Map(Object.entries({
  BeforeTool: "PreToolUse",
  AfterTool: "PostToolUse",
  BeforeAgent: "UserPromptSubmit",
  AfterAgent: "Stop",
  PreCompress: "PreCompact",
  userPromptSubmitted: "UserPromptSubmit",
  agentStop: "Stop",
}));

/** How one agent reads the result of a hook. */
export interface HookDialect {
  blockForms: readonly (keyof typeof BLOCK_FORMS)[];
  /** Whether an exit status other than 0 blocks. By default only 2 does. */
  isBlockingStatus?(result: HookResult): boolean;
  /** The name of the event, if `input` may have no `hook_event_name`. */
  getEvent?(input: JsonObject): string;
}

/** What a hook returned on `event`. */
export interface HookResult {
  event: string;
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** Claude Code's name for an event, if it has one. */
export function normalizeEvent(name: string): string {
  return EVENT_ALIASES.get(name) ?? name.charAt(0).toUpperCase() + name.slice(1);
}

/** The status that follows from `result`. */
export function interpretResult(
  result: HookResult,
  { blockForms, isBlockingStatus = ({ exitCode }) => exitCode === 2 }: HookDialect,
): Pick<HookRun, "status" | "blockReason" | "failure"> {
  const { event, exitCode, stdout, stderr } = result;
  const output = tryParseJson(stdout);
  const reasons = blockForms.map((form) => BLOCK_FORMS[form](Object(output))).filter((reason) => reason !== false);
  const jsonReason = reasons.length > 0 ? String(reasons.find(Boolean) ?? "") : undefined;
  if (exitCode !== 0) {
    if (isBlockingStatus(result)) return { status: "blocked", blockReason: stderr || (jsonReason ?? stdout) };
    const cause = exitCode === 2
      ? "crashed, or exited 2 where the agent ignores that status"
      : `crashed or is missing, with status ${exitCode}`;
    const hint = exitCode === 126
      ? ". If its script lacks the execute bit, run chmod +x on it"
      : exitCode === 1 && event === "PreToolUse"
      ? ". If it is meant to block the call, exit with status 2"
      : "";
    return { status: "failed", failure: cause + (stderr.trim() && `: ${quote(stderr.trim(), 300)}`) + hint };
  }
  if (event === "PreToolUse" && stdout.trim().startsWith("{") && output === undefined) {
    return { status: "failed", failure: `printed broken JSON, which lets the call through: ${quote(stdout, 300)}` };
  }
  return jsonReason === undefined ? { status: "ok" } : { status: "blocked", blockReason: jsonReason };
}

/**
 * The runs of the recorded `processes`, reconciled with those that the agent `reported`. Only the agent knows that a hook
 * timed out or that its JSON was invalid, and only the agent reports a hook that starts with no shell.
 */
export function listHookRuns(
  processes: readonly HookProcess[],
  dialect: HookDialect,
  reported: readonly HookRun[],
): HookRun[] {
  const runs = processes.map((process) => toHookRun(process, dialect));
  const unclaimed = new Set(runs);
  // A run with the same status is claimed first, so that no other report takes it.
  const claim = (reports: readonly HookRun[], isMatch: (run: HookRun, report: HookRun) => boolean): HookRun[] =>
    reports.filter((report) => {
      const run = unclaimed.values().find((run) => run.event === report.event && isMatch(run, report));
      if (run && report.status === "failed" && run.status !== "failed") {
        const failure = run.status === "unfinished" ? "timed out" : report.failure;
        Object.assign(run, {
          status: "failed",
          failure,
          blockReason: undefined,
          durationMs: run.durationMs ?? report.durationMs,
        });
      }
      return !(run && unclaimed.delete(run));
    });
  const isSameCall = (run: HookRun, { callId = run.callId }: HookRun): boolean => run.callId === callId;
  const matchers: Parameters<typeof claim>[1][] = [
    (run, report) => run.status === report.status && isSameCall(run, report),
    (run, report) => run.status === report.status && run.status !== "ok",
    (run, report) => report.status === "failed" && run.status === "unfinished",
    (run, report) => report.status === "failed" && isSameCall(run, report) && run.status === "blocked",
    (run, report) => report.status === "ok" && isSameCall(run, report),
    (run, report) => report.status === "ok" && run.status === "ok",
  ];
  return [...runs, ...matchers.reduce(claim, [...reported])];
}

/** Gemini CLI and Qwen Code log each event on which a hook exited non-zero. Returns those that none of `runs` explains. */
export function listUnexplainedFailures(log: string, runs: readonly HookRun[]): HookRun[] {
  const namesByEvent = new Map(
    Array.from(log.matchAll(/Hook\(s\) (\[.*\]) failed for event (\w+)/g), ([, names, event]) => [event, names]),
  );
  return Array.from(namesByEvent, ([event, names]): HookRun => ({
    event: normalizeEvent(event),
    status: "failed",
    failure: `crashed, is missing or timed out: ${names}`,
  })).filter(({ event }) => !runs.some((run) => run.event === event && run.status !== "ok"));
}

function toHookRun(process: HookProcess, dialect: HookDialect): HookRun {
  const { command, input, stdout, stderr, exitCode, wasKilled, durationMs, callId, afterSequence } = process;
  const event = normalizeEvent(getString(input, "hook_event_name") ?? dialect.getEvent?.(input) ?? "Unknown");
  return {
    ...{ event, command, output: stdout + stderr, exitCode, durationMs, callId, afterSequence },
    subject: getString(input, "tool_name") ?? getString(input, "toolName"),
    ...wasKilled || exitCode === undefined
      ? { status: "unfinished" }
      : interpretResult({ event, exitCode, stdout, stderr }, dialect),
  };
}
