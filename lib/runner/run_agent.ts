import type { AgentAdapter } from "../agents/agent.ts";
import type { AgentOutput } from "../agents/report.ts";
import type { VendorKey } from "../agents/vendor_keys.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { listMcpToolNames } from "../case/load_servers.ts";
import { resolveCase } from "../case/resolve_case.ts";
import { createRouter } from "../http/router.ts";
import type { Recorder } from "../llm/recording/recorder.ts";
import type { Redactor } from "../reporters/redactor.ts";
import type { RequestBodies } from "../reporters/request_bodies.ts";
import type { ProcessExit } from "../sandbox/run_process.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { openFifoChannel } from "../shims/fifo_channel.ts";
import { readHookProcesses } from "../shims/hook_recorder.ts";
import { ShimDirectory } from "../shims/shim_directory.ts";
import { identifyHooks } from "../trace/hook_identity.ts";
import { correlateHookProcesses } from "../trace/hook_processes.ts";
import { McpToolNames } from "../trace/mcp_tool_names.ts";
import { resolveCalls } from "../trace/outcomes.ts";
import type { RunRecord } from "../trace/run_record.ts";
import { Trace, type TraceReader } from "../trace/trace.ts";
import { readLogs } from "../workspace/agent_files.ts";
import { createModel } from "./create_model.ts";
import { DeferredStubs } from "./deferred_stubs.ts";
import { createHookEndpoint, HOOK_PATH, MCP_PATH, PROGRAM_PATH, serveEndpoint } from "./endpoints.ts";
import { launchAgent } from "./launch_agent.ts";
import { listRunComponents } from "./list_run_components.ts";
import { createProgramEndpoint } from "./program_endpoint.ts";
import type { RunEnvironment } from "./run_environment.ts";
import type { SetupSnapshot } from "./run_setup.ts";
import { createScriptedUser } from "./scripted_user.ts";
import { observeComponents } from "./take_inventory.ts";

const MAX_USER_AGENTS = 20;

/** How to run one case. */
export interface RunOptions {
  /** Null only where the user turned it off. */
  sandbox: Sandbox | null;
  timeoutSeconds: number;
  /** Keep the run's directory. */
  keep: boolean;
  /** Use no overlay. The default is `keep`. */
  copyWorkspace?: boolean;
  signal: AbortSignal;
  model?: string;
  /** Use the real model at this URL. */
  upstream?: string;
  recorder?: Recorder;
  /** Keep what only the HTML report shows. */
  collectAttachments?: boolean;
}

/** One case on one agent, about to start. */
export interface Run extends RunOptions {
  loaded: LoadedCase;
  agent: AgentAdapter;
  keys: VendorKey[];
  secrets: Redactor;
  /** Where to keep what the model is sent. */
  bodies?: RequestBodies;
  /** Set by `runSetup`. */
  setupSnapshot?: SetupSnapshot;
}

/** Runs the agent to its end in `environment`, behind one router for the model, the hook, programs and MCP servers. */
export async function runAgent(run: Run, environment: RunEnvironment): Promise<RunRecord> {
  const { agent } = run;
  const resolved = resolveCase(run.loaded, agent, environment);
  const { components, listedCase } = await listRunComponents(resolved, agent, environment);
  const trace = new Trace();
  const shims = new ShimDirectory(environment.root, resolved.mocks);
  shims.write(agent);
  const serverNames = Object.keys(resolved.servers);
  const mcpNames = new McpToolNames(
    serverNames,
    listMcpToolNames(resolved.mocks, resolved.playbook),
    agent.command !== undefined,
  );
  const user = createScriptedUser(trace, resolved.compiled, resolved.data.input ?? "");
  const context = {
    agent,
    trace,
    shims,
    mcpNames,
    user,
    deferredStubs: new DeferredStubs(trace, agent.hooks, shims.paths),
  };
  const caseEnv = { ...resolved.env, ...Object.fromEntries(run.keys.map(({ name, dummy }) => [name, dummy])) };
  const model = context.deferredStubs.wrap(createModel(run, resolved, environment, context));
  // The MCP SDK is slow to load.
  const servers = serverNames.length > 0
    ? await (await import("./start_servers.ts")).startServers(run, resolved, caseEnv, environment, context)
    : undefined;
  const userAgents = new Set<string>();
  const programEndpoint = createProgramEndpoint(context, environment);
  const router = createRouter(
    new Map([
      [HOOK_PATH, serveEndpoint(createHookEndpoint(context), context)],
      [PROGRAM_PATH, serveEndpoint(programEndpoint, context)],
      ...Array.from(servers?.handlers ?? [], ([name, handler]) => [MCP_PATH + name, handler] as const),
    ]),
    {
      fetch(request, getAbortSignal) {
        if (userAgents.size < MAX_USER_AGENTS) userAgents.add(request.headers.get("user-agent") ?? "");
        return model.fetch(request, getAbortSignal);
      },
      close: model.close,
    },
  );

  let listener: Awaited<ReturnType<RunEnvironment["listen"]>> | undefined;
  let closeFifos: (() => Promise<void>) | undefined;
  let exit: ProcessExit;
  try {
    if (agent.shell.hasSandbox) closeFifos = await openFifoChannel(shims.paths, programEndpoint);
    listener = await environment.listen(router);
    exit = await launchAgent(run, resolved, caseEnv, environment, context, listener.url, components);
  } finally {
    await Promise.all([listener?.close(), servers?.close(), closeFifos?.()]);
  }

  const output: AgentOutput = {
    stdout: exit.stdout,
    stderr: exit.stderr,
    log: readLogs(environment.home, agent.logFiles),
    workspace: environment.workspace,
    userAgents: [...userAgents],
    asides: listAsides(trace),
    hookProcesses: correlateHookProcesses(readHookProcesses(shims.paths), trace, agent.hooks),
  };
  const shimLog = await shims.readLog();
  const report = identifyHooks(agent.parseOutput(output), { components, trace, shimLog });
  for (const hookRun of report.hookRuns) trace.append("hook_run", hookRun);
  const evidence = { agent, case: resolved, trace: trace.close(), report, shimLog, mcpNames };
  return Object.freeze({
    ...evidence,
    calls: resolveCalls(evidence),
    inventory: await observeComponents(listedCase, agent, trace, {
      components,
      output,
      report,
      home: environment.home,
    }),
    exit,
    workspace: environment.workspace,
    locateFile: environment.locateFile,
  });
}

function listAsides(trace: TraceReader): AgentOutput["asides"] {
  return trace.list("model_exchange").flatMap(({ aside, newMessages, reply }) => {
    const prompt = newMessages.findLast(({ role }) => role === "user" || role === "aside")?.text;
    return aside && reply && prompt
      ? { kind: aside, prompt, reply: reply.content ?? reply.calls[0]?.arguments ?? "" }
      : [];
  });
}
