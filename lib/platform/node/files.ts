import * as fs from "node:fs";
import type { DirectoryEntry, FileInfo, Reader, Runtime, Writer } from "../runtime_interface.ts";

/** A lock this old was left by a process that was killed. */
const STALE_LOCK_MS = 30_000;

/** Reads from a descriptor. */
export function createReader(fd: number): Reader {
  return {
    readSync: (into) => retryOnError("EAGAIN", () => fs.readSync(fd, into)) || null,
    close: () => fs.closeSync(fd),
  };
}

/** Writes to a descriptor. */
export function createWriter(fd: number): Writer {
  return { writeSync: (bytes) => retryOnError("EAGAIN", () => fs.writeSync(fd, bytes)) };
}

/** Node has no file locks. A single append is atomic without one, and an `exclusive` caller locks with a directory beside it. */
export const withAppendedFile: Runtime["withAppendedFile"] = (path, exclusive, work) => {
  const fd = fs.openSync(path, "a");
  const lock = `${path}.lock`;
  const unlock = (): void => fs.rmSync(lock, { recursive: true, force: true });
  if (exclusive) {
    retryOnError("EEXIST", () => {
      if (Date.now() - (fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) > STALE_LOCK_MS) unlock();
      fs.mkdirSync(lock);
    });
  }
  try {
    return work(createWriter(fd));
  } finally {
    if (exclusive) unlock();
    fs.closeSync(fd);
  }
};

/** The type flags of a directory entry or of `Stats`. */
export function getFileType(entry: fs.Dirent | fs.Stats): Omit<DirectoryEntry, "name"> {
  return { isFile: entry.isFile(), isDirectory: entry.isDirectory(), isSymlink: entry.isSymbolicLink() };
}

/** Converts Node's `Stats`. */
export function toFileInfo(stats: fs.Stats): FileInfo {
  const { mode, size, ino, uid, gid, mtime, ctime } = stats;
  return { ...getFileType(stats), isSocket: stats.isSocket(), mode, size, ino, uid, gid, mtime, ctime };
}

/** Retries `work` while its error has `code`. An inherited pipe may be non-blocking. */
function retryOnError<T>(code: string, work: () => T): T {
  for (;;) {
    try {
      return work();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== code) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
