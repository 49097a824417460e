import { fetchUpstream } from "../llm/recording/relay.ts";
import { readHostState } from "../sandbox/host_state.ts";
import type { HostState } from "../sandbox/sandbox.ts";
import { createCachedFileFinder, type FileQuery } from "../shims/find_files.ts";
import { type DirectoryScan, scanDirectory } from "../workspace/scan_directory.ts";

/** What a job needs from the process that planned it. A worker calls these over its pipe. */
export interface HostServices {
  /** `scanDirectory`, run once for each `root`. */
  scan(root: string): Promise<DirectoryScan>;
  /** `findFiles`, run once for each root and name. */
  findFiles(query: FileQuery): Promise<string[]>;
  readState(): Promise<HostState>;
  fetch: typeof fetchUpstream;
  /** Prints `message` for the user, unless it is a repeat. */
  notify(message: string): void;
}

/** The services for one list of jobs. `signal` aborts the scans. */
export function createHostServices(signal: AbortSignal, onNotice: (message: string) => void): HostServices {
  const scans = new Map<string, Promise<DirectoryScan>>();
  const notices = new Set<string>();
  return {
    scan(root) {
      if (!scans.has(root)) scans.set(root, scanDirectory(root, signal));
      return scans.get(root)!;
    },
    findFiles: createCachedFileFinder(),
    readState: () => Promise.resolve(readHostState()),
    fetch: fetchUpstream,
    notify(message) {
      if (!notices.has(message)) onNotice(message);
      notices.add(message);
    },
  };
}
