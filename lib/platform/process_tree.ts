import { parseStatFields, readProcessFile } from "./proc.ts";
import { runtime } from "./runtime.ts";

/** A running process. */
interface Process {
  pid: number;
  parent: number;
  group: number;
  /** Its environment contains the run's marker. */
  isMarked: boolean;
}

const MAX_SWEEP_COUNT = 50;

/**
 * Kills every process of one run: the agent, its process group, whatever inherited `marker` in its environment, and
 * their descendants. The marker finds those that left the group and lost their parent. `isAlive` says whether `pid` is
 * still the agent's.
 */
export async function killProcessTree(pid: number, isAlive: boolean, marker: string): Promise<void> {
  // An exiting process has no environment, and may have lost its parent, but still holds its ports.
  let runPids = new Set(isAlive ? [pid] : []);
  for (let sweep = 0; sweep < MAX_SWEEP_COUNT; sweep++) {
    const processes = runtime.os() === "linux" ? listFromProc(marker) : listFromPs(marker);
    runPids = new Set(
      processes.filter((process) => process.isMarked || process.group === pid || runPids.has(process.pid)).map((
        { pid },
      ) => pid),
    );
    for (const parent of runPids) {
      for (const process of processes) if (process.parent === parent) runPids.add(process.pid);
    }
    if (runPids.size === 0) return;
    runPids.forEach(tryKill);
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
}

/** Sends SIGKILL to `pid`, unless it has exited. */
export function tryKill(pid: number): void {
  try {
    runtime.kill(pid);
  } catch {
    // It has exited.
  }
}

function listFromProc(marker: string): Process[] {
  const read = (pid: string, name: string): string => readProcessFile({ directory: `/proc/${pid}` }, name);
  const readStatus = (pid: string): string[] => parseStatFields(read(pid, "stat"));
  const ownStartTime = Number(readStatus("self")[19]);
  return runtime.readDirectory("/proc").flatMap(({ name }) => {
    const status = /^\d+$/.test(name) ? readStatus(name) : [];
    // A process that is older than this one cannot be the run's, so its environment is never read.
    if (!(Number(status[19]) >= ownStartTime) || status[0] === "Z") return [];
    return {
      pid: +name,
      parent: +status[1],
      group: +status[2],
      isMarked: read(name, "environ").includes(marker),
    };
  });
}

function listFromPs(marker: string): Process[] {
  return runtime.readOutput(["/bin/ps", "-AEww", "-o", "pid=,ppid=,pgid=,stat=,command="]).split("\n").flatMap(
    (line) => {
      const [pid, parent, group, state] = line.trim().split(/\s+/, 4);
      return state && state[0] !== "Z"
        ? { pid: +pid, parent: +parent, group: +group, isMarked: line.includes(marker) }
        : [];
    },
  );
}
