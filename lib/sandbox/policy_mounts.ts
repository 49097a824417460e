// Replaces the host's directories of managed settings in the sandbox.
import { dirname } from "node:path";
import { tryLstat } from "../platform/files.ts";
import { tryRealPath } from "../platform/paths.ts";
import type { MountTable } from "./mount_table.ts";

/** Hides each of `paths`, even where `sandbox.read` names an ancestor. */
export function hidePaths(mountTable: MountTable, paths: readonly string[]): void {
  for (const path of paths.flatMap((path) => tryRealPath(path) ?? [])) {
    if (mountTable.isVisible(path)) mountTable.mounts.push({ path, mode: "hidden" });
  }
}

/** Mounts the directory `source` read-only at `path`, whose parent is read-only and may have no such entry. */
export function mountDirectory(mountTable: MountTable, source: string, path: string, isRootOwned = false): void {
  if (!tryLstat(path)?.isDirectory) mountTable.splitDirectory(dirname(path), path);
  mountTable.mounts.push({ path, source, mode: "read", isRootOwned });
}
