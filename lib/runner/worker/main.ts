// A worker's process. It runs one job at a time, in the namespaces that its parent started it in.
import type { AgentAdapter } from "../../agents/agent.ts";
import { parseYaml } from "../../config/yaml/parse_yaml.ts";
import { writeAll } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import { bubblewrap } from "../../sandbox/bubblewrap.ts";
import { CleanupShell } from "../../workspace/run_directory.ts";
import { createAdapter } from "../agent_reference.ts";
import type { HostServices } from "../host_services.ts";
import { runInstaller } from "../plugins/run_installer.ts";
import { runJob } from "../run_job.ts";
import type { ParentMethods, SerializedJob, SerializedOptions, WorkerMethods } from "./protocol.ts";
import { RpcPeer } from "./rpc.ts";

/** Serves `WorkerMethods` on stdin and stdout, and exits at the end of stdin. */
export async function serveJobs(): Promise<never> {
  const shell = await CleanupShell.start();
  const controller = new AbortController();
  // An agent's stock text is cached by the identity of its adapter.
  const adapters = new Map<string, AgentAdapter>();
  const deserialize = (
    { loaded, source, program, ...job }: SerializedJob,
    options: SerializedOptions,
  ): Parameters<typeof runJob> => {
    const key = JSON.stringify(job.agentReference);
    if (!adapters.has(key)) adapters.set(key, { ...createAdapter(job.agentReference), program });
    return [
      { ...job, loaded: { ...loaded, source: parseYaml(source.text, source.file) }, agent: adapters.get(key)! },
      { ...options, sandbox: bubblewrap, signal: controller.signal },
      { shell, host },
    ];
  };
  const methods: WorkerMethods = {
    run: (job, options) => runJob(...deserialize(job, options)),
    install: (job, options, request) => runInstaller(...deserialize(job, options), request),
    abort: () => controller.abort(),
  };
  const parent = new RpcPeer<ParentMethods>((line) => writeAll(runtime.output("stdout"), line), methods);
  const host: HostServices = {
    scan: (root) => parent.call("scan", root),
    findFiles: (query) => parent.call("findFiles", query),
    readState: () => parent.call("readState"),
    fetch: createRemoteFetch(parent),
    notify: (message) => void parent.call("notify", message),
  };
  await parent.receive(runtime.stdinChunks());
  (await shell.close()).forEach(host.notify);
  return runtime.exit(0);
}

/** A `fetch` that the parent makes. The body is pulled a chunk at a time. */
function createRemoteFetch(parent: RpcPeer<ParentMethods>): HostServices["fetch"] {
  let requestCount = 0;
  return async (request, signal) => {
    signal.throwIfAborted();
    const requestId = requestCount++;
    const abort = (): void => void parent.call("abortFetch", requestId);
    signal.addEventListener("abort", abort);
    const { hasBody, ...init } = await parent.call("fetch", requestId, request);
    const body = new ReadableStream<Uint8Array>({
      async pull(controller) {
        const chunk = await parent.call("readBody", requestId);
        if (chunk) return controller.enqueue(chunk);
        signal.removeEventListener("abort", abort);
        controller.close();
      },
      cancel: abort,
    }, { highWaterMark: 0 });
    return new Response(hasBody ? body : null, init);
  };
}

if (import.meta.main) serveJobs();
