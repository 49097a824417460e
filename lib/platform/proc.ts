// Reads Linux's `/proc`. A process may exit at any time, so no function throws.
import { runtime } from "./runtime.ts";

/** A running process. */
export interface ProcessInfo {
  /** Its directory in `/proc`. */
  directory: string;
  /** Its id and start time, which stay the same across `exec` and are unique even if the id is reused. */
  key: string;
  parentPid: number;
  args: string[];
}

/** Reads the process `pid` from the proc file system at `procDirectory`. */
export function readProcess(procDirectory: string, pid: number): ProcessInfo | undefined {
  const directory = `${procDirectory}/${pid}`;
  const stat = readProcessFile({ directory }, "stat");
  if (!stat) return undefined;
  const args = readProcessFile({ directory }, "cmdline").replace(/\0$/, "").split("\0");
  return { directory, key: parseProcessKey(stat), parentPid: Number(parseStatFields(stat)[1]), args };
}

/** The text of the file `name` of a process, or "" if the process has exited or is another user's. */
export function readProcessFile({ directory }: Pick<ProcessInfo, "directory">, name: string): string {
  try {
    return runtime.readText(`${directory}/${name}`);
  } catch {
    return "";
  }
}

/** The fields of a `stat` file after the command's name: state, parent, group and, at index 19, the start time. */
export function parseStatFields(stat: string): string[] {
  return stat.replace(/^.*\) /s, "").split(" ");
}

/** The `ProcessInfo.key` for the text of a `stat` file. */
export function parseProcessKey(stat: string): string {
  return `${parseInt(stat)} ${parseStatFields(stat)[19]}`;
}

/** The id of a child of the process `pid`. */
export function findChildPid(pid: number): number | undefined {
  const name = runtime.readDirectory("/proc").map(({ name }) => name).findLast((name) =>
    /^\d+$/.test(name) && parseStatFields(readProcessFile({ directory: `/proc/${name}` }, "stat"))[1] === `${pid}`
  );
  return name ? Number(name) : undefined;
}
