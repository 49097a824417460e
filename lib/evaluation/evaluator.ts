import type { RunRecord } from "../trace/run_record.ts";

/** The result of one step, eval or audit. */
export interface CheckResult {
  /** A stable identifier for the kind of result, in snake_case. */
  code: string;
  /** `error` means that the agent or the machine failed. Only an audit reports it. */
  status: "passed" | "failed" | "error" | "skipped";
  /** What was checked. */
  label: string;
  /** What was observed. */
  summary: string;
  /** Further evidence for a failure. */
  details: string[];
  /** What the result could not take into account. Reports show it even for a pass. */
  caveat?: string;
  /** For a step: `file:line:column`. */
  position?: string;
  /** For a step or an eval: its line in the case's file. */
  line?: number;
}

/** Produces verdicts from a finished run. Nothing else does. */
export interface Evaluator<Config = void> {
  evaluate(config: Config, run: RunRecord): CheckResult[] | Promise<CheckResult[]>;
}

/** The evaluator of a type of eval. */
export interface EvalEvaluator<Config> extends Evaluator<Config> {
  /** The label of an eval that has no `name`. */
  getLabel(config: Config): string;
}

/** A result whose label is added later. */
export function createResult(code: string, passed: boolean, summary: string, details: string[] = []): CheckResult {
  return { label: "", status: passed ? "passed" : "failed", summary, details, code };
}

/** A failed audit. */
export function createProblem(code: string, summary: string, status: "failed" | "error" = "failed"): CheckResult {
  return { ...createResult(code, false, summary), status };
}
