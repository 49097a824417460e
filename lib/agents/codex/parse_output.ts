import type { JsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";
import { resolveHookBlock } from "../hook/hook_command.ts";
import { type HookDialect, listHookRuns, normalizeEvent } from "../hook/hook_runs.ts";
import {
  type AgentOutput,
  type AgentReport,
  createBlockedOutcome,
  type HookRun,
  type ReportedOutcome,
} from "../report.ts";
import { parseMessages } from "../session/channel.ts";
import { listNotifications } from "../session/json_rpc.ts";
import { decodeResult } from "./decode_result.ts";

/** The `statusMessage` that identifies our hook, which may share a file with the user's. */
export const OWN_HOOK_STATUS = "Understudy";

const DIALECT: HookDialect = { blockForms: ["nestedPermission", "decisionBlock", "stop"] };

interface CompletedHook {
  /** Ends with the id of its call. */
  id: string;
  sourcePath: string;
  eventName: string;
  statusMessage: string | null;
  durationMs: number;
  status: string;
  entries: { kind: string; text: string }[];
}

interface CompletedItem {
  threadId: string;
  turnId: string;
  item: { id: string; type: string; status?: string; text?: string };
}

/** Parses the output of `codex app-server`. */
export function parseOutput({ stdout, stderr, hookProcesses }: AgentOutput): AgentReport {
  const messages = parseMessages(stdout);
  const mainThreadId = listNotifications(messages, "turn/started")[0]?.threadId;
  const items = listNotifications<CompletedItem>(messages, "item/completed");
  const completedIds = new Set(items.map(({ item }) => item.id));
  const replies = items.filter(({ threadId, item }) => threadId === mainThreadId && item.type === "agentMessage");
  const reportedRuns = messages.flatMap((message, messageIndex) =>
    listHooks([message]).filter(({ statusMessage }) => statusMessage !== OWN_HOOK_STATUS).map((hook): HookRun => ({
      event: normalizeEvent(hook.eventName),
      status: hook.status === "failed" ? "failed" : hook.status === "completed" ? "ok" : "blocked",
      output: getHookOutput(hook),
      failure: hook.status === "failed" ? `failed: ${quote(getHookError(hook), 300)}` : undefined,
      durationMs: hook.durationMs,
      callId: hook.id.split(`${hook.sourcePath}:`)[1],
      messageIndex,
    }))
  );
  return {
    stdout: [...new Map(replies.map(({ turnId, item }) => [turnId, `${item.text}\n`])).values()].join(""),
    version: /"userAgent":"[^"/]*\/([^\s"]+)/.exec(stdout)?.[1],
    hookRuns: listHookRuns(hookProcesses, DIALECT, reportedRuns),
    unfinishedCallIds: listNotifications<CompletedItem>(messages, "item/started")
      .filter(({ item }) => item.type === "commandExecution" && !completedIds.has(item.id)).map(({ item }) => item.id),
    diagnostics: [],
    decodeResult,
    resolveOutcome({ id, result, postTool, deniedByUser }) {
      if (result === undefined) return undefined;
      const status = items.findLast(({ item }) => item.id === id)?.item.status;
      if (status === "declined" || deniedByUser && status === "failed") {
        return createBlockedOutcome(deniedByUser ? "user" : "hook", result);
      }
      const denial = reportedRuns.find(({ callId, event, status }) =>
        callId === id && event === "PermissionRequest" && status === "blocked"
      );
      if (denial && !postTool) return createBlockedOutcome("hook", denial.output);
      const outcome = postTool ? { outcome: "ran" } as const : classifyResult(result, stderr);
      return outcome?.outcome === "ran" && status === "failed" ? { ...outcome, isError: true } : outcome;
    },
  };
}

/** Codex sends no post-tool event for a call that fails or is still running. It logs each failure on `stderr`. */
function classifyResult(result: string, stderr: string): ReportedOutcome | undefined {
  if (result === "aborted") return { outcome: "rejected", reason: "aborted: a custom tool takes input, not arguments" };
  const reason = /^Script failed\n.*\nScript error:\n(.*)/s.exec(result)?.[1] ?? result;
  if (reason === result && !stderr.includes(`=${result.split("\n")[0]}`)) return { outcome: "ran" };
  const hookReason = /^.*? blocked by \w+ hook: (.*)/s.exec(reason)?.[1];
  if (hookReason !== undefined) return resolveHookBlock(hookReason);
  if (/^approval policy is|^exec_command failed: .*` rejected: |^patch rejected/.test(reason)) {
    return createBlockedOutcome("rule", reason);
  }
  // view_image has run if it reports a missing image. Any other failure means that the call was invalid.
  return { outcome: /^unable to (locate|process) image/.test(reason) ? "ran" : "rejected", reason };
}

/** Finds the hooks of the marked call by the suffix of their ids. */
export function findCompetingBlock(
  marker: string,
  _result: string,
  messages: readonly JsonObject[],
): string | undefined {
  const hooks = listHooks(messages);
  const idSuffix = hooks.find((hook) => getHookOutput(hook).includes(marker))?.id.replace(/^.*:/, ":");
  const guard = hooks.find(({ id, statusMessage, status }) =>
    id.endsWith(idSuffix!) && statusMessage !== OWN_HOOK_STATUS && status === "blocked"
  );
  return guard && getHookOutput(guard);
}

function listHooks(messages: readonly JsonObject[]): CompletedHook[] {
  return listNotifications<{ run: CompletedHook }>(messages, "hook/completed").map(({ run }) => run);
}

function getHookOutput({ entries }: CompletedHook): string {
  return entries.map(({ text }) => text).join("\n");
}

/** Codex's own error. The other entries are the hook's messages. */
function getHookError(hook: CompletedHook): string {
  return hook.entries.findLast(({ kind }) => kind === "error")?.text ?? getHookOutput(hook);
}
