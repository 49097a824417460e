import type { Diagnostic } from "../../core/diagnostic.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";
import { listHandlerRuns } from "../probe.ts";
import {
  type AgentOutput,
  type AgentReport,
  createBlockedOutcome,
  createHookFailure,
  type HookRun,
} from "../report.ts";
import { parseMessages } from "../session/channel.ts";
import { decodeResult } from "./decode_result.ts";
import { findResponses, formatDialogError, isDialog } from "./dialogs.ts";
import { type ExtensionRecord, STATUS_KEY } from "./extensions.ts";

/** Parses the output of `pi --mode rpc`. */
export function parseOutput({ stdout, log, workspace }: AgentOutput): AgentReport {
  const messages = parseMessages(stdout);
  const records = messages.flatMap(({ statusKey, statusText }, messageIndex) =>
    statusKey === STATUS_KEY ? [{ ...JSON.parse(String(statusText)) as ExtensionRecord, messageIndex }] : []
  );
  const stoppedIds = new Set(records.filter((record) => "id" in record).map(({ id }) => id));
  const unansweredDialogs = [
    ...messages.filter((message) => isDialog(message) && !findResponses(message)),
    ...records.some(({ type }) => type === "custom_dialog") ? [{ method: "custom" }] : [],
  ];
  // If a handler never returns before pi reads stdin, Node has nothing to wait for and exits with 0.
  const hasStarted = unansweredDialogs.length > 0 || messages.some(({ type }) => type === "response");
  // A block after a dialog is the user's answer to a permission prompt.
  const promptedIds = listPromptedCalls(messages);
  const hookRuns = listHandlerRuns(log, workspace, "tool_call")
    .filter(({ status, callId }) => status !== "blocked" || !promptedIds.includes(callId))
    .map((run): HookRun =>
      run.status === "unfinished" && !hasStarted ? { ...run, status: "failed", failure: "did not return" } : run
    );
  const diagnostics: Diagnostic[] = [
    // It also reports an exception outside a handler, as in a command.
    ...messages.filter(({ type, event }) =>
      type === "extension_error" && !hookRuns.some((run) => run.event === event && run.failure)
    ).map(({ event, extensionPath, error }) =>
      createHookFailure(`a ${event} hook crashed in ${extensionPath}: ${quote(String(error), 300)}`)
    ),
    ...unansweredDialogs.map((dialog) => createHookFailure(formatDialogError(dialog))),
  ];
  return {
    stdout: messages.map(getVisibleText).filter(Boolean).map((text) => `${text}\n`).join(""),
    version: records.find((record) => record.type === "loaded")?.version,
    hookRuns,
    stoppedNestedCalls: messages.flatMap(({ type, parentToolCallId, toolCallId, toolName, args }, messageIndex) =>
      type === "tool_execution_start" && parentToolCallId && stoppedIds.has(String(toolCallId))
        ? [{ id: String(toolCallId), tool: String(toolName), input: args, messageIndex }]
        : []
    ),
    interruptions: records.filter((record) => record.type === "turn_ended")
      .map(({ cause, messageIndex }) => ({ cause: `an extension ended the turn with ${cause}`, messageIndex })),
    diagnostics: diagnostics.map(({ code, message }) => ({ code, message: message.replaceAll(`${workspace}/`, "") })),
    decodeResult,
    resolveOutcome({ id, reachedHook, postTool, deniedByUser }) {
      if (reachedHook || postTool) return undefined;
      const record = records.filter((record) => "id" in record).findLast((record) => record.id === id);
      if (record?.type === "blocked") return createBlockedOutcome(deniedByUser ? "user" : "hook", record.reason);
      return record && { outcome: "rejected", reason: record.reason };
    },
  };
}

/** For each dialog, the id of the last call that started before it, if that call had not ended. */
function listPromptedCalls(messages: readonly JsonObject[]): unknown[] {
  let openCallId: unknown;
  return messages.flatMap((message) => {
    if (message.type === "tool_execution_start") openCallId = message.toolCallId;
    if (message.type === "tool_execution_end" && message.toolCallId === openCallId) openCallId = undefined;
    return isDialog(message) && openCallId ? openCallId : [];
  });
}

/** The text of a reply of the model's, or of an extension's notification. */
function getVisibleText({ type, method, message }: JsonObject): string | undefined {
  if (type === "extension_ui_request" && method === "notify") return String(message);
  if (type !== "message_end" || !isJsonObject(message) || message.role !== "assistant") return undefined;
  return filterObjects(message.content).map(({ text }) => text ?? "").join("");
}
