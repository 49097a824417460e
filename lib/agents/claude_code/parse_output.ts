import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { tryParseJson } from "../../json/parse_json.ts";
import { NOTICE_ASIDE } from "../conversation_profile.ts";
import { type AgentOutput, type AgentReport, createBlockedOutcome, type ReportedOutcome } from "../report.ts";
import { findBlockingPlugin, findBlockingRules } from "./blockers.ts";
import { decodeResult, removeLineNumbers } from "./decode_result.ts";
import { parseHookRuns } from "./parse_hook_runs.ts";
import { findModuleAnswer, parseLog } from "./parse_log.ts";
import { USER_DENIED_MESSAGE } from "./session.ts";
import { tools } from "./tools.ts";

/** A call that did not run. */
interface StoppedCall {
  id: unknown;
  result: string;
  outcome: ReportedOutcome;
  mayPrecedeHooks: boolean;
}

/** Parses the output of `--output-format stream-json --include-hook-events`, and the debug log. */
export function parseOutput(output: AgentOutput): AgentReport {
  const lines = output.stdout.split("\n").filter(Boolean).map((line) => ({ line, message: tryParseJson(line) }));
  const messages = lines.map(({ message }) => message).filter(isJsonObject);
  const stoppedCalls = messages.flatMap(listStoppedCalls);
  const texts = lines.map(({ line, message }) =>
    !isJsonObject(message)
      ? line
      : message.type === "result" && message.result !== NOTICE_ASIDE.content && (message.result ?? message.errors)
  );
  const logged = parseLog(output);
  return {
    stdout: texts.flat().filter(Boolean).map((text) => `${text}\n`).join(""),
    version: messages.find(({ subtype }) => subtype === "init")?.claude_code_version?.toString(),
    hookRuns: parseHookRuns(messages, output),
    // It moves a command to the background when the call's timeout expires.
    unfinishedCallIds: messages.flatMap(({ tool_use_result: result, tool_result_meta }) =>
      isJsonObject(result) && result.backgroundTaskId && result.timedOutAfterMs
        ? filterObjects(tool_result_meta).map(({ id }) => String(id))
        : []
    ),
    diagnostics: logged.diagnostics,
    decodeResult,
    removeLineNumbers,
    resolveOutcome({ id, result, reachedHook, postTool }) {
      const moduleOutcome = resolveModuleOutcome(findModuleAnswer(id, output.log), result, postTool !== undefined);
      const blockingPlugin = findBlockingPlugin(id, output.log);
      if (moduleOutcome) return { ...moduleOutcome, blockingPlugin };
      // The model's copy of a result may have reminders appended. It gets no copy if a hook ends the turn.
      const stopped = stoppedCalls.find((call) => call.id === id && (result ?? call.result).includes(call.result));
      if (stopped?.outcome.blockedBy === "rule") stopped.outcome.blockingRules = findBlockingRules(id, output.log);
      if (stopped && blockingPlugin) stopped.outcome.blockingPlugin = blockingPlugin;
      // All hooks run together, before any prompt. If ours did not run, its failure may be what stopped the call.
      return reachedHook || stopped?.mayPrecedeHooks ? stopped?.outcome : undefined;
    },
  };
}

/** The outcome of a call that a JavaScript hook module answered. A module may also implement a tool of its own. */
function resolveModuleOutcome(
  answer: ReturnType<typeof findModuleAnswer>,
  result = "",
  hasRun: boolean,
): ReportedOutcome | undefined {
  if (!answer) return undefined;
  if (hasRun) return { outcome: "ran", postToolBlock: answer.isDeny ? result : undefined };
  if (!answer.isDeny && !Object.hasOwn(tools.fields!, answer.tool)) return { outcome: "ran" };
  return createBlockedOutcome("hook", /^<tool_use_error>(.*)<\/tool_use_error>/s.exec(result)?.[1] ?? result);
}

function listStoppedCalls({ message, tool_result_meta }: JsonObject): StoppedCall[] {
  return filterObjects(isJsonObject(message) && message.content).flatMap(
    ({ tool_use_id: id, is_error, content }): StoppedCall | [] => {
      if (!is_error || typeof content !== "string") return [];
      const { refused_by, permission_decision } = filterObjects(tool_result_meta).find((meta) => meta.id === id) ?? {};
      const result = content.trim();
      const reason = result.replace(/<\/?tool_use_error>/g, "");
      if (refused_by || isJsonObject(permission_decision) && permission_decision.decision === "reject") {
        const blocker = refused_by
          ? refused_by === "hook" ? "hook" : "rule"
          : result.includes(USER_DENIED_MESSAGE)
          ? "user"
          : "hook";
        return { id, result, outcome: createBlockedOutcome(blocker, reason), mayPrecedeHooks: refused_by === "rule" };
      }
      // An invalid call gets no permission decision.
      const isInvalid = !permission_decision && reason !== result;
      return isInvalid ? { id, result, outcome: { outcome: "rejected", reason }, mayPrecedeHooks: true } : [];
    },
  );
}
