import type { MountTable } from "./mount_table.ts";
import type { ProcessExit, ProcessOptions, ProcessSpec } from "./run_process.ts";

/** What one sandboxed process may reach. */
export interface SandboxPolicy {
  /** The run's directory. */
  root: string;
  mountTable: MountTable;
  network: boolean;
  /** The port of the run's server. */
  port: number;
  host: HostState;
  /** The process may start a sandbox of its own. */
  allowsNesting?: boolean;
}

/** What only a process outside a worker's namespaces can find out. */
export interface HostState {
  uid: number;
  gid: number;
  /** The directories in which Unix sockets are bound. A relative one may be below any mount. */
  socketDirectories: string[];
}

/** One operating system's way to confine a process. */
export interface Sandbox {
  /** The name of its program. */
  name: string;
  /** The directories of the system's programs, libraries and settings. Every run can read these. */
  system: string[];
  /** The process gets its own mounts and process ids, and must be started from a worker's namespaces. */
  namespaces: boolean;
  /** Runs `spec` under `policy`. */
  run(spec: ProcessSpec, policy: SandboxPolicy, start?: ProcessOptions["start"]): Promise<ProcessExit>;
  /** A shell condition that holds if this process, or a server on the host's loopback at `port`, is reachable. */
  createHostAccessTest(port: number): string;
  /** How to fix this machine, if the sandbox `isInstalled` and does not work, or else is missing. */
  getRemedy(isInstalled: boolean): string;
}
