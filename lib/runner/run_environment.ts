import { join } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import { resolvePath } from "../matching/path_predicate.ts";
import type { HttpHandler } from "../platform/http_types.ts";
import { listen, type Listener } from "../platform/listen.ts";
import { MachineError } from "../platform/machine_error.ts";
import { isInside } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { locateSandboxedCommand } from "../sandbox/bubblewrap.ts";
import { createMountOptions } from "../sandbox/mount_options.ts";
import { MountTable } from "../sandbox/mount_table.ts";
import { type ProcessExit, type ProcessSpec, runProcess } from "../sandbox/run_process.ts";
import { prepareToolManagers } from "../sandbox/tool_managers/prepare_tool_managers.ts";
import type { AgentProcess } from "../shims/ancestry.ts";
import type { ShimDirectory } from "../shims/shim_directory.ts";
import { locateAgentFile, readTextIfFile } from "../workspace/agent_files.ts";
import type { FileChange, WorkspaceDiffer } from "../workspace/changes.ts";
import { refreshExecutables } from "../workspace/create_workspace.ts";
import { chooseParentDirectory, type RunPaths } from "../workspace/prepare_run_directory.ts";
import { type CleanupShell, RunDirectory } from "../workspace/run_directory.ts";
import { excludeHostPolicy } from "./configure_machine.ts";
import type { HostServices } from "./host_services.ts";
import type { Run } from "./run_agent.ts";
import { prepareFiles } from "./prepare_files.ts";
import { runSetup, SetupError } from "./run_setup.ts";

/** What the jobs of one slot share. */
export interface SlotContext {
  shell: CleanupShell;
  host: HostServices;
}

/** Runs one process to its end. */
export type ProcessRunner = (spec: ProcessSpec) => Promise<ProcessExit>;

/** The directories, the loopback and the sandbox of one run. `workspace` is the path that the agent sees. */
export interface RunEnvironment extends RunPaths {
  /** The value of `RUN_ID`. */
  id: string;
  /** The run's temporary directory. */
  root: string;
  /** Whether the workspace is an overlay. */
  isOverlay: boolean;
  /** Whether the sandbox refuses a new `/proc`, as it does for root. */
  isProcLocked: boolean;
  /** What the agent can see. Absent without the sandbox. */
  mounts?: MountTable;
  /** The text of a file in the workspace or HOME, "" for anything else that exists, and `undefined` otherwise. */
  readFile(path: string): string | undefined;
  /** Sets the text that the agent finds at the workspace-relative `path`. It changes no original, even through a symlink. */
  writeFile(path: string, text: string): void;
  /** Where this process finds what the agent has at the workspace-relative `path`, or why that cannot be observed. */
  locateFile(path: string): { path: string } | { error: string };
  /** Serves `handler` on a URL that the agent can reach. */
  listen(handler: HttpHandler): Promise<Pick<Listener, "url" | "close">>;
  /** Sends a request to a real model's server, through the host's network. */
  fetch: HostServices["fetch"];
  /** Puts a shim that posts to `url` in place of each mocked program. `searchPath` is the agent's PATH. */
  installShims(shims: ShimDirectory, url: string, searchPath: string): Promise<void>;
  /** The agent's process, once it has started. Absent where there is no `/proc`. */
  getAgentProcess(): AgentProcess | undefined;
  /** Marks the workspace's state just before the agent starts, for `diffWorkspace`. */
  markBaseline(): Promise<void>;
  /** The files that changed since `markBaseline`. */
  diffWorkspace(redact: (text: string) => string): Promise<FileChange[]>;
  /** Runs one of our own commands outside the sandbox. Throws a `MachineError` for `action` if it fails. */
  execute(action: string, command: string[]): Promise<void>;
  /** Runs a process of the agent in its sandbox. */
  runProcess: ProcessRunner;
  /** A runner with a separate sandbox, for a real MCP server. */
  createProcessRunner(program: AgentAdapter): ProcessRunner;
}

