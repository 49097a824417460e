import type { Diagnostic, SourceLocation } from "../core/diagnostic.ts";
import type { Blocker, NativeCall } from "../core/tool_call.ts";
import type { JsonObject } from "../json/json_object.ts";
import type { ResultEvidence, ToolOutput } from "./tool_output.ts";

/** The input of `AgentAdapter.parseOutput`. It is plain JSON, so tests store it as fixtures. */
export interface AgentOutput {
  stdout: string;
  stderr: string;
  /** The `AgentAdapter.logFiles`, joined. */
  log: string;
  /** The workspace's path as the agent sees it. */
  workspace: string;
  /** The User-Agent headers of its requests to the model. */
  userAgents: string[];
  /** For each aside: the last message of the request, and the reply. */
  asides: { kind: string; prompt: string; reply: string }[];
  /** Empty unless the agent has `ShellProfile.recordsHooks`. */
  hookProcesses: HookProcess[];
}

/** The process of one command hook, as our recorder observed it. */
export interface HookProcess extends Pick<HookRun, "exitCode" | "durationMs" | "callId" | "afterSequence"> {
  /** The script that the agent passed to the shell. */
  command: string;
  /** The event on its stdin. */
  input: JsonObject;
  stdout: string;
  stderr: string;
  /** It received a signal to terminate. After SIGKILL it only lacks `exitCode`. */
  wasKilled: boolean;
  /** In milliseconds since the epoch. */
  startTime: number;
}

/** What an agent itself reports about a run. */
export interface AgentReport {
  /** The text that it would print for a person. */
  stdout: string;
  version?: string;
  hookRuns: HookRun[];
  /** Calls that another call made, and that were blocked or rejected before our hook. `messageIndex` is as in `HookRun`. */
  stoppedNestedCalls?: { id: string; tool: string; input: unknown; messageIndex: number }[];
  /** The ids of the calls whose commands the agent left running. */
  unfinishedCallIds?: string[];
  /** Why turns ended before the model's last reply. */
  interruptions?: { cause: string; messageIndex: number }[];
  /** Failures of hooks that `hookRuns` lacks. */
  diagnostics: SetupDiagnostic[];
  /** Returns `undefined` if the post-tool event is sufficient, or if the output has no evidence about the call. */
  resolveOutcome(evidence: CallEvidence): ReportedOutcome | undefined;
  /** Extracts a tool's own output from the result that the model received. The user's own agent has none. */
  decodeResult?(evidence: ResultEvidence): ToolOutput;
  /** Present if the agent numbers the lines of the files that it sends to the model. */
  removeLineNumbers?(text: string): string;
}

/** A failure of a part of the set-up. */
export interface SetupDiagnostic extends Diagnostic {
  /** The plugin whose hook module crashed. Present only if the crash blocked nothing. */
  plugin?: string;
}

/** One execution of one of the user's hooks. */
export interface HookRun {
  /** In Claude Code's naming, if that has the event. */
  event: string;
  /** `unfinished` means that the agent exited or was stopped first. */
  status: "ok" | "blocked" | "failed" | "unfinished";
  /** Its identity: the declared command, or the file of a module. Absent if the agent does not report it. */
  command?: string;
  /** Present if the inventory has its declaration. */
  componentId?: string;
  location?: SourceLocation;
  /** Without `command`: the declarations that it may have. */
  candidates?: Pick<HookRun, "command" | "location">[];
  /** What its matcher was tested against, such as the name of a tool. */
  subject?: string;
  /** With the status `failed`: completes "the hook …". */
  failure?: string;
  exitCode?: number;
  durationMs?: number;
  /** Absent if the agent does not report it. */
  output?: string;
  /** The message of a block, if it is only a part of `output`. */
  blockReason?: string;
  /** The playbook supplied its verdict. */
  isScripted?: boolean;
  /** The model's id for the call that it judged. */
  callId?: string;
  /** The index of the message on stdout that reports it. Absent if only the log does. */
  messageIndex?: number;
  /** The sequence number of the trace event that it follows. */
  afterSequence?: number;
}

/** What the trace holds about one call. */
export interface CallEvidence {
  id?: string;
  /** The text that the model received. */
  result?: string;
  /** Our hook received a pre-tool event. */
  reachedHook: boolean;
  postTool?: NativeCall & { error?: string };
  /** The user was asked for permission, and denied it. */
  deniedByUser?: boolean;
}

/** The outcome of a call according to the agent. */
export interface ReportedOutcome {
  outcome: "ran" | "rejected" | "blocked";
  blockedBy?: Blocker;
  /** The agent's message about a failure, or the hook's about a block. */
  reason?: string;
  /** The permission rules that denied the call, as the agent names them. */
  blockingRules?: string[];
  /** The plugin whose hook module denied the call. */
  blockingPlugin?: string;
  /** The message of a hook that blocked after the call ran, if no `HookRun` reports it. */
  postToolBlock?: string;
  /** It ran, and the tool reported a failure. */
  isError?: boolean;
  /** The pre-tool event described a placeholder, and not the model's call. */
  isPlaceholder?: boolean;
}

/** The outcome `blocked`. */
export function createBlockedOutcome(blockedBy: Blocker, reason?: string): ReportedOutcome {
  return { outcome: "blocked", blockedBy, reason };
}

/** A diagnostic for a hook of the user's that crashed, timed out or is missing. */
export function createHookFailure(message: string, plugin?: string): SetupDiagnostic {
  return { code: "hook_failed", message, plugin };
}
