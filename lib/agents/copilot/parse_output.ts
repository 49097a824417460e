import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";
import { resolveHookBlock } from "../hook/hook_command.ts";
import { type HookDialect, listHookRuns, normalizeEvent } from "../hook/hook_runs.ts";
import { type AgentOutput, type AgentReport, createBlockedOutcome, type HookRun } from "../report.ts";
import { getAgentVersion, listUpdates } from "../session/acp.ts";
import { parseMessages } from "../session/channel.ts";
import { listNotifications } from "../session/json_rpc.ts";
import { decodeResult } from "./decode_result.ts";

/** The types of Copilot's own events that we subscribe to. */
export const SESSION_EVENT_TYPES = ["assistant.message", "session.error", "hook.end"];

const HOOK_DENIAL = /^(?:Denied by (?:user via )?preToolUse|Permission denied by a \w+) hook(?: prompt)?:? (.*)/s;
const INVALID_CALL =
  /^(Tool '.*' does not exist|Invalid input: |Multiple validation errors|The arguments for the tool call)/;

/** An event in its own format has no name. The first of these keys that it has identifies it. */
const EVENTS_BY_KEY = Object.entries({
  toolResult: "postToolUse",
  errorContext: "errorOccurred",
  error: "postToolUseFailure",
  toolArgs: "preToolUse",
  toolName: "permissionRequest",
  transformedPrompt: "userPromptTransformed",
  source: "sessionStart",
  prompt: "userPromptSubmitted",
  trigger: "preCompact",
  reason: "sessionEnd",
  notification_type: "notification",
  agentName: "subagentStart",
  stopReason: "agentStop",
});

const DIALECT: HookDialect = {
  blockForms: ["permission", "nestedPermission", "behavior", "decisionBlock"],
  isBlockingStatus: ({ event, exitCode }) =>
    exitCode === 2 && ["PreToolUse", "PermissionRequest", "PostToolUseFailure"].includes(event),
  getEvent: (input) =>
    "agentName" in input && "stopReason" in input
      ? "subagentStop"
      : EVENTS_BY_KEY.find(([key]) => key in input)?.[1] ?? "unknown",
};

interface SessionEvent {
  type: string;
  data: JsonObject;
  agentId?: string;
}

/** Copilot's own events of one `type` in `messages`. */
export function listSessionEvents(messages: readonly JsonObject[], type: string): SessionEvent[] {
  return listNotifications<SessionEvent>(messages, "github.com/copilot/sessionEvent").filter((event) =>
    event.type === type
  );
}

/** Parses the output of `copilot --acp`, and its log. */
export function parseOutput({ stdout, hookProcesses }: AgentOutput): AgentReport {
  const messages = parseMessages(stdout);
  const updates = listUpdates(messages);
  const replies = listSessionEvents(messages, "assistant.message").filter(({ agentId, data }) =>
    !agentId && data.content
  );
  const failures = listSessionEvents(messages, "hook.end").flatMap(({ data: { hookType, error } }): HookRun | [] => {
    if (!isJsonObject(error)) return [];
    const failure = `crashed, is missing or timed out: ${quote(String(error.message), 300)}`;
    return { event: normalizeEvent(String(hookType)), status: "failed", failure };
  });
  const hookRuns = listHookRuns(hookProcesses, DIALECT, failures);
  return {
    stdout: replies.map(({ data }) => `${data.content}\n`).join(""),
    version: getAgentVersion(messages),
    hookRuns,
    diagnostics: [],
    decodeResult,
    resolveOutcome({ id, result, reachedHook, postTool, deniedByUser }) {
      const update = updates.findLast((update) =>
        update.sessionUpdate === "tool_call_update" && update.status && update.toolCallId.replace(/^custom_/, "") === id
      );
      const code = update && "rawOutput" in update && isJsonObject(update.rawOutput)
        ? update.rawOutput.code
        : undefined;
      if (code === "rejected") return deniedByUser ? createBlockedOutcome("user", result) : undefined;
      if (result === undefined) return undefined;
      if (code === "denied") {
        const postToolBlock = /^Tool result blocked: (.*)/s.exec(result)?.[1];
        if (postToolBlock !== undefined) return { outcome: "ran", postToolBlock };
        const hookReason = HOOK_DENIAL.exec(result)?.[1];
        if (hookReason === undefined) {
          const blockingRules = /following rules: `(.*)`/s.exec(result)?.[1].split("`, `");
          return { ...createBlockedOutcome("rule", result), blockingRules };
        }
        // It discards the stderr of a hook that exits 2. If no user's hook explains that status, ours has failed.
        const isOwnFailure = !reachedHook && hookReason === "hook exited with code 2" &&
          !hookRuns.some(({ callId, status }) => callId === id && status !== "ok");
        return isOwnFailure ? undefined : resolveHookBlock(hookReason);
      }
      return INVALID_CALL.test(result) && (!postTool || postTool.error)
        ? { outcome: "rejected", reason: result }
        : undefined;
    },
  };
}
