import { decodeResult as decodeCommandResult } from "../agents/command/decode_result.ts";
import type { ToolOutput } from "../agents/tool_output.ts";
import { isJsonObject } from "../json/json_object.ts";
import { toSortedJson } from "../json/to_json.ts";
import { getDenyMessage } from "../mocks/engine/declarations.ts";
import { getContentText } from "../mocks/engine/stub.ts";
import { readTextIfFile } from "../workspace/agent_files.ts";
import { containsWords } from "./contains_words.ts";
import { getSequence } from "./correlate_calls.ts";
import { type RunRecord, type ToolCallRecord, wasStopped } from "./run_record.ts";

/** The tool's own result for `record`, without what the agent adds to it. */
export function getToolOutput(record: ToolCallRecord, run: RunRecord): ToolOutput {
  const { outcome, preTool, mcpCall, isDeferredStub, result: { output: received } } = record;
  const action = outcome === "mocked" ? preTool?.action : undefined;
  if (received === undefined) return { exitCode: action?.kind === "stub" ? action.exitCode : undefined };
  if (action?.kind === "deny") return { text: getDenyMessage(action.message) };
  if (action?.kind === "stub" && isDeferredStub) return { text: action.output, exitCode: action.exitCode };
  // A hook may have replaced the server's text.
  const serverText = mcpCall?.result && getContentText(mcpCall.result.content);
  if (serverText && containsWords(received, serverText)) return { text: serverText };
  const output = decodeResult(record, received, run);
  if (action?.kind === "stub") return { ...output, exitCode: action.exitCode };
  const previous = output.isUnchanged && findPreviousRead(record, run);
  return previous ? getToolOutput(previous, run) : output;
}

function decodeResult(record: ToolCallRecord, text: string, { report, trace, locateFile }: RunRecord): ToolOutput {
  const { id, call, postTool } = record;
  return (report.decodeResult ?? decodeCommandResult)({
    id,
    kind: wasStopped(record) ? "tool" : call.kind,
    text,
    error: postTool?.error,
    response: isJsonObject(postTool?.response) ? postTool.response : {},
    messages: trace.list("agent_message").map(({ message }) => message),
    readFile(path) {
      const location = locateFile(path);
      return trace.list("model_exchange").map(({ savedOutputs }) => savedOutputs?.[path]).find(Boolean) ??
        ("path" in location && readTextIfFile(location.path) || undefined);
    },
  });
}

function findPreviousRead(record: ToolCallRecord, { calls }: RunRecord): ToolCallRecord | undefined {
  const reads = calls.filter((other) =>
    other.call.kind === "read" && other.outcome === "ran" && getSequence(other) < getSequence(record)
  );
  // An agent deduplicates a read only if the range is the same too.
  return reads.findLast(({ postTool }) => toSortedJson(postTool?.input) === toSortedJson(record.postTool?.input));
}
