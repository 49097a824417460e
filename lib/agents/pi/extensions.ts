// The source of our extensions. A `tool_call` handler blocks by its return value, and rewrites by mutating `input`.
import type { LaunchContext } from "../agent.ts";
import { HOOK_TIMEOUT_SECONDS } from "../hook/codec.ts";
import { createProbe } from "./probe.ts";
import { createToolProcessSource } from "./tool_processes.ts";

/** The key of our status. In RPC mode, each change of a status is a message on stdout and has no other effect. */
export const STATUS_KEY = "understudy";

/** What the extension for a run reports, as the JSON text of its status. */
export type ExtensionRecord =
  | { type: "loaded"; version: string }
  | { type: "custom_dialog" }
  | { type: "turn_ended"; cause: string }
  | { type: "blocked" | "rejected"; id: string; reason?: string };

/**
 * The extension for a run. pi's own events are the same for an invalid call, a block and an exception in a `tool_call`
 * handler. So it wraps the exported method that runs those handlers, which also puts our hook after all of them. Its own
 * handler blocks any call that bypasses the wrapper.
 */
export function createRunExtension(context: LaunchContext): string {
  return `import { ExtensionRunner, VERSION } from "@earendil-works/pi-coding-agent";
${createHookFunctions(context.hookUrl)}
${createProbe(context)}
${createToolProcessSource(context)}
const report = (ui, record) => ui.setStatus("${STATUS_KEY}", JSON.stringify(record));
const getText = (content) => content.map(({ text }) => text ?? "").join("");

export default function (pi) {
  startProbe(pi);
  const validatedIds = new Set();
  const { prototype } = ExtensionRunner;
  // A reload runs this function again.
  const emitToolCall = prototype[Symbol.for("understudy.emitToolCall")] ??= prototype.emitToolCall;
  prototype.emitToolCall = async function (event) {
    validatedIds.add(event.toolCallId);
    const result = await toolScope.run(false, () => emitToolCall.call(this, event));
    if (!result?.block) return await applyHook(event);
    report(this.getUIContext(), { type: "blocked", id: event.toolCallId, reason: result.reason });
    return result;
  };
  pi.on("tool_call", ({ toolCallId }) => {
    if (validatedIds.has(toolCallId)) return;
    validatedIds.add(toolCallId);
    return { block: true, reason: "understudy: pi " + VERSION + " does not call ExtensionRunner.emitToolCall" };
  });
  pi.on("tool_result", async (event) => {
    await post("PostToolUse", event, event.isError ? getText(event.content) : undefined, {
      exit_code: event.structuredContent?.exit_code,
    });
  });
  pi.on("tool_execution_end", ({ toolCallId: id, result }, { signal, ui }) => {
    const cause = signal?.aborted ? "ctx.abort()" : result.terminate && "terminate: true";
    if (cause) report(ui, { type: "turn_ended", cause });
    if (!validatedIds.delete(id) && !signal?.aborted) report(ui, { type: "rejected", id, reason: getText(result.content) });
  });
  // In RPC mode, ui.custom returns undefined and sends no request.
  pi.on("ui_prompt_start", ({ kind }, { ui }) => {
    if (kind === "custom") report(ui, { type: "custom_dialog" });
  });
  pi.on("session_start", ({ reason }, { ui }) => {
    if (reason === "startup") report(ui, { type: "loaded", version: VERSION });
  });
}
`;
}

/** An extension that only posts the pre-tool event. */
export function createHookExtension(hookUrl: string): string {
  return `${createHookFunctions(hookUrl)}
export default (pi) => void pi.on("tool_call", applyHook);`;
}

function createHookFunctions(hookUrl: string): string {
  return `const post = async (hook_event_name, { toolName, toolCallId, parentToolCallId, input }, error, tool_response) => {
  const ids = { tool_use_id: toolCallId, parent_tool_use_id: parentToolCallId };
  const response = await fetch(${JSON.stringify(hookUrl)}, {
    method: "POST",
    body: JSON.stringify({ hook_event_name, tool_name: toolName, tool_input: input, ...ids, error, tool_response }),
    signal: AbortSignal.timeout(${HOOK_TIMEOUT_SECONDS * 1000}),
  });
  if (!response.ok) throw new Error("status " + response.status);
  return await response.json();
};
const applyHook = async (event) => {
  const { block, reason, input } = await post("PreToolUse", event)
    .catch((error) => ({ block: true, reason: "understudy: the hook did not answer: " + error.message }));
  if (block) return { block, reason };
  Object.assign(event.input, input);
};`;
}
