import type { JsonObject } from "../../json/json_object.ts";
import type { HookProcess } from "../report.ts";

/** An agent's format for hook events and verdicts. */
export interface HookCodec {
  deny(reason: string): JsonObject;
  /** Absent if the agent cannot change a call's input, and so cannot stub a call. A custom tool takes text. */
  rewrite?(input: JsonObject | string, reason: string): JsonObject;
  /** The verdict for a call that no mock covers. Present if an empty response may block the call. */
  allow?: JsonObject;
  /** Replaces `stubCommand` for mocks, if the agent would reject that command. Rulesets never use it. */
  formatStubCommand?(output: string, exitCode: number): string;
  /** oneharness can only deny on this agent, so a ruleset has the same limit. */
  rulesOnlyDeny?: boolean;
  /** The project file that makes the agent post each call to `url`, and block the call if there is no response. */
  createSettings?(url: string): SettingsFile;
  /** Reads the fields in which `event` differs from Claude Code's format. */
  parseEvent?(event: JsonObject): Partial<HookEventInfo>;
  /**
   * Returns the reason of a user's hook that also blocked the call that our hook denied with the reason `marker`. The
   * model's `result` shows only one block. `messages` are those that the agent has printed so far, and
   * `processes` the hooks that have been recorded.
   */
  findCompetingBlock?(
    marker: string,
    result: string,
    messages: readonly JsonObject[],
    processes: readonly HookProcess[],
  ): string | undefined;
}

/** A file's path in a project, and its contents. */
export interface SettingsFile {
  path: string;
  text: string;
}

/** The fields of a hook event other than its call. */
export interface HookEventInfo {
  phase: "pre_tool" | "post_tool" | "permission";
  /** The model's id for the call. */
  id?: string;
  /** The id of the call that contains this one. */
  parentId?: string;
  /** The directory in which the agent runs its hooks. */
  cwd?: string;
  /** After a call: the tool's error. */
  error?: string;
}

/** The start of the reason with which our hook denies a call whose stub it defers. */
export const STUB_MARKER_PREFIX = "understudy-stub-";

/** How long an agent waits for our hook. */
export const HOOK_TIMEOUT_SECONDS = 60;

/** Reads `event` in Claude Code's format, with the overrides of `codec`. */
export function parseHookEvent(event: JsonObject, codec: HookCodec): HookEventInfo {
  const name = event.hook_event_name;
  const isPostTool = name === "PostToolUse" || name === "PostToolUseFailure";
  return {
    phase: isPostTool ? "post_tool" : name === "PermissionRequest" ? "permission" : "pre_tool",
    id: getString(event, "tool_use_id"),
    parentId: getString(event, "parent_tool_use_id"),
    cwd: getString(event, "cwd"),
    error: getString(event, "error"),
    ...codec.parseEvent?.(event),
  };
}

/** `value[key]`, if that is a string. */
export function getString(value: unknown, key: string): string | undefined {
  const field = (value as JsonObject | undefined)?.[key];
  return typeof field === "string" ? field : undefined;
}

/** Verdicts in the format that Claude Code defined and other agents adopted. */
export const PRE_TOOL_USE_CODEC: HookCodec = {
  deny: (reason) => createPreToolUseVerdict("deny", reason),
  rewrite: (updatedInput, reason) => createPreToolUseVerdict("allow", reason, { updatedInput }),
};

function createPreToolUseVerdict(
  permissionDecision: string,
  permissionDecisionReason: string,
  rest?: JsonObject,
): JsonObject {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason, ...rest } };
}

/** A deny in the flat format that several agents share. */
export function createDenyDecision(reason: string): JsonObject {
  return { decision: "deny", reason };
}

/** A `SettingsFile` in JSON. */
export function createJsonSettings(path: string, settings: JsonObject): SettingsFile {
  return { path, text: JSON.stringify(settings) };
}

/** Settings in Claude Code's format that run `hook` for every tool on each of `events`. */
export function createHookSettings(hook: JsonObject, ...events: string[]): JsonObject {
  return Object.fromEntries(events.map((event) => [event, [{ matcher: "*", hooks: [hook] }]]));
}
