import { dirname, join, resolve } from "node:path";
import { runtime } from "./runtime.ts";
import type { DirectoryEntry } from "./runtime_interface.ts";

/** The number of symlinks to follow before a path counts as a loop. */
export const MAX_SYMLINK_COUNT = 40;

/** Whether `path` is `directory` or lies below it. Both are absolute. */
export function isInside(directory: string, path: string): boolean {
  return `${path}/`.startsWith(directory.endsWith("/") ? directory : `${directory}/`);
}

/** The ancestors of the absolute `path`, nearest first. */
export function listAncestors(path: string): string[] {
  return path === "/" ? [] : [dirname(path), ...listAncestors(dirname(path))];
}

/** `directory` as an absolute path, and then its ancestors. */
export function listSelfAndAncestors(directory: string): string[] {
  return [resolve(directory), ...listAncestors(resolve(directory))];
}

/** The real path of `path`, if it exists. */
export function tryRealPath(path: string): string | undefined {
  try {
    return runtime.realPath(path);
  } catch {
    return undefined;
  }
}

/** The text of the symlink at `path`, if it is one. */
export function tryReadLink(path: string): string | undefined {
  try {
    return runtime.readLink(path);
  } catch {
    return undefined;
  }
}

/** The entries of `directory`, or none if it is unreadable. */
export function tryReadDirectory(directory: string): DirectoryEntry[] {
  try {
    return runtime.readDirectory(directory);
  } catch {
    return [];
  }
}

/** Each symlink that resolving the absolute `path` follows, as its own real path and its text. */
export function listSymlinksInPath(path: string): [path: string, text: string][] {
  const links: [string, string][] = [];
  const parts = path.split("/");
  for (let current = "/"; parts.length > 0 && links.length < MAX_SYMLINK_COUNT;) {
    const next = join(current, parts.shift()!);
    const text = tryReadLink(next);
    if (text === undefined) current = next;
    else {
      links.push([next, text]);
      parts.unshift(...text.split("/"));
      current = resolve(current, text.startsWith("/") ? "/" : ".");
    }
  }
  return links;
}
