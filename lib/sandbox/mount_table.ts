import { join } from "node:path";
import {
  isInside,
  listAncestors,
  listSymlinksInPath,
  tryReadDirectory,
  tryReadLink,
  tryRealPath,
} from "../platform/paths.ts";

/** The directories that programs write to whatever TMPDIR says. The run has its own, which start empty. */
export const SCRATCH_DIRECTORIES: readonly string[] = ["/tmp", "/var/tmp"];

/** The entries of a workspace's ancestor that an agent may load: instructions, settings, plugins and `.git`. */
const AGENT_CONFIG_ENTRY = /^\.|\.(md|jsonc?)$/i;

/** A file or directory in the agent's file system. `source` replaces what the host has at `path`. */
export interface Mount {
  path: string;
  mode: "read" | "write" | "hidden";
  source?: string;
  /** It must appear to be root's. A user namespace maps only one user, so that is then the agent's id too. */
  isRootOwned?: boolean;
}

/** The inputs of a `MountTable`. All paths are absolute. */
export interface MountTableOptions {
  /** Readable for the sake of the system and its programs. */
  implicit: string[];
  /** Hidden even inside `implicit` paths. */
  hidden?: string[];
  /** Readable because the user's command or workspace refers to them. */
  referenced?: string[];
  read: string[];
  write: string[];
  /** The directory that replaces `SCRATCH_DIRECTORIES`. */
  scratch?: string;
  /** Mounted at the original's path, unless `write` names that. */
  workspace?: Omit<Mount, "mode">;
}

/** By a path and its real path. Most paths are the same for every case. */
const symlinkCache = new Map<string, [path: string, text: string][]>();

type MountRequest = Mount & { isOptional?: boolean };

/** The host's files as an agent sees them. A path that no mount contains does not exist. */
export class MountTable {
  /** By real paths, with outer ones first. Of two at one path, the later applies. */
  readonly mounts: Mount[] = [];
  /** The symlinks on the way to the requested paths. */
  readonly #symlinks = new Map<string, string>();

  constructor({ implicit, hidden = [], referenced = [], read, write, scratch, workspace }: MountTableOptions) {
    const replacements = [
      ...scratch ? SCRATCH_DIRECTORIES.map((path) => ({ path, source: scratch })) : [],
      ...workspace ? [workspace] : [],
    ];
    const resolveAll = (paths: string[]): string[] => paths.flatMap((path) => this.#resolve(path) ?? []);
    const isInsideAny = (directories: string[], path: string): boolean =>
      directories.some((directory) => isInside(directory, path));
    const [referencedPaths, readable, writable] = [referenced, read, write].map(resolveAll);
    const workspacePaths = resolveAll(workspace ? [workspace.path] : []);
    const requests: MountRequest[] = [
      ...[...resolveAll(implicit), ...referencedPaths].map(createOptionalMount),
      ...resolveAll(hidden).filter((path) => !isInsideAny([...readable, ...writable, ...workspacePaths], path))
        .map((path) => ({ path, mode: "hidden", isOptional: true } as const)),
      ...replacements.flatMap((mount) =>
        resolveAll([mount.path]).filter((path) => !writable.includes(path))
          .map((path) => ({ ...mount, path, mode: "write" } as const))
      ),
      ...readable.filter((path) => !isInsideAny(workspacePaths, path)).map((path) => ({ path, mode: "read" } as const)),
      ...writable.map((path) => ({ path, mode: "write" } as const)),
    ];
    this.#setMounts(requests);

    // An ancestor that is only implicitly visible is rebuilt without the entries that an agent may load.
    const explicitPaths = [...referencedPaths, ...readable, ...writable];
    const masks = workspacePaths.flatMap(listAncestors)
      .filter((path) => this.isVisible(path) && !isInsideAny(explicitPaths, path))
      .flatMap((path): MountRequest[] => {
        const entries = tryReadDirectory(path);
        const retained = entries.filter(({ name }) => !AGENT_CONFIG_ENTRY.test(name));
        if (retained.length === entries.length) return [];
        resolveAll(retained.map(({ name }) => join(path, name)));
        const files = retained.filter(({ isFile, isDirectory }) => isFile || isDirectory);
        return [{ path, mode: "hidden" }, ...files.map(({ name }) => createOptionalMount(join(path, name)))];
      });
    if (masks.length === 0) return;
    const isMask = ({ mode }: Mount): boolean => mode === "hidden";
    this.#setMounts([...masks.filter((mount) => !isMask(mount)), ...requests, ...masks.filter(isMask)]);
  }

  /** The innermost mount that contains the real path `path`. */
  findMount(path: string): Mount | undefined {
    return this.mounts.findLast((mount) => isInside(mount.path, path));
  }

  /** Whether the agent finds at the real path `path` what the host has there, or a copy of it. */
  isVisible(path: string): boolean {
    const mount = this.findMount(path);
    return mount !== undefined && mount.mode !== "hidden" &&
      !(mount.source && SCRATCH_DIRECTORIES.includes(mount.path));
  }

  /** Where the host has what the agent finds at the symlink-free `path`, if anywhere. */
  toHostPath(path: string): string | undefined {
    const mount = this.findMount(path);
    if (!mount || mount.mode === "hidden" || /^\/(dev|proc)(\/|$)/.test(path) && mount.path === "/") return undefined;
    return mount.source ? mount.source + path.slice(mount.path.length) : path;
  }

  /** The symlinks in requested paths that no mount contains, such as `/bin` or a version manager's `current`. */
  listSymlinks(): [path: string, text: string][] {
    return [...this.#symlinks].filter(([path]) => !this.isVisible(path));
  }

  /** Mounts each entry of the visible `directory` separately, except `excluded`, so that it can get new mount points. */
  splitDirectory(directory: string, excluded: string): void {
    const mounts: Mount[] = [{ path: directory, mode: "hidden" }];
    const mode = this.findMount(directory)!.mode;
    for (const { name, isFile, isDirectory, isSymlink } of tryReadDirectory(directory)) {
      const path = join(directory, name);
      if (path === excluded) continue;
      if (isSymlink) this.#symlinks.set(path, tryReadLink(path)!);
      else if (isFile || isDirectory) mounts.push({ path, mode });
    }
    this.mounts.splice(this.mounts.indexOf(this.findMount(directory)!) + 1, 0, ...mounts);
  }

  /** Returns the real path of `path`, and records the symlinks on the way to it. */
  #resolve(path: string): string | undefined {
    const real = tryRealPath(path);
    if (real === undefined || real === path) return real;
    const key = `${path}\0${real}`;
    if (!symlinkCache.has(key)) symlinkCache.set(key, listSymlinksInPath(path));
    for (const [link, text] of symlinkCache.get(key)!) this.#symlinks.set(link, text);
    return real;
  }

  /** An optional request is dropped if it would not change its path's visibility. */
  #setMounts(requests: MountRequest[]): void {
    this.mounts.length = 0;
    for (const { isOptional, ...mount } of requests.toSorted((a, b) => a.path.length - b.path.length)) {
      if (!isOptional || this.isVisible(mount.path) === (mount.mode === "hidden")) this.mounts.push(mount);
    }
  }
}

function createOptionalMount(path: string): MountRequest {
  return { path, mode: "read", isOptional: true };
}
