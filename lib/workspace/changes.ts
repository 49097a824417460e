import { structuredPatch } from "diff";
import { dirname, join } from "node:path";
import { getErrorMessage } from "../util/text.ts";
import { tryLstat, tryStat } from "../platform/files.ts";
import { tryReadDirectory, tryReadLink } from "../platform/paths.ts";
import { runtime } from "../platform/runtime.ts";
import { collectFileSignatures, type FileSignatures } from "../platform/file_signatures.ts";
import type { Workspace } from "./create_workspace.ts";

/** A file that a run changed. */
export interface FileChange {
  path: string;
  kind: "added" | "changed" | "removed";
  /** A unified diff's hunks, or one line on why there are none. */
  lines: string[];
}

const MAX_DIFF_COUNT = 200;
/** Deno's ctime is in whole seconds, so a signature misses a `cp -p` just after a copy. This many files are read instead. */
const MAX_COMPARED_COUNT = 1000;
const MAX_FILE_BYTES = 1024 * 1024;
/** Past this many changed lines a file is shown as replaced, since finding the shortest diff takes quadratic time. */
const MAX_EDIT_COUNT = 1000;

/** Returns the files that have changed in a workspace since a baseline. */
export type WorkspaceDiffer = (redact: (text: string) => string) => FileChange[];

/**
 * Takes the baseline of `workspace`, which was created from the directory `original`. If the two already differ,
 * `backupDirectory` receives the workspace's own files.
 */
export function createWorkspaceDiffer(
  workspace: Workspace,
  original?: string,
  backupDirectory?: string,
): WorkspaceDiffer {
  const ownFiles = snapshotWorkspace(workspace);
  const locateOriginal = (path: string): string | undefined => original && join(original, path);
  if (!backupDirectory) return (redact) => diffWorkspace(workspace, ownFiles, locateOriginal, redact);
  const backups = new Set(
    ownFiles.keys().filter((path) => tryBackUp(join(workspace.directory, path), join(backupDirectory, path))),
  );
  // An upper directory does not show when a file was removed.
  const merged = { ...workspace, upperDirectory: undefined };
  const baseline = workspace.upperDirectory ? snapshotWorkspace(merged) : ownFiles;
  const locateBaseline = (path: string): string | undefined =>
    backups.has(path) ? join(backupDirectory, path) : locateOriginal(path);
  return (redact) => diffWorkspace(merged, baseline, locateBaseline, redact);
}

/** Copies the file at `path`, if a diff could show it. */
function tryBackUp(path: string, copy: string): boolean {
  const info = tryLstat(path);
  if (!info?.isFile || info.size > MAX_FILE_BYTES || !(info.mode! & 0o400)) return false;
  runtime.makeDirectory(dirname(copy));
  runtime.copyFile(path, copy);
  return true;
}

/** The signatures of the workspace's files outside `.git`. Of an overlay, only the upper directory is read. */
function snapshotWorkspace({ directory, upperDirectory = directory }: Workspace): FileSignatures {
  // An agent may have replaced the directory with a symlink.
  return tryLstat(upperDirectory)?.isDirectory ? collectFileSignatures(upperDirectory, [".git"]) : new Map();
}

/** What changed in `workspace` since the snapshot `baseline`. `locateBaseline` gives the path of a file's earlier text. */
function diffWorkspace(
  workspace: Workspace,
  baseline: FileSignatures,
  locateBaseline: (path: string) => string | undefined,
  redact: (text: string) => string,
): FileChange[] {
  const [before, after] = [new Map(baseline), snapshotWorkspace(workspace)];
  if (workspace.upperDirectory) addLowerFiles(workspace, before, after);
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter((path) =>
    before.get(path) !== after.get(path) ||
    before.size <= MAX_COMPARED_COUNT && isRewritten(locateBaseline(path) ?? "", join(workspace.directory, path))
  );
  return paths.sort().flatMap((path, i) => {
    const kind = !before.has(path) ? "added" : after.has(path) ? "changed" : "removed";
    const createChange = (lines: string[]): FileChange => ({ path: redact(path), kind, lines });
    if (i >= MAX_DIFF_COUNT) return createChange([]);
    try {
      const oldPath = kind !== "added" && locateBaseline(path);
      const oldText = oldPath ? readDiffableText(oldPath, tryStat) : "";
      const newText = kind === "removed" ? "" : readDiffableText(join(workspace.directory, path), tryLstat);
      return kind === "changed" && oldText === newText
        ? []
        : createChange(formatHunks(redact(oldText), redact(newText)));
    } catch (error) {
      return createChange([redact(getErrorMessage(error))]);
    }
  });
}

/** Turns two snapshots of an overlay's upper directory into snapshots of the merged files that may differ. */
function addLowerFiles(workspace: Workspace, before: FileSignatures, after: FileSignatures): void {
  const { path: lower, directory: merged, upperDirectory: upper } = workspace;
  const addFile = (path: string): unknown => before.has(path) || before.set(path, "lower");
  // Each of these is a directory, and no symlink, in both layers.
  const prefixes = [""];
  for (const prefix of prefixes) {
    for (const { name, isDirectory } of tryReadDirectory(`${lower}/${prefix}`).filter(({ name }) => name !== ".git")) {
      const path = prefix + name;
      const upperInfo = tryLstat(`${upper}/${path}`);
      if (!upperInfo && tryLstat(`${merged}/${path}`)) continue;
      if (!isDirectory) addFile(path);
      else if (upperInfo?.isDirectory) prefixes.push(`${path}/`);
      else for (const inner of collectFileSignatures(`${lower}/${path}`, [".git"]).keys()) addFile(`${path}/${inner}`);
    }
  }
  // A whiteout is a file only in the upper directory.
  for (const [path, signature] of after) {
    if (before.get(path) !== signature && !tryLstat(`${merged}/${path}`)) after.delete(path);
  }
}

/** Whether `copy` has the size of `original`, and another text. What the run itself replaced has another size. */
function isRewritten(original: string, copy: string): boolean {
  try {
    return runtime.stat(original).size === runtime.lstat(copy).size &&
      readDiffableText(original, tryStat) !== readDiffableText(copy, tryLstat);
  } catch {
    return false;
  }
}

/** The text of the file at `path`. Throws for anything that has none. */
function readDiffableText(path: string, stat: typeof tryStat): string {
  const info = stat(path);
  if (info?.isSymlink) throw new Error(`a link to ${tryReadLink(path)}`);
  if (!info?.isFile) throw new Error("not a regular file");
  if (info.size > MAX_FILE_BYTES) throw new Error(`${info.size} bytes, which is too large to show`);
  const text = runtime.readText(path);
  if (text.includes("\0")) throw new Error(`${info.size} bytes that are not text`);
  return text;
}

function formatHunks(oldText: string, newText: string): string[] {
  const patch = oldText && newText &&
    structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: MAX_EDIT_COUNT });
  const prefixLines = (prefix: string, text: string): string[] =>
    text ? text.replace(/\n$/, "").split("\n").map((line) => prefix + line) : [];
  if (!patch) return [...prefixLines("-", oldText), ...prefixLines("+", newText)];
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}
