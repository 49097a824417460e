// Lets an executable work at another path, once a shim has taken its own.
import { dirname, join } from "node:path";
import { isInside, listAncestors, tryReadDirectory } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import type { MountTable } from "../sandbox/mount_table.ts";

/** A distribution's programs in these directories do not find one another by their own path. */
const SYSTEM_BIN = /^(\/usr)?\/s?bin$/;

/**
 * Creates a mount point for the executable at `path` under `mirror`, with a symlink to each other entry of its ancestors.
 * The executable keeps its file name there, and finds its files relative to its own path.
 */
export function createMirror(mirror: string, path: string, mountTable: MountTable): void {
  runtime.makeDirectory(dirname(mirror + path));
  runtime.writeText(mirror + path, "");
  for (const ancestor of listAncestors(path).filter((ancestor) => !SYSTEM_BIN.test(ancestor))) {
    const entries = mountTable.isVisible(ancestor)
      ? tryReadDirectory(ancestor).map(({ name }) => join(ancestor, name))
      : mountTable.mounts.map(({ path }) => path).filter((mount) => mount !== "/" && dirname(mount) === ancestor);
    for (const entry of new Set(entries)) if (!isInside(entry, path)) runtime.symlink(entry, mirror + entry);
  }
}

/** Writes a module at `path` that restores `process.execPath`, so that the children of a Node process meet the shim too. */
export function writeNodePreload(path: string, execPath: string): string {
  runtime.writeText(
    path,
    `process.execPath = process.argv[0] = ${JSON.stringify(execPath)};
if (process.execArgv[1] === __filename) process.execArgv.splice(0, 2);
`,
  );
  return path;
}
