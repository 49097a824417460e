import { dirname } from "node:path";
import { createCommandAdapter } from "../agents/command/adapter.ts";
import { createBaseEnv } from "../agents/environment.ts";
import type { RealServer } from "../case/load_servers.ts";
import type { ResolvedCase } from "../case/resolve_case.ts";
import { TimerGroup } from "../http/timer_group.ts";
import { listAllTools } from "../mcp/fake/catalog.ts";
import { createFakeBackend } from "../mcp/fake/fake_backend.ts";
import type { RealBackend } from "../mcp/real/real_backend.ts";
import { createMcpHttpHandler } from "../mcp/serve/http_handler.ts";
import { createValidatingBackend, type McpCallRecord } from "../mcp/validating_backend.ts";
import { createInterceptor } from "../mocks/engine/interceptor.ts";
import type { HttpHandler } from "../platform/http_types.ts";
import { RUN_ID } from "../core/run_id.ts";
import type { EndpointContext } from "./endpoints.ts";
import type { Run } from "./run_agent.ts";
import type { RunEnvironment } from "./run_environment.ts";
import { createLauncher } from "./server_launcher.ts";

/** A scripted model replies at once, so its next call would otherwise race with the agent's request for the new tools. */
const RELIST_TIMEOUT_MS = 3000;

/** The MCP servers of one run. */
export interface McpServers {
  /** By the server's name. */
  handlers: Map<string, HttpHandler>;
  close(): Promise<void>;
}

/** Starts the servers of `resolved` behind its mocks. `env` holds the case's variables, for real servers. */
export async function startServers(
  { signal, timeoutSeconds }: Run,
  { servers, source }: ResolvedCase,
  env: Record<string, string>,
  environment: RunEnvironment,
  { trace, shims, mcpNames }: EndpointContext,
): Promise<McpServers> {
  const intercept = createInterceptor(shims.interceptions, shims.counter);
  const timers = new TimerGroup();
  const realBackends: RealBackend[] = [];
  const callsByRequest = new Map<number, McpCallRecord>();
  const handlers = new Map<string, HttpHandler>();

  async function close(): Promise<void> {
    timers.close();
    await Promise.all(realBackends.map((backend) => backend.close()));
    for (const [request, call] of callsByRequest) trace.append("mcp_call", { ...call, request });
  }

  /** Each real server has its own sandbox, so that the files it needs stay hidden from the agent. */
  async function startRealServer(name: string, server: RealServer): Promise<RealBackend> {
    const { connectReal } = await import("../mcp/real/real_backend.ts");
    const { home, workspace } = environment;
    const adapter = createCommandAdapter(server.command, dirname(source.file));
    const id = `${environment.id}-server-${realBackends.length}-`;
    const launcher = createLauncher({
      command: [adapter.program, ...adapter.command!.getArguments(workspace)],
      cwd: workspace,
      env: { ...createBaseEnv(home, workspace), ...adapter.command!.env, ...env, ...server.env, [RUN_ID]: id },
      id,
    }, environment.createProcessRunner(adapter));
    const backend = await connectReal(name, launcher, { signal, timeoutSeconds });
    backend.failed.then((message) => trace.append("mcp_error", { message, isFatal: true }));
    realBackends.push(backend);
    return backend;
  }

  try {
    for (const [name, server] of Object.entries(servers)) {
      const reportError = (problem?: string): unknown =>
        problem && trace.append("mcp_error", { message: `the MCP server ${name}: ${problem}`, isFatal: false });
      const backend = createValidatingBackend(
        "fake" in server ? createFakeBackend(server.fake, timers) : await startRealServer(name, server),
        {
          prefix: `${name}.`,
          intercept: (call) => intercept(mcpNames.createTarget(call)),
          timers,
          onCall: (call) => callsByRequest.set(trace.append("mcp_request", {}), call),
          onRequestError: (problem, call) => call || reportError(problem),
        },
      );
      // Steps, mocks and evals may name any tool that the server has had, or that its file defines.
      const knownTools = new Map("fake" in server ? listAllTools(server.fake).map((tool) => [tool.name, tool]) : []);
      const registerTools = (): void => {
        for (const tool of backend.catalog.tools ?? []) knownTools.set(tool.name, tool);
        mcpNames.addHostedServer(name, [...knownTools.values()]);
      };
      registerTools();
      backend.listeners?.add(registerTools);
      handlers.set(
        name,
        createMcpHttpHandler(() => backend, {
          onExchange: ({ problem }) => reportError(problem),
          relistTimeoutMs: RELIST_TIMEOUT_MS,
        }),
      );
    }
  } catch (error) {
    await close();
    throw error;
  }
  return { handlers, close };
}
