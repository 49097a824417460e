import { filterObjects } from "../../json/json_object.ts";
import { SUMMARY_ASIDE } from "../conversation_profile.ts";
import { listHandlerRuns } from "../probe.ts";
import { type AgentOutput, type AgentReport, createBlockedOutcome } from "../report.ts";
import { getAgentVersion, getModelText } from "../session/acp.ts";
import { parseMessages } from "../session/channel.ts";
import { decodeResult, removeLineNumbers } from "./decode_result.ts";

/** Parses the output of `opencode acp`, and the JSON lines that our plugin writes to stderr. */
export function parseOutput({ stdout, stderr, log, workspace }: AgentOutput): AgentReport {
  const messages = parseMessages(stdout);
  const pluginReports = filterObjects(parseMessages(stderr).map(({ understudy }) => understudy));
  return {
    stdout: getModelText(messages).replaceAll(SUMMARY_ASIDE.content, ""),
    version: getAgentVersion(messages),
    hookRuns: listHandlerRuns(log, workspace, "tool.execute.before"),
    diagnostics: [],
    decodeResult,
    removeLineNumbers,
    resolveOutcome({ id, result, reachedHook, postTool }) {
      // It passes an invalid call to the hooks as a call to its own tool `invalid`.
      if (postTool?.tool === "invalid") return { outcome: "rejected", reason: result, isPlaceholder: true };
      const reason = postTool?.error;
      if (reason === undefined) return undefined;
      if (pluginReports.some(({ blockedAfter }) => blockedAfter === id)) {
        return { outcome: "ran", postToolBlock: reason };
      }
      // The workspace's plugins run before ours. Permission rules and argument validation run after it.
      if (!reachedHook) return createBlockedOutcome("hook", reason);
      if (/^The user has specified a rule/.test(reason)) return createBlockedOutcome("rule", reason);
      if (/^The user rejected permission/.test(reason)) return createBlockedOutcome("user", reason);
      return { outcome: /^The \S+ tool was called with invalid arguments/.test(reason) ? "rejected" : "ran", reason };
    },
  };
}
