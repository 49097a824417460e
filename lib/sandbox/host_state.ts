import { dirname, isAbsolute, join } from "node:path";
import { tryStat } from "../platform/files.ts";
import { tryReadDirectory, tryReadLink, tryRealPath } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { MountTable } from "./mount_table.ts";
import type { HostState } from "./sandbox.ts";

/** Reads the host's state. A worker cannot, since it may not inspect processes outside its user namespace. */
export function readHostState(): HostState {
  const processes = tryReadDirectory("/proc").map(({ name }) => `/proc/${name}`).filter((path) => /\d$/.test(path));
  const networkNamespaces = new Map(processes.map((process) => [tryReadLink(`${process}/ns/net`), process]));
  const directories = [...new Set([...networkNamespaces.values()].flatMap(listBoundSockets).map(dirname))];
  const relativeDirectories = directories.filter((directory) => !isAbsolute(directory));
  const workingDirectories = new Set(
    relativeDirectories.length > 0 ? processes.flatMap((process) => tryReadLink(`${process}/cwd`) ?? []) : [],
  );
  const resolved = [...workingDirectories].flatMap((cwd) =>
    [".", ...relativeDirectories].map((path) => join(cwd, path))
  );
  return { uid: runtime.uid(), gid: runtime.gid(), socketDirectories: [...directories, ...resolved] };
}

/**
 * The host's Unix sockets that are visible in `mountTable`. Even a read-only one accepts connections, so each must be
 * masked. A socket may have been renamed since it was bound, so its whole directory is searched.
 */
export function findHostSockets(mountTable: MountTable, { socketDirectories }: HostState): string[] {
  const directories = [".", ...socketDirectories].flatMap((directory) =>
    isAbsolute(directory) ? directory : mountTable.mounts.map(({ path }) => join(path, directory))
  );
  return [...new Set(directories.flatMap((directory) => tryRealPath(directory) ?? []))]
    .filter((directory) => mountTable.isVisible(directory) && !mountTable.findMount(directory)!.source)
    .flatMap((directory) =>
      tryReadDirectory(directory).filter((entry) => !entry.isFile && !entry.isDirectory && !entry.isSymlink)
        .map(({ name }) => join(directory, name))
    )
    // A case opens a socket by naming it.
    .filter((path) => tryStat(path)?.isSocket && mountTable.findMount(path)!.path !== path);
}

/** The paths of the Unix sockets in the network namespace of the `/proc` entry `process`. */
function listBoundSockets(process: string): string[] {
  try {
    const table = runtime.readText(`${process}/net/unix`);
    return Array.from(table.matchAll(/^\w+: (?:\w+ +){6}([^@].*)$/gm), ([, name]) => name);
  } catch {
    return []; // The process has exited.
  }
}
