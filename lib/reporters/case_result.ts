import type { CheckResult } from "../evaluation/evaluator.ts";
import type { ReportedCall } from "../trace/reported_calls.ts";
import type { FileChange } from "../workspace/changes.ts";
import type { ReportedComponent } from "./components.ts";
import type { RequestBodies } from "./request_bodies.ts";
import type { TimelineEvent } from "./timeline.ts";
import type { TimelineLine } from "./timeline_lines.ts";

/** The result of one case on one agent, as in the JSON report. */
export interface RunResult {
  name: string;
  file: string;
  agent: string;
  /** The version that the agent reported. */
  agent_version?: string;
  /** With `--repeat`: which run it was, from 1. */
  attempt?: number;
  /** `error` means that the agent or the machine failed, and `skipped` that the suite stopped first. */
  status: "passed" | "failed" | "error" | "skipped";
  duration_ms: number;
  /** The command line that repeats only this run. */
  rerun: string;
  /** Whether the run was sandboxed. */
  sandbox: boolean;
  /** Why it did not pass, apart from its evals. */
  problems: string[];
  /** The stable code of each of `problems`. */
  problem_codes: string[];
  /** What to add to the case, if the sandbox may be why it did not pass. */
  hints: string[];
  evals: CheckResult[];
  /** The parts of the set-up, and whether the agent loaded them. */
  components: ReportedComponent[];
  calls: ReportedCall[];
  timeline: TimelineLine[];
  exit_code: number | null;
  stdout: string;
  stderr: string;
  /** The run's directory, if it was kept. */
  kept?: string;
}

/** The result that reporters receive. */
export interface CaseResult extends Omit<RunResult, "problems" | "problem_codes" | "timeline"> {
  problems: CheckResult[];
  timeline: TimelineEvent[];
  attachments?: ReportAttachments;
}

/** What only the HTML report shows. It is redacted as it is collected. */
export interface ReportAttachments extends Pick<RequestBodies, "parts" | "requests"> {
  changes: FileChange[];
}

/** Whether a run completed and did not pass. */
export function hasFailed({ status }: Pick<RunResult, "status">): boolean {
  return status === "failed" || status === "error";
}

/** The process's exit status for `results`. */
export function getExitStatus(results: readonly CaseResult[]): number {
  return results.some(({ status }) => status === "error") ? 3 : results.some(hasFailed) ? 1 : 0;
}
