import type { Diagnostic } from "../core/diagnostic.ts";
import type { CaseResult } from "./case_result.ts";

/** Receives the progress of a suite. Every result has been redacted. Under `--watch` the sequence repeats. */
export interface Reporter {
  /** It reads `CaseResult.attachments`, which are collected only on demand. */
  needsAttachments?: boolean;
  /** Called before any case is loaded. */
  onSuiteStart?(): void;
  /** The suite is invalid, and nothing will run. */
  onInputError?(diagnostics: readonly Diagnostic[]): void;
  /** Called for each run that was not skipped. */
  onRunEnd?(result: CaseResult): void;
  onSuiteEnd?(results: readonly CaseResult[], isInterrupted: boolean): void | Promise<void>;
}
