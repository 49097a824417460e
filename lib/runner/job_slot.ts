import { runtime } from "../platform/runtime.ts";
import { type CaseResult, hasFailed } from "../reporters/case_result.ts";
import { CleanupShell } from "../workspace/run_directory.ts";
import type { HostServices } from "./host_services.ts";
import type { InstallationCache } from "./plugins/installation_cache.ts";
import { createPluginHints } from "./plugins/hints.ts";
import { runInstaller } from "./plugins/run_installer.ts";
import { createErrorResult, type Job, runJob, type SharedRunOptions } from "./run_job.ts";
import { WorkerProcess } from "./worker/worker_process.ts";

/** Runs one job at a time: in a worker if the sandbox has namespaces, and else in this process. */
export class JobSlot {
  /** By whether they have the host's network. */
  readonly #workers = new Map<boolean, WorkerProcess>();
  #shell?: CleanupShell;

  /** Starts a worker before any job is known. The sandbox's probe or the first job reports a failure to start. */
  async warmUp(): Promise<void> {
    if (runtime.os() === "linux") await this.#getWorker(false).catch(() => {});
  }

  /** Runs `job`. A crash of the worker is an `error` result, and the next job starts another. */
  async run(job: Job, options: SharedRunOptions, host: HostServices, cache: InstallationCache): Promise<CaseResult> {
    try {
      const executor = await this.#getExecutor(job, options);
      if (!job.loaded.plugins.some(({ mode }) => mode === "install")) return await executor.run(job, options, host);
      const outcome = await cache.install(job, (request) => executor.install(job, options, host, request));
      const result = "error" in outcome
        ? createErrorResult(job, options, outcome.error)
        : await executor.run({ ...job, loaded: { ...job.loaded, installation: outcome.installation } }, options, host);
      return hasFailed(result)
        ? { ...result, hints: [...createPluginHints(job.loaded.plugins, outcome, result), ...result.hints] }
        : result;
    } catch (error) {
      return createErrorResult(job, options, error);
    }
  }

  async close({ notify }: HostServices): Promise<void> {
    await Promise.all(Array.from(this.#workers.values(), (worker) => worker.close()));
    for (const message of await this.#shell?.close() ?? []) notify(message);
  }

  async #getExecutor({ loaded }: Job, { sandbox }: SharedRunOptions): Promise<Pick<WorkerProcess, "run" | "install">> {
    if (sandbox?.namespaces) return await this.#getWorker(loaded.access.network);
    const shell = this.#shell ??= await CleanupShell.start();
    return {
      run: (job, options, host) => runJob(job, options, { shell, host }),
      install: (job, options, host, request) => runInstaller(job, options, { shell, host }, request),
    };
  }

  async #getWorker(network: boolean): Promise<WorkerProcess> {
    if (this.#workers.get(network)?.hasExited ?? true) this.#workers.set(network, await WorkerProcess.start(network));
    return this.#workers.get(network)!;
  }
}
