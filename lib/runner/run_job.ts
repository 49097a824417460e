import { type RunEnvironment, type SlotContext, withRunEnvironment } from "./run_environment.ts";
import type { AgentReference } from "./agent_reference.ts";
import { Recorder } from "../llm/recording/recorder.ts";
import type { AgentAdapter } from "../agents/agent.ts";
import type { Diagnostic } from "../core/diagnostic.ts";
import { getErrorMessage } from "../util/text.ts";
import { needsStockTexts } from "../evaluation/evals/model_saw.ts";
import { evaluateRun } from "../evaluation/evaluate_run.ts";
import { createProblem } from "../evaluation/evaluator.ts";
import { MachineError } from "../platform/machine_error.ts";
import { createEmptyFindings, createFindings, type Findings } from "../reporters/findings.ts";
import { CROSS_DEVICE_ERROR } from "./run_setup.ts";
import { runControls } from "./control_run.ts";
import { isConfined } from "./is_confined.ts";
import { getStockTexts } from "./stock_texts.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { RequestBodies } from "../reporters/request_bodies.ts";
import { findSetupSecrets } from "./setup_secrets.ts";
import { createVendorKeys } from "../agents/vendor_keys.ts";
import type { CaseResult, ReportAttachments } from "../reporters/case_result.ts";
import { redactResult } from "../reporters/redact_result.ts";
import { Redactor } from "../reporters/redactor.ts";
import type { RunRecord } from "../trace/run_record.ts";
import { runAgent, type RunOptions } from "./run_agent.ts";

const RENAME_FAILED =
  "a rename failed with EXDEV, as it does on a directory in an overlay. A run that can act outside " +
  "the sandbox is not repeated: use --keep, which copies the workspace";

/** One planned run. */
export interface Job extends Pick<RunOptions, "timeoutSeconds" | "model" | "upstream"> {
  loaded: LoadedCase;
  agent: AgentAdapter;
  agentReference: AgentReference;
  /** The playbook that `--record` writes. */
  recording?: { path: string; force: boolean };
  /** The command line that repeats only this run. */
  rerun: string;
  /** Why the agent cannot run the case. They are the job's result. */
  diagnostics?: readonly Diagnostic[];
  /** Which of the repeats it is, from 1. */
  attempt?: number;
}

/** What all the runs of one invocation share. */
export type SharedRunOptions = Omit<RunOptions, keyof Job | "recorder">;

