// Determines from the process tree who started a program.
import { basename } from "node:path";
import type { ShellProfile } from "../agents/agent.ts";
import { tryReadDirectory } from "../platform/paths.ts";
import { parseProcessKey, parseStatFields, type ProcessInfo, readProcess, readProcessFile } from "../platform/proc.ts";
import { findScript, SHELL } from "./interpreters.ts";

/** Who started a program. `agent` is the agent for its own purposes, or one of our scripts. */
export type Origin = "tool" | "hook" | "agent";

/** The agent's process, in the `/proc` that the agent sees. */
export interface AgentProcess {
  procDirectory: string;
  pid: number;
}

/** A process of an `Ancestry`. */
export interface Ancestor extends ProcessInfo {
  /** Its ids in the PID namespaces of the agent's own sandbox, outermost first. */
  nestedPids?: number[];
}

/** A process and its ancestors below the agent's process, nearest first. */
export interface Ancestry {
  processes: Ancestor[];
  /** An init process has adopted one of them, as after `nohup` or `setsid`. */
  isOrphan: boolean;
}

/** What `findOrigin` needs to know about a run. */
export interface OriginContext {
  shell: ShellProfile;
  /** The origin that each shell registered at its start, by `ProcessInfo.key`. A later `exec` cannot change it. */
  registrations: ReadonlyMap<string, Origin>;
  /** Whether the script at `path` is one of ours. */
  isOwnScript(path: string): boolean;
  /** The keys of the shims that are running a stub. */
  stubProcesses: ReadonlySet<string>;
}

/** What a shim reports about its own environment. */
export interface ShimMarks {
  /** The origin that its variables indicate. */
  origin?: Origin;
  /** It has the variable that a tool's outermost shell exports. */
  isInToolShell: boolean;
}

/**
 * The id in the agent's `/proc` of the process that read `stat`, which a nested sandbox numbers differently. It is 0 for a
 * process that cannot be found, whose ancestry is then an orphan's.
 */
export function locateProcess(stat: string, { procDirectory }: AgentProcess): number {
  if (!stat) return 0;
  // The start time, and the stack's address, which is random.
  const getIdentity = (fields: string[]): string => `${fields[19]} ${fields[25]}`;
  const identity = getIdentity(parseStatFields(stat));
  const isMatch = (pid: number): boolean =>
    getIdentity(parseStatFields(readProcessFile({ directory: `${procDirectory}/${pid}` }, "stat"))) === identity;
  const pid = parseInt(stat);
  if (isMatch(pid)) return pid;
  return tryReadDirectory(procDirectory).map(({ name }) => Number(name)).filter(Boolean).findLast(isMatch) ?? 0;
}

/** Reads the ancestry of the process `pid`, whose id in its own PID namespace is `ownPid`. */
export function readAncestry(pid: number, ownPid: number, agent: AgentProcess): Ancestry {
  const ancestry = readParentChain(pid, agent);
  if (pid === ownPid) return ancestry;
  const processes = ancestry.processes.map((process) => {
    const pids = /^NSpid:\t(.*)/m.exec(readProcessFile(process, "status"))?.[1].split("\t") ?? [];
    return { ...process, nestedPids: pids.slice(1).map(Number) };
  });
  // A nested init process starts process 2, and has adopted any other child.
  const isAdopted = ({ nestedPids }: Ancestor, index: number): boolean => {
    const parentPids = processes[index + 1]?.nestedPids;
    return parentPids?.at(-1) === 1 && nestedPids![parentPids.length - 1] !== 2;
  };
  return { processes, isOrphan: ancestry.isOrphan || processes.some(isAdopted) };
}

function readParentChain(pid: number, agent: AgentProcess): Ancestry {
  const processes: ProcessInfo[] = [];
  for (let current = pid; current !== agent.pid;) {
    const process = current > 1 ? readProcess(agent.procDirectory, current) : undefined;
    // Process 1 is the sandbox's init process, which starts the agent.
    if (!process) return { processes, isOrphan: pid !== 1 };
    processes.push(process);
    current = process.parentPid;
  }
  return { processes, isOrphan: false };
}

/** Parses the records that `createRegistrationScript` appends. */
export function parseRegistrations(text: string): Map<string, Origin> {
  return new Map(
    text.split("\n").flatMap((line) => {
      const [, origin, stat] = /^(tool|hook) (.*)/.exec(line) ?? [];
      return origin ? [[parseProcessKey(stat), origin as Origin]] : [];
    }),
  );
}

/**
 * The origin of a use. `args` are those of the shim's program.
 * `isShell` says that the use is of a shell, since the shell that an agent starts for a tool or a hook is the agent's own.
 */
export function findOrigin(
  { processes, isOrphan }: Ancestry,
  { args, marks, isShell }: { args: readonly string[]; marks: ShimMarks; isShell: boolean },
  context: OriginContext,
): Origin {
  const { registrations, stubProcesses, isOwnScript } = context;
  const [self, ...ancestors] = processes;
  const registered = self && findRegistration(self, registrations);
  const isOwnChild = ancestors.length > 0 &&
    (stubProcesses.has(ancestors[0].key) || !registered && isOwnScript(ancestors[0].args[1] ?? ""));
  if (isOwnChild || isOwnScript(args[0] ?? "")) return "agent";
  if (isOrphan || marks.isInToolShell) return "tool";
  const root = findRootProcess(ancestors, context);
  if (root) return root.origin;
  if (!self) return "agent";
  if (!context.shell.toolVariable) return "tool";
  return registered ?? (isShell && !findScript(SHELL, args) ? "agent" : marks.origin ?? "agent");
}

/** The outermost of `processes` that belongs to a tool or a hook. */
export function findRootProcess(
  processes: readonly Ancestor[],
  { registrations, shell: { toolVariable, hookVariable } }: OriginContext,
): { process: ProcessInfo; origin: Origin } | undefined {
  for (const process of processes.toReversed()) {
    const registered = findRegistration(process, registrations);
    if (registered) return { process, origin: registered };
    if (!toolVariable) continue;
    const environment = `\0${readProcessFile(process, "environ")}`;
    if (environment.includes(`\0${toolVariable}=`)) return { process, origin: "tool" };
    if (hookVariable && environment.includes(`\0${hookVariable}=`)) return { process, origin: "hook" };
  }
}

/** A shell in a nested sandbox registers the id that it has there. */
function findRegistration(
  { key, nestedPids = [] }: Ancestor,
  registrations: OriginContext["registrations"],
): Origin | undefined {
  const keys = [key, ...nestedPids.map((pid) => key.replace(/^\d+/, `${pid}`))];
  return keys.map((each) => registrations.get(each)).find(Boolean);
}

/** Whether `process` is a shell. */
export function isShellProcess({ args }: ProcessInfo): boolean {
  return SHELL.executable.test(basename(args[0]));
}
