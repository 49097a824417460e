import { tryParseJson } from "../../json/parse_json.ts";
import { getString } from "../hook/codec.ts";
import { resolveHookBlock } from "../hook/hook_command.ts";
import { type HookDialect, listHookRuns, listUnexplainedFailures } from "../hook/hook_runs.ts";
import { type AgentOutput, type AgentReport, createBlockedOutcome, type HookProcess, type HookRun } from "../report.ts";
import { decodeResult } from "./decode_result.ts";

const DIALECT: HookDialect = {
  blockForms: ["decisionDeny", "decisionBlock", "stop"],
  // It takes any text as the reason for a block, unless the status is 1. From 126 on, the shell has failed.
  isBlockingStatus: ({ exitCode, stdout, stderr }) =>
    exitCode > 1 && exitCode < 126 && Boolean((stdout + stderr).trim()),
};

/** Parses Gemini CLI's plain-text output. */
export function parseOutput({ stdout, stderr, userAgents, hookProcesses }: AgentOutput): AgentReport {
  return {
    stdout,
    version: /GeminiCLI[^/\s]*\/(\d[^/\s]*)/.exec(userAgents.join("\n"))?.[1],
    hookRuns: parseHookRuns(hookProcesses, stderr),
    diagnostics: [],
    decodeResult,
    resolveOutcome({ result, reachedHook, postTool }) {
      if (result === undefined) {
        return reachedHook && /^Agent execution stopped: .*by hook/m.test(stderr)
          ? createBlockedOutcome("hook")
          : undefined;
      }
      const reason = result.startsWith('{"error":') ? getString(tryParseJson(result), "error") : undefined;
      if (reason === undefined) return undefined;
      const hookReason = /^Tool execution blocked: (.*)/s.exec(reason)?.[1];
      if (hookReason !== undefined) return resolveHookBlock(hookReason);
      if (postTool && postTool.error === undefined) return { outcome: "ran", postToolBlock: reason };
      if (/^(Tool execution .*denied|Path not in workspace|Command .*(blocked|rejected|not allowed))/.test(reason)) {
        return createBlockedOutcome("rule", reason);
      }
      // It validates a call before any hook, and again after a rewrite.
      return !reachedHook || /^Tool parameter modification/.test(reason) ? { outcome: "rejected", reason } : undefined;
    },
  };
}

/** It sends a hook a signal only at its timeout. */
function parseHookRuns(processes: readonly HookProcess[], stderr: string): HookRun[] {
  const runs = listHookRuns(processes, DIALECT, []).map((run): HookRun =>
    run.status === "unfinished" && run.exitCode !== undefined ? { ...run, status: "failed", failure: "timed out" } : run
  );
  return [...runs, ...listUnexplainedFailures(stderr, runs)];
}
