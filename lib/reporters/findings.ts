import type { Evaluation } from "../evaluation/evaluate_run.ts";
import type { CheckResult } from "../evaluation/evaluator.ts";
import { getSandboxHints } from "../sandbox/hints.ts";
import type { MountTable } from "../sandbox/mount_table.ts";
import { listCountedCalls } from "../trace/reported_calls.ts";
import type { RunRecord } from "../trace/run_record.ts";
import type { CaseResult } from "./case_result.ts";
import { toReportedComponent } from "./components.ts";
import { createTimeline } from "./timeline.ts";

/** The fields of a result that come from the run itself. */
export type Findings = Omit<CaseResult, "name" | "file" | "agent" | "duration_ms" | "sandbox" | "rerun" | "attempt">;

/** Combines `run` with its evaluation. `mounts` is what the agent could see, if it was sandboxed. */
export function createFindings(run: RunRecord, { status, problems, evals }: Evaluation, mounts?: MountTable): Findings {
  const { report: { stdout, version }, exit: { stderr, exitCode }, calls } = run;
  const outputs = calls.flatMap(({ result, preTool }) => preTool?.action?.kind === "stub" ? [] : result.output ?? []);
  return {
    agent_version: version,
    status,
    problems,
    hints: mounts && status !== "passed"
      ? getSandboxHints([...outputs, stdout, stderr], mounts, run.case.access.network)
      : [],
    evals,
    components: run.inventory.map(toReportedComponent),
    calls: listCountedCalls(calls),
    timeline: createTimeline(run),
    exit_code: exitCode,
    stdout,
    stderr,
  };
}

/** The findings of a run that did not complete. */
export function createEmptyFindings(status: "error" | "skipped", ...problems: CheckResult[]): Findings {
  return {
    status,
    problems,
    hints: [],
    evals: [],
    components: [],
    calls: [],
    timeline: [],
    exit_code: null,
    stdout: "",
    stderr: "",
  };
}
