import { InputError } from "../core/input_error.ts";
import { onSignal } from "../platform/on_signal.ts";
import { runtime } from "../platform/runtime.ts";
import { type CaseResult, getExitStatus } from "../reporters/case_result.ts";
import { createGithubReporter, disableWorkflowCommands } from "../reporters/github.ts";
import { createFileReporter, createStdoutReporter } from "../reporters/registry.ts";
import type { Reporter } from "../reporters/reporter.ts";
import type { Job } from "../runner/run_job.ts";
import { planJobs } from "../runner/plan_jobs.ts";
import { runJobs } from "../runner/run_jobs.ts";
import type { RunConfig } from "../runner/run_config.ts";
import { Watcher } from "../runner/watcher.ts";
import { isColorEnabled, print, warn } from "./output.ts";
import { Progress } from "./progress.ts";

/** How to run a suite, and what to show of it. */
export interface RunnerOptions {
  format: string;
  verbose: boolean;
  workers?: number;
  repeat?: number;
  bail: boolean;
  keep: boolean;
  sandboxed: boolean;
  reportPaths: string[];
}

/** Runs a suite for a person or a CI job: with progress, reports and an exit status. */
export class SuiteRunner {
  readonly #stop = new AbortController();
  readonly #reporters: Reporter[];
  #handlesSignals = false;

  constructor(readonly config: RunConfig, readonly options: RunnerOptions) {
    const { format, verbose, reportPaths } = options;
    const isGithub = runtime.env("GITHUB_ACTIONS") === "true";
    const isHuman = format === "human";
    const printText = isGithub && isHuman ? (text: string) => print(disableWorkflowCommands(text)) : print;
    this.#reporters = [
      createStdoutReporter(format, printText, isColorEnabled(), verbose),
      // GitHub reads both streams, and a machine-readable format needs stdout to itself.
      ...isGithub ? [createGithubReporter(isHuman ? print : warn, runtime.env("GITHUB_WORKSPACE") || ".")] : [],
      ...reportPaths.map(createFileReporter),
    ];
  }

  /** Returns the exit status. */
  async once(): Promise<number> {
    const results = await this.#run(() => this.#plan());
    await this.#endSuite(results);
    if (this.#stop.signal.aborted) return warn("understudy: interrupted"), this.#stop.signal.reason;
    return getExitStatus(results);
  }

  /** Runs until a signal arrives. The totals and reports contain each case's latest runs. */
  async watch(): Promise<number> {
    const { signal } = this.#stop;
    const watcher = new Watcher(this.config, this.options.reportPaths);
    const latest = new Map<string, CaseResult[]>();
    for (let round = 0; !signal.aborted; round++) {
      const changed = watcher.findChangedCases();
      try {
        const files = new Set<string>();
        const isDue = (file: string): boolean =>
          changed.files.has(file) || !latest.has(file) || latest.get(file)!.some(({ status }) => status === "skipped");
        const results = await this.#run(async () => {
          const jobs = await this.#plan();
          for (const { loaded } of jobs) files.add(loaded.source.file);
          return jobs.filter(({ loaded }) => isDue(loaded.source.file));
        });
        for (const [file, runs] of Map.groupBy(results, ({ file }) => file)) latest.set(file, runs);
        changed.commit();
        await this.#endSuite([...files].flatMap((file) => latest.get(file)!));
      } catch (error) {
        // Editing a file cannot fix the command line.
        if (!(error instanceof InputError) || round === 0 && error.diagnostics[0].code === "usage") throw error;
        warn(error.message);
      }
      if (!signal.aborted) warn("understudy: watching for changes, until Ctrl-C");
      await watcher.waitForNextChange(signal);
    }
    return signal.reason;
  }

  async #plan(): Promise<Job[]> {
    const { repeat } = this.options;
    for (const reporter of this.#reporters) reporter.onSuiteStart?.();
    const jobs = await planJobs(this.config, (line) => warn(`understudy: ${line}`)).catch((error) => {
      if (error instanceof InputError) {
        this.#reporters.forEach((reporter) => reporter.onInputError?.(error.diagnostics));
      }
      throw error;
    });
    return repeat
      ? jobs.flatMap((job) => Array.from({ length: repeat }, (_, i) => ({ ...job, attempt: i + 1 })))
      : jobs;
  }

  async #run(plan: () => Promise<Job[]>): Promise<CaseResult[]> {
    const { workers, bail, keep, sandboxed } = this.options;
    const collectAttachments = this.#reporters.some(({ needsAttachments }) => needsAttachments);
    let progress: Progress | undefined;
    const notices: string[] = [];
    try {
      return await runJobs(async () => {
        const jobs = await plan();
        if (!this.#handlesSignals) onSignal((status) => this.#stop.abort(status));
        this.#handlesSignals = true;
        progress = new Progress(jobs.length);
        return jobs;
      }, {
        ...{ workers, bail, keep, sandboxed, collectAttachments, signal: this.#stop.signal },
        around: async (job, run) => {
          const result = await progress!.trackJob(`${job.loaded.name} [${job.agent.name}]`, run);
          if (result.status !== "skipped") this.#reporters.forEach((reporter) => reporter.onRunEnd?.(result));
          return result;
        },
        onNotice: (message) => notices.push(message),
      });
    } finally {
      progress?.close();
      for (const message of notices) warn(`understudy: ${message}`);
    }
  }

  /** An error in one reporter, such as a closed stdout, does not prevent the others from finishing. */
  async #endSuite(results: CaseResult[]): Promise<void> {
    const isInterrupted = this.#stop.signal.aborted;
    const outcomes = await Promise.allSettled(
      this.#reporters.map(async (reporter) => await reporter.onSuiteEnd?.(results, isInterrupted)),
    );
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
}
