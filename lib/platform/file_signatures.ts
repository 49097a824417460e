import { tryLstat } from "./files.ts";
import { tryReadDirectory } from "./paths.ts";
import type { FileInfo } from "./runtime_interface.ts";

/** The signature of each file and symlink below a directory, by relative path. */
export type FileSignatures = Map<string, string>;

/** A string that changes when the file does. */
export function getFileSignature(info?: FileInfo): string {
  return `${info?.mtime?.getTime()} ${info?.ctime?.getTime()} ${info?.size} ${info?.ino} ${info?.mode}`;
}

/** The signatures below `directory`, except for entries named in `skipped`. It follows no symlink, and passes each to `onLink`. */
export function collectFileSignatures(
  directory: string,
  skipped: readonly string[],
  onLink?: (path: string) => void,
): FileSignatures {
  const signatures: FileSignatures = new Map();
  const prefixes = [""];
  for (const prefix of prefixes) {
    for (const { name, isDirectory, isSymlink } of tryReadDirectory(`${directory}/${prefix}`)) {
      if (skipped.includes(name)) continue;
      if (isSymlink) onLink?.(`${directory}/${prefix}${name}`);
      if (isDirectory) prefixes.push(`${prefix}${name}/`);
      else signatures.set(prefix + name, getFileSignature(tryLstat(`${directory}/${prefix}${name}`)));
    }
  }
  return signatures;
}
