import { tryKill } from "../../platform/process_tree.ts";
import { runtime } from "../../platform/runtime.ts";
import type { ChildProcess } from "../../platform/runtime_interface.ts";
import { readTextStream } from "../../platform/start_program.ts";
import type { CaseResult } from "../../reporters/case_result.ts";
import { startInNamespaces } from "../../sandbox/namespaces.ts";
import { truncate } from "../../util/text.ts";
import type { PluginInstallation } from "../../agents/plugin_installer.ts";
import type { HostServices } from "../host_services.ts";
import type { InstallRequest } from "../plugins/run_installer.ts";
import type { Job, SharedRunOptions } from "../run_job.ts";
import type { ParentMethods, SerializedJob, SerializedOptions, WorkerMethods } from "./protocol.ts";
import { RpcPeer } from "./rpc.ts";

/** `--inspect` would listen on the agent's loopback, and certificates only slow the start of a process with no TLS. */
const OMITTED_VARIABLES = ["NODE_OPTIONS", "NODE_EXTRA_CA_CERTS"];

/** Loads a worker's code. A worker has no network, so this import also makes Deno cache that code with ours. */
export function importWorkerMain(): Promise<typeof import("./main.ts")> {
  return import("./main.ts");
}

/** The parent's handle on a worker. */
export class WorkerProcess {
  hasExited = false;
  readonly #child: ChildProcess;
  readonly #peer: RpcPeer<WorkerMethods>;
  readonly #exited: Promise<void>;
  readonly #requests = new Map<number, { controller: AbortController; body?: ReadableStreamDefaultReader }>();
  #host?: HostServices;

  private constructor(child: ChildProcess) {
    this.#child = child;
    this.#peer = new RpcPeer(child.write, this.#createMethods());
    const received = this.#peer.receive(child.stdout).catch(() => tryKill(child.pid));
    this.#exited = Promise.all([child.status, readTextStream(child.stderr), received]).then(([status, stderr]) => {
      this.hasExited = true;
      child.endStdin();
      for (const { controller } of this.#requests.values()) controller.abort();
      const cause = status.signal ? `was killed by ${status.signal}` : `exited with status ${status.code}`;
      const details = stderr.trim() && `: ${truncate(stderr.trim(), 1000)}`;
      this.#peer.close(new Error(`the worker process ${cause}${details}`));
    });
  }

  /** Starts a worker. It has the host's network if `network` is set, and else its own loopback. */
  static async start(network: boolean): Promise<WorkerProcess> {
    const variables = Object.entries(runtime.allEnv()).filter(([name]) => !OMITTED_VARIABLES.includes(name));
    const env = { ...Object.fromEntries(variables), PATH: `${runtime.env("PATH")}:/usr/bin:/bin` };
    return new WorkerProcess(await startInNamespaces(runtime.getWorkerCommand(), runtime.cwd(), env, network));
  }

  /** Runs `job`. Rejects if the worker exits first. */
  run(job: Job, options: SharedRunOptions, host: HostServices): Promise<CaseResult> {
    return this.#send(job, options, host, (...args) => this.#peer.call("run", ...args));
  }

  /** Runs the installer of the agent of `job`. */
  install(
    job: Job,
    options: SharedRunOptions,
    host: HostServices,
    request: InstallRequest,
  ): Promise<PluginInstallation> {
    return this.#send(job, options, host, (...args) => this.#peer.call("install", ...args, request));
  }

  /** Closes the worker's stdin, and waits for its exit. Killing bwrap during its start would leave its child blocked forever. */
  async close(): Promise<void> {
    this.#child.endStdin();
    await this.#exited;
  }

  async #send<T>(
    job: Job,
    { sandbox: _, signal, ...options }: SharedRunOptions,
    host: HostServices,
    call: (job: SerializedJob, options: SerializedOptions) => Promise<T>,
  ): Promise<T> {
    this.#host = host;
    const { loaded: { source: { text, file }, ...loaded }, agent: { program }, ...rest } = job;
    const abort = (): void => void this.#peer.call("abort").catch(() => {});
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    try {
      return await call({ ...rest, loaded, source: { text, file }, program }, options);
    } finally {
      signal.removeEventListener("abort", abort);
    }
  }

  #createMethods(): ParentMethods {
    return {
      scan: (root) => this.#host!.scan(root),
      findFiles: (query) => this.#host!.findFiles(query),
      readState: () => this.#host!.readState(),
      notify: (message) => this.#host!.notify(message),
      fetch: async (requestId, request) => {
        const controller = new AbortController();
        this.#requests.set(requestId, { controller });
        const { status, headers, body } = await this.#host!.fetch(request, controller.signal)
          .catch((error) => Promise.reject(error.cause ?? error));
        this.#requests.set(requestId, { controller, body: body?.getReader() });
        return { status, headers: [...headers], hasBody: body !== null };
      },
      readBody: async (requestId) => {
        const { value } = await this.#requests.get(requestId)!.body!.read();
        if (!value) this.#requests.delete(requestId);
        return value;
      },
      abortFetch: (requestId) => {
        this.#requests.get(requestId)?.controller.abort();
        this.#requests.delete(requestId);
      },
    };
  }
}
