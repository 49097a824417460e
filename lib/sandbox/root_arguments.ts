import { tryReadDirectory } from "../platform/paths.ts";

/**
 * bwrap's arguments for a run as root, who owns the kernel's settings in `/proc` even with no capabilities.
 *
 * A nested sandbox must write its `/proc/self/uid_map`, and only CAP_SETFCAP may map uid 0 there. So `allowsNesting` makes
 * all entries read-only but the processes' own. Those mounts also make the kernel refuse a new, writable `/proc`.
 */
export function createRootArguments(allowsNesting: boolean): string[] {
  if (!allowsNesting) return ["--remount-ro", "/proc"];
  const entries = tryReadDirectory("/proc").filter(({ name, isSymlink }) => !isSymlink && !/^\d+$/.test(name));
  return [
    "--cap-add",
    "CAP_SETFCAP",
    ...entries.flatMap(({ name }) => ["--ro-bind", `/proc/${name}`, `/proc/${name}`]),
  ];
}
