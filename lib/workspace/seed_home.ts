import { dirname, join } from "node:path";
import { tryLstat, tryStat } from "../platform/files.ts";
import { runtime } from "../platform/runtime.ts";
import { type CopyContext, copyRelocated } from "./copy_directory.ts";

/** A copy has other inodes and ctimes than git's index records. */
const GIT_CONFIG = `[user]
\tname = Understudy
\temail = understudy@example.invalid
[core]
\tcheckStat = minimal
\ttrustctime = false
`;

/** Creates a run's `home` with git's defaults, as a copy of `seed` if there is one. Returns the git alternates of the copy. */
export async function seedHome(seed: string | undefined, home: string, context: CopyContext): Promise<string[]> {
  const { alternates = [] } = seed ? await copyRelocated(seed, home, context) : {};
  // Git reads the first of these before the second, and the last value of a key applies.
  const file = [".config/git/config", ".gitconfig"].map((name) => join(home, name));
  const path = file.find(tryStat) ?? file[1];
  replaceDirectoryEntry(path, GIT_CONFIG + (tryStat(path) ? runtime.readText(path).replace(/^\ufeff/, "") : ""));
  return alternates;
}

/** Writes `text` in place of any file or symlink at `path`. A text that starts with `#!` is executable. */
export function replaceDirectoryEntry(path: string, text: string): void {
  runtime.makeDirectory(dirname(path));
  if (tryLstat(path)) runtime.remove(path);
  runtime.writeText(path, text, text.startsWith("#!") ? 0o755 : undefined);
}
