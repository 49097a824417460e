/**
 * Runs a case on a real agent from a test, as `understudy run` does.
 *
 * @module
 */

export type { Diagnostic, SourceLocation } from "./lib/core/diagnostic.ts";
export { InputError } from "./lib/core/input_error.ts";
export type { Case, Eval } from "./lib/case/case.ts";
export type { Step } from "./lib/case/step.ts";
export type { RunResult } from "./lib/reporters/case_result.ts";
export { runCase, type RunCaseOptions } from "./lib/runner/run_case.ts";
