import type { AgentAdapter } from "../agents/agent.ts";
import type { InventoryEntry } from "../agents/inventory/component.ts";
import type { AgentReport } from "../agents/report.ts";
import type { ResolvedCase } from "../case/resolve_case.ts";
import type { Blocker, Outcome, ToolResult } from "../core/tool_call.ts";
import type { MockCall } from "../mocks/engine/declarations.ts";
import type { ProcessExit } from "../sandbox/run_process.ts";
import type { ShimLog } from "../shims/shim_directory.ts";
import type { CallEvents } from "./correlate_calls.ts";
import type { HookVerdict } from "./hook_verdicts.ts";
import type { McpToolNames } from "./mcp_tool_names.ts";
import type { TraceReader } from "./trace.ts";

/** A tool call or a program's invocation, with its events and its outcome. */
export interface ToolCallRecord extends Readonly<Omit<CallEvents, "output">> {
  /** Null if the evidence is insufficient. */
  readonly outcome: Outcome | null;
  readonly blockedBy?: Blocker;
  /** The agent's message about a call that failed or was stopped. */
  readonly reason?: string;
  /** See `ReportedOutcome`. */
  readonly blockingRules?: readonly string[];
  readonly blockingPlugin?: string;
  readonly postToolBlock?: string;
  readonly result: ToolResult;
  /** Our hook denied the call, and its stub replaced the result in the next request. */
  readonly isDeferredStub?: boolean;
  /** A program mock answered within this call. */
  readonly hasMockedProgram?: boolean;
  /** What the mocks decided, or would have decided if the call had reached our hook. */
  readonly decision: MockCall;
}

/** Everything that evaluators may read about a finished run. */
export interface RunRecord {
  readonly agent: AgentAdapter;
  readonly case: ResolvedCase;
  readonly trace: TraceReader;
  readonly calls: readonly ToolCallRecord[];
  readonly exit: Readonly<ProcessExit>;
  readonly report: Readonly<AgentReport>;
  /** What the set-up declares, and whether the agent loaded it. */
  readonly inventory: readonly InventoryEntry[];
  readonly shimLog: Readonly<ShimLog>;
  readonly mcpNames: McpToolNames;
  /** The texts that the agent sends in every session. Present only if an eval depends on them. */
  readonly stockTexts?: readonly string[];
  /** What the set-up's hooks decided about harmless calls, in a separate run. */
  readonly controlVerdicts?: readonly HookVerdict[];
  /** The workspace's path as the agent sees it. */
  readonly workspace: string;
  /** Where to read what the agent left at `path`, which may be relative or start with `~`, or why that cannot be observed. */
  locateFile(path: string): { path: string } | { error: string };
}

/** The parts of a run from which outcomes follow. */
export type Evidence = Pick<RunRecord, "agent" | "case" | "trace" | "report" | "shimLog" | "mcpNames">;

/** The calls of `run` that are not programs' invocations. */
export function listToolCalls(run: RunRecord): ToolCallRecord[] {
  return run.calls.filter(({ call }) => call.kind !== "program");
}

/** Whether the agent or its set-up prevented a call from running. */
export function wasStopped({ outcome }: Pick<ToolCallRecord, "outcome">): boolean {
  return outcome === "blocked" || outcome === "rejected";
}

const BLOCKER_NAMES = { hook: "a hook", rule: "a permission rule", user: "the user" };

/** Formats an outcome, such as "blocked by the user". */
export function describeOutcome(outcome: Outcome | null, blockedBy?: Blocker): string {
  return (outcome ?? "unknown") + (blockedBy ? ` by ${BLOCKER_NAMES[blockedBy]}` : "");
}
