import { writeAll } from "../platform/files.ts";
import { tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { type CaseResult, hasFailed } from "../reporters/case_result.ts";
import { openSandbox } from "../sandbox/open_sandbox.ts";
import { stripControlCharacters } from "../util/text.ts";
import { createHostServices } from "./host_services.ts";
import { JobSlot } from "./job_slot.ts";
import { InstallationCache } from "./plugins/installation_cache.ts";
import { createSkippedResult, type Job, type SharedRunOptions } from "./run_job.ts";

/** How to run a list of jobs. */
export interface SchedulerOptions extends Omit<SharedRunOptions, "sandbox"> {
  sandboxed: boolean;
  /** The maximum number of concurrent jobs. */
  workers?: number;
  /** Start no more jobs once one has failed. */
  bail?: boolean;
  /** Wraps each job, which it runs by calling `run`. */
  around?(job: Job, run: () => Promise<CaseResult>): Promise<CaseResult>;
  /** Receives each line for the user that is no part of a result. The default prints it on stderr. */
  onNotice?(message: string): void;
}

/**
 * Runs the jobs that `plan` returns, while the first worker starts. Returns a result for each, in order. One that
 * `signal` or `bail` kept from finishing is `skipped`. Throws a `MachineError` if the sandbox does not confine.
 */
export async function runJobs(plan: () => Promise<readonly Job[]>, options: SchedulerOptions): Promise<CaseResult[]> {
  const { sandboxed, workers = Math.min(4, runtime.cores()), bail, around = (_, run) => run(), onNotice, ...rest } =
    options;
  const slots = [new JobSlot()];
  const failure = new AbortController();
  const signal = AbortSignal.any([options.signal, failure.signal]);
  const host = createHostServices(signal, onNotice ?? printNotice);
  const installations = new InstallationCache(signal);
  try {
    if (sandboxed) await slots[0].warmUp();
    const jobs = await plan();
    const workspace = jobs[0]?.loaded.workspace;
    // The first job reports the scan's failure.
    if (workspace) host.scan(tryRealPath(workspace) ?? workspace).catch(() => {});
    const shared = { ...rest, signal, sandbox: sandboxed ? await openSandbox() : null };
    while (slots.length < Math.min(workers, jobs.length)) slots.push(new JobSlot());
    const results: CaseResult[] = [];
    const queue = jobs.entries();
    let hasBailed = false;
    // A slot that throws aborts the others, and waits for them to clean up.
    await Promise.all(slots.map(async (slot) => {
      try {
        for (const [index, job] of queue) {
          if (signal.aborted || hasBailed) return;
          results[index] = await around(job, async () => {
            const result = await slot.run(job, shared, host, installations);
            return signal.aborted ? { ...createSkippedResult(job, shared), kept: result.kept } : result;
          });
          hasBailed ||= Boolean(bail) && hasFailed(results[index]);
        }
      } catch (error) {
        failure.abort(error);
      }
    }));
    failure.signal.throwIfAborted();
    return jobs.map((job, index) => results[index] ?? createSkippedResult(job, shared));
  } finally {
    failure.abort();
    await Promise.all(slots.map((slot) => slot.close(host)));
    (await installations.close()).forEach(host.notify);
  }
}

function printNotice(message: string): void {
  writeAll(runtime.output("stderr"), `understudy: ${stripControlCharacters(message)}\n`);
}
