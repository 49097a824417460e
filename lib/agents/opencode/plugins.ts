// An exception in a plugin blocks the call. A rewrite must mutate `output.args`.
import { type LaunchContext, TOOL_VARIABLE } from "../agent.ts";
import { HOOK_TIMEOUT_SECONDS } from "../hook/codec.ts";
import { MARK_PROCESSES_SOURCE } from "./plugin_processes.ts";
import { createProbe } from "./probe.ts";

/**
 * The plugin for a run. It reports what OpenCode does not: what it loaded, a failed call, a subagent's
 * permission prompt, and an exception in a plugin after a call.
 */
export function createRunPlugin(context: LaunchContext): string {
  return `${createPostFunction(context.hookUrl)}
${MARK_PROCESSES_SOURCE}
${createProbe(context)}
const report = (understudy) => console.error(JSON.stringify({ understudy }));
const settled = new Set();
const subagents = new Set();
let reporting;

export const Understudy = async ({ client }) => ({
  // A request of the client waits until all of these hooks have returned.
  config: (config) => void (reporting = recordSetup(client, config).catch(() => {})),
  "shell.env": async (_, output) => {
    output.env.${TOOL_VARIABLE} = "1";
  },
  "tool.execute.before": async ({ tool, sessionID, callID }, output) => {
    settled.add(sessionID + callID);
    const verdict = await post("PreToolUse", tool, callID, output.args);
    if (verdict.decision === "deny") throw new Error(verdict.reason);
    settled.delete(sessionID + callID);
    Object.assign(output.args, verdict.updated_input);
  },
  "tool.execute.after": async ({ tool, callID, args }, output) => {
    await post("PostToolUse", tool, callID, args, undefined, tool === "bash" ? { metadata: output.metadata } : undefined);
  },
  event: async ({ event: { type, properties } }) => {
    if (type === "session.created" && properties.info.parentID) subagents.add(properties.info.id);
    if (type === "permission.asked" && subagents.has(properties.sessionID)) {
      const { allow } = await post("PermissionRequest", properties.permission, properties.tool?.callID);
      const path = { id: properties.sessionID, permissionID: properties.id };
      await client.postSessionIdPermissionsPermissionId({ path, body: { response: allow ? "once" : "reject" } });
    }
    const { tool, sessionID, callID, state } = properties?.part ?? {};
    if (state?.status !== "error" || settled.has(sessionID + callID)) return;
    settled.add(sessionID + callID);
    if (globalThis.understudyFinishedCalls.has(sessionID + callID)) report({ blockedAfter: callID });
    reporting = Promise.allSettled([reporting, post("PostToolUseFailure", tool, callID, state.input, state.error)]);
  },
  "chat.params": async () => {
    await reporting;
  },
});
`;
}

/** A plugin that loads before the workspace's. A call that fails after it has run was blocked by one of those. */
export const FIRST_PLUGIN = `const finished = globalThis.understudyFinishedCalls = new Set();
export const UnderstudyFirst = async () => ({
  "tool.execute.after": async ({ sessionID, callID }) => void finished.add(sessionID + callID),
});`;

/** A plugin that only posts the pre-tool event. */
export function createHookPlugin(hookUrl: string): string {
  return `${createPostFunction(hookUrl)}
export const Understudy = async () => ({
  "tool.execute.before": async ({ tool, callID }, output) => {
    const verdict = await post("PreToolUse", tool, callID, output.args);
    if (verdict.decision === "deny") throw new Error(verdict.reason);
    Object.assign(output.args, verdict.updated_input);
  },
});`;
}

function createPostFunction(hookUrl: string): string {
  return `const post = async (hook_event_name, tool_name, tool_use_id, tool_input, error, tool_response) => {
  const response = await fetch(${JSON.stringify(hookUrl)}, {
    method: "POST",
    body: JSON.stringify({ hook_event_name, tool_name, tool_use_id, tool_input, error, tool_response }),
    signal: AbortSignal.timeout(${HOOK_TIMEOUT_SECONDS * 1000}),
  });
  if (!response.ok) throw new Error("understudy: the hook answered " + response.status);
  return await response.json();
};`;
}