/** Runs one case on one agent in a temporary directory. A failure of any kind is a result. */
export async function runJob(job: Job, shared: SharedRunOptions, slot: SlotContext): Promise<CaseResult> {
  if (job.diagnostics) return createRejectedResult(job, shared);
  const start = performance.now();
  const { loaded, agent, recording } = job;
  const recorder = recording && new Recorder(recording.path, recording);
  const keys = job.upstream ? createVendorKeys(agent, loaded.env) : [];
  const secretValues = { ...loaded.secrets, ...Object.fromEntries(keys.map(({ name, real }) => [name, real])) };
  const secrets = new Redactor(secretValues);
  let kept: string | undefined;
  let mustRepeat = false;
  let attachments: ReportAttachments | undefined;
  // A recording has no placeholder for a workspace's secrets.
  const reportRedactor = new Redactor({ ...secretValues, ...await findSetupSecrets(loaded, agent, slot) });
  const bodies = shared.collectAttachments ? new RequestBodies(reportRedactor.redact) : undefined;
  const run = { ...shared, ...job, recorder, keys, secrets, bodies };
  const runAndEvaluate = async (environment: RunEnvironment): Promise<Findings> => {
    const record = await runAgent(run, environment);
    const hasRenameFailed = environment.isOverlay && hasCrossDeviceError(record);
    mustRepeat = hasRenameFailed && !job.upstream && isConfined(run);
    if (mustRepeat) return createEmptyFindings("skipped");
    if (bodies) {
      const changes = await environment.diffWorkspace(reportRedactor.redact);
      attachments = { parts: bodies.parts, requests: bodies.requests, changes };
    }
    const stockTexts = needsStockTexts(record) ? await getStockTexts(run, slot, environment.workspace) : undefined;
    const controlVerdicts = await runControls(run, slot, record);
    const evaluation = await evaluateRun({ ...record, stockTexts, controlVerdicts });
    if (hasRenameFailed) {
      evaluation.status = "error";
      evaluation.problems.unshift(createProblem("overlay_rename_failed", RENAME_FAILED, "error"));
    }
    return createFindings(record, evaluation, environment.mounts);
  };
  let findings = await withRunEnvironment(run, slot, runAndEvaluate, (path) => kept = path).catch(createErrorFindings);
  if (mustRepeat) {
    slot.host.notify(
      reportRedactor.redact(`${loaded.name}: a rename failed with EXDEV in the overlay, so it runs again on a copy`),
    );
    return await runJob(job, { ...shared, copyWorkspace: true }, slot);
  }
  const passed = findings.status === "passed";
  if (recorder && !recorder.finish(passed) && (passed || recorder.failures.length > 0)) {
    const causes = recorder.failures.length > 0 ? recorder.failures : [recorder.formatSummary()];
    findings = {
      ...findings,
      status: "error",
      problems: [...findings.problems, ...causes.map((cause) => createProblem("recording_failed", cause, "error"))],
    };
  }
  if (recorder) slot.host.notify(recorder.formatSummary());
  const duration_ms = Math.round(performance.now() - start);
  return redactResult(
    { ...createResultHeader(job, shared), duration_ms, ...findings, kept, attachments },
    reportRedactor,
  );
}

/** The result of a run that did not start, or was interrupted. */
export function createSkippedResult(job: Job, shared: SharedRunOptions): CaseResult {
  return redactResult(
    { ...createResultHeader(job, shared), ...createEmptyFindings("skipped") },
    new Redactor(job.loaded.secrets),
  );
}

/** The result of a run whose worker failed with `error`. */
export function createErrorResult(job: Job, shared: SharedRunOptions, error: unknown): CaseResult {
  const keys = createVendorKeys(job.agent, job.loaded.env).map(({ name, real }) => [name, real]);
  const redactor = new Redactor({ ...job.loaded.secrets, ...Object.fromEntries(keys) });
  return redactResult({ ...createResultHeader(job, shared), ...createErrorFindings(error) }, redactor);
}

function createRejectedResult(job: Job, shared: SharedRunOptions): CaseResult {
  const problems = job.diagnostics!.map(({ code, message, location }) => ({
    ...createProblem(code, message, "error"),
    line: location?.file === job.loaded.source.file ? location.line : undefined,
  }));
  return { ...createSkippedResult(job, shared), ...createEmptyFindings("error", ...problems) };
}

/** An overlay rejects `rename(2)` on a directory of the original, and only the program's own message shows that. */
function hasCrossDeviceError({ calls, report, exit }: RunRecord): boolean {
  return [
    ...[...calls.map(({ result }) => result), ...report.hookRuns].map(({ output }) => output),
    report.stdout,
    exit.stderr,
  ]
    .some((text) => CROSS_DEVICE_ERROR.test(text ?? ""));
}

function createResultHeader(
  { loaded, agent, attempt, rerun }: Job,
  { sandbox }: SharedRunOptions,
): Omit<CaseResult, keyof Findings> {
  const { name, source: { file } } = loaded;
  return { name, file, agent: agent.name, attempt, duration_ms: 0, sandbox: sandbox !== null, rerun };
}

function createErrorFindings(error: unknown): Findings {
  return createEmptyFindings(
    "error",
    createProblem(error instanceof MachineError ? error.code : "run_failed", getErrorMessage(error), "error"),
  );
}
