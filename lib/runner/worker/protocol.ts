import type { LoadedCase } from "../../case/load_case.ts";
import type { UpstreamRequest } from "../../llm/recording/relay.ts";
import type { CaseResult } from "../../reporters/case_result.ts";
import type { PluginInstallation } from "../../agents/plugin_installer.ts";
import type { HostServices } from "../host_services.ts";
import type { InstallRequest } from "../plugins/run_installer.ts";
import type { Job, SharedRunOptions } from "../run_job.ts";

/** A `Job` as JSON data. */
export interface SerializedJob extends Omit<Job, "loaded" | "agent"> {
  loaded: Omit<LoadedCase, "source">;
  source: { text: string; file: string };
  /** The absolute path of the agent's program. */
  program: string;
}

/** `SharedRunOptions` as JSON data. */
export type SerializedOptions = Omit<SharedRunOptions, "sandbox" | "signal">;

/** What a parent calls in its worker. */
export type WorkerMethods = {
  run(job: SerializedJob, options: SerializedOptions): Promise<CaseResult>;
  install(job: SerializedJob, options: SerializedOptions, request: InstallRequest): Promise<PluginInstallation>;
  /** Interrupts the current job and every later one. */
  abort(): void;
};

/** What a worker calls in its parent. The worker chooses each `requestId`. */
export type ParentMethods = Pick<HostServices, "scan" | "findFiles" | "readState" | "notify"> & {
  fetch(
    requestId: number,
    request: UpstreamRequest,
  ): Promise<{ status: number; headers: [string, string][]; hasBody: boolean }>;
  /** The next chunk of the response's body, or `undefined` at its end. */
  readBody(requestId: number): Promise<Uint8Array | undefined>;
  abortFetch(requestId: number): void;
};