/** Calls `use` with a new environment, and then removes it. `onClose` receives the directory's path if it is kept. */
export async function withRunEnvironment<T>(
  run: Run,
  { shell, host }: SlotContext,
  use: (environment: RunEnvironment) => Promise<T>,
  onClose?: (kept?: string) => void,
): Promise<T> {
  const { sandbox, loaded, agent } = run;
  const pendingHostState = sandbox && host.readState();
  const agentMountOptions = sandbox && createMountOptions(sandbox, loaded, agent);
  const isVisible = agentMountOptions && ((path: string) => new MountTable(agentMountOptions).isVisible(path));
  const parent = chooseParentDirectory(loaded, isVisible ?? undefined);
  const directory = new RunDirectory(shell, parent, run.keep);
  try {
    const { id, path: root } = directory;
    const { workspace, dependencies, execute, ...paths } = await prepareFiles(run, directory, host).catch((error) => {
      throw new MachineError("prepare the workspace", error);
    });
    const tools = await prepareToolManagers({
      ...{ loaded, sandbox, directory, home: paths.home, workspace: workspace.path },
      notify: host.notify,
    });
    // bwrap fails if a mount below one of its sources disappears during its start, as the previous run's overlay could.
    const [hostState] = await Promise.all([pendingHostState, shell.waitUntilIdle()]);
    const isOverlay = workspace.upperDirectory !== undefined;
    const createMountTable = (options: NonNullable<typeof agentMountOptions>): MountTable => {
      const mountTable = new MountTable({
        ...options,
        implicit: [...options.implicit, ...tools.paths],
        referenced: [...options.referenced, ...dependencies],
        // As separate mounts, the shims' logs cannot be removed.
        read: [...options.read, join(root, "kit")],
        write: [...options.write, root, join(root, "shims.log"), join(root, "processes.log")],
        ...sandbox!.namespaces && {
          scratch: join(root, "tmp"),
          workspace: loaded.workspace ? { path: loaded.workspace, source: workspace.directory } : undefined,
        },
      });
      return tools.addMounts(mountTable);
    };
    let port = 0;
    const allowsNesting = agent.shell.hasSandbox;
    const createRunner = (mountTable?: MountTable): ProcessRunner => (ownSpec) => {
      const spec = { ...ownSpec, env: { ...tools.variables, ...ownSpec.env } };
      return mountTable
        ? sandbox!.run(spec, {
          root,
          mountTable,
          network: loaded.access.network,
          port,
          host: hostState!,
          allowsNesting,
        })
        : runProcess(spec);
    };
    const mounts = agentMountOptions ? createMountTable(agentMountOptions) : undefined;
    excludeHostPolicy(agent, mounts);
    const hasSetup = loaded.setup.length > 0;
    const copies = [paths.skill, ...loaded.home || hasSetup ? [paths.home, join(root, "tmp")] : paths.plugins.copies];
    const toAbsolutePath = (path: string): string => resolvePath(path, { workspace: workspace.path, home: paths.home });
    const locateFile: RunEnvironment["locateFile"] = (path) => locateAgentFile(toAbsolutePath(path), mounts);
    let differ: WorkspaceDiffer;
    let startedPid: number | undefined;
    let agentProcess: AgentProcess | undefined;
    const environment: RunEnvironment = {
      ...paths,
      id,
      root,
      workspace: workspace.path,
      isOverlay,
      isProcLocked: Boolean(sandbox?.namespaces) && hostState!.uid === 0,
      mounts,
      locateFile,
      readFile(path) {
        const location = [workspace.path, paths.home].some((root) => isInside(root, toAbsolutePath(path))) &&
          locateFile(path);
        return location && "path" in location ? readTextIfFile(location.path) : undefined;
      },
      writeFile(path, text) {
        const location = locateFile(path);
        if ("error" in location) throw new MachineError(`write ${path}`, location.error);
        if (isInside(workspace.directory, location.path)) return runtime.writeText(location.path, text);
        // Only a mounted workspace has symlinks to the host's files.
        const source = join(root, "kit", `file-${mounts!.mounts.length}`);
        runtime.writeText(source, text);
        mounts!.mounts.push({ path: location.path, source, mode: "read" });
      },
      async listen(handler) {
        const listener = await listen(handler);
        port = Number(new URL(listener.url).port);
        return listener;
      },
      fetch: host.fetch,
      installShims: (shims, url, searchPath) =>
        shims.install({
          ...{ url, searchPath, workspace, root, copies },
          mountTable: sandbox?.namespaces ? mounts : undefined,
          findCachedFiles: host.findFiles,
          runScript: (script, args) =>
            createRunner(mounts)({
              ...{ command: ["/bin/sh", "-c", script, "sh", ...args], cwd: workspace.path, env: { PATH: searchPath } },
              ...{ id, stdin: "", timeoutSeconds: run.timeoutSeconds, signal: run.signal },
            }),
        }),
      getAgentProcess() {
        if (runtime.os() !== "linux" || startedPid === undefined) return undefined;
        return agentProcess ??= sandbox
          ? locateSandboxedCommand(startedPid)
          : { procDirectory: "/proc", pid: startedPid };
      },
      async markBaseline() {
        if (!run.collectAttachments) return;
        const { createWorkspaceDiffer } = await import("../workspace/changes.ts");
        differ = createWorkspaceDiffer(
          workspace,
          loaded.workspace,
          hasSetup ? join(root, "kit", "baseline") : undefined,
        );
      },
      diffWorkspace: (redact) => Promise.resolve(differ(redact)),
      async execute(action, command) {
        const error = await execute(command);
        if (error !== undefined) throw new MachineError(action, error);
      },
      runProcess: (spec) =>
        createRunner(mounts)({ ...spec, onStart: (pid) => [startedPid, agentProcess] = [pid, undefined] }),
      createProcessRunner: (program) =>
        createRunner(sandbox ? createMountTable(createMountOptions(sandbox, loaded, program)) : undefined),
    };
    if (hasSetup) await runSetup(run, environment, workspace.directory);
    if (hasSetup && !sandbox?.namespaces) await refreshExecutables(workspace, run.signal);
    return await use(environment);
  } catch (error) {
    const needsCopy = error instanceof SetupError && error.needsCopy;
    if (!needsCopy) throw error;
    return await withRunEnvironment({ ...run, copyWorkspace: true }, { shell, host }, use, onClose);
  } finally {
    directory.close();
    onClose?.(run.keep ? directory.path : undefined);
  }
}
