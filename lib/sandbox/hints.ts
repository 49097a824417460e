import { dirname } from "node:path";
import { tryStat } from "../platform/files.ts";
import { isInside, tryRealPath } from "../platform/paths.ts";
import { listInstallationPaths } from "./dependencies.ts";
import type { MountTable } from "./mount_table.ts";

const NETWORK_ERROR =
  /\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|ENETUNREACH)\b|resolve host|name resolution|dns error|Network is unreachable|Connection refused|(Couldn't|Could not|Failed to) connect/i;
const FILE_ERROR =
  /Read-only file|EROFS|No such file|ENOENT|EPERM|not permitted|Directory nonexistent|not found|(cannot|can't|could not|unable to) (open|find|access|create|connect)|bad interpreter|does not exist|does not appear|Connection refused|ECONNREFUSED/i;
const WRITE_ERROR = /Read-only|EROFS|Directory nonexistent|cannot (create|touch|remove)|mkdir/i;
const MAX_LINE_COUNT = 50;
const MAX_HINT_COUNT = 3;

/** Searches a failed run's output `texts` for errors that the sandbox may cause, and names the `sandbox` keys to add. */
export function getSandboxHints(texts: readonly string[], mountTable: MountTable, network: boolean): string[] {
  const lines = texts.flatMap((text) => text.slice(-20_000).split(/\n|\\n/)).map((line) => line.slice(0, 1000))
    // Our own server is outside the sandbox.
    .filter((line) => !line.includes("understudy: "));
  const hints = new Set(
    lines.filter((line) => FILE_ERROR.test(line)).slice(-MAX_LINE_COUNT).flatMap((line) =>
      getFileHints(line, mountTable)
    ),
  );
  if (!network && lines.some((line) => NETWORK_ERROR.test(line) && getFileHints(line, mountTable).length === 0)) {
    hints.add("the sandbox has no network: if the case needs it, add sandbox: { network: true }");
  }
  return [...hints].slice(-MAX_HINT_COUNT);
}

function getFileHints(line: string, mountTable: MountTable): string[] {
  const formatHint = (key: string, path: string, effect: string): string[] => [
    `the sandbox ${effect}: if the case needs it, add sandbox: { ${key}: [${JSON.stringify(path)}] }`,
  ];
  // A path may contain spaces, so it is tried up to a quote or a colon, and then word by word. The first of
  // several is usually the program that reports the error.
  const paths = (line.match(/(?<![\w.~-])\/[^'"`‘’:]+/g) ?? []).reverse().flatMap((
    rest,
  ) => [rest.trim(), ...rest.split(/[\s,;()]/)])
    .map((path) => path.replace(/^\/+/, "/").replace(/[.\\]$/, "")).filter((path) => /^\/(?!dev\/|proc\/)./.test(path));
  for (const path of paths) {
    const isWrite = WRITE_ERROR.test(line);
    const real = tryRealPath(path) ?? (isWrite ? tryRealPath(dirname(path)) : undefined);
    if (!real || real === "/") continue;
    if (tryStat(real)?.isSocket && mountTable.findMount(real)?.path !== real) {
      return formatHint("write", real, "closes a Unix socket");
    }
    if (mountTable.isVisible(real) && mountTable.findMount(real)!.mode === "write") continue;
    if (isWrite) return formatHint("write", real, "lets nothing outside the run be changed");
    if (!mountTable.isVisible(real)) {
      return formatHint(
        "read",
        listInstallationPaths(dirname(path)).find((directory) => isInside(directory, path)) ?? real,
        "hides a path",
      );
    }
  }
  return [];
}
