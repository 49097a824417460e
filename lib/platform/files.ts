import { concatBytes } from "../util/concat_bytes.ts";
import { InputError } from "../core/input_error.ts";
import { formatMebibytes, LIMITS } from "../util/limits.ts";
import { describeSystemError, MachineError } from "./machine_error.ts";
import { runtime } from "./runtime.ts";
import type { FileInfo, Reader, Writer } from "./runtime_interface.ts";

/** Yields chunks from `reader`, each valid only until the next. Throws a `RangeError` past `limit` bytes. */
function* readChunks(reader: Reader, limit: number, label = "it"): Generator<Uint8Array> {
  const buffer = new Uint8Array(256 * 1024);
  for (let size = 0, bytesRead; (bytesRead = reader.readSync(buffer)) !== null;) {
    if ((size += bytesRead) > limit) {
      throw new RangeError(`${label} is larger than the limit of ${formatMebibytes(limit)}`);
    }
    yield buffer.subarray(0, bytesRead);
  }
}

/** Reads a file or stdin to its end. Throws once it passes `limit` bytes. */
export function readAll(reader: Reader, limit: number, label?: string): Uint8Array {
  return concatBytes(Array.from(readChunks(reader, limit, label), (chunk) => chunk.slice()));
}

/** Writes all of a text to a file, stdout or stderr. */
export function writeAll(writer: Writer, text: string): void {
  const bytes = new TextEncoder().encode(text);
  for (let offset = 0; offset < bytes.length;) offset += writer.writeSync(bytes.subarray(offset));
}

/** Reads a UTF-8 file, or throws an `InputError` that names it. */
export function readText(path: string, limit: number = LIMITS.fileBytes): string {
  return [...readTextChunks(path, limit)].join("");
}

/** `readText`, in chunks. */
export function* readTextChunks(path: string, limit: number): Generator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new Error("it is not valid UTF-8: it is cut short, or was saved in another encoding");
    }
  };
  let file: Reader | undefined;
  try {
    let isFirstChunk = true;
    for (const chunk of readChunks(file = runtime.open(path), limit)) {
      if (isFirstChunk && isUtf16(chunk)) throw new Error("it is saved as UTF-16: save it as UTF-8");
      isFirstChunk = false;
      yield decode(chunk);
    }
    yield decode();
  } catch (error) {
    throw new InputError({ code: "unreadable_file", message: `cannot read ${path}: ${describeSystemError(error)}` });
  } finally {
    file?.close();
  }
}

/** Detects UTF-16, which Windows PowerShell writes, by a byte-order mark or one zero in the first two bytes. */
function isUtf16([a, b]: Uint8Array): boolean {
  return a * b === 0xff * 0xfe || (a === 0) !== (b === 0);
}

/** `stat`, or `undefined` on any error. */
export function tryStat(path: string): FileInfo | undefined {
  try {
    return runtime.stat(path);
  } catch {
    return undefined;
  }
}

/** `lstat`, or `undefined` on any error. */
export function tryLstat(path: string): FileInfo | undefined {
  try {
    return runtime.lstat(path);
  } catch {
    return undefined;
  }
}

/** Replaces the file at `path` atomically. Errors name it as `label` and `displayPath`. */
export function replaceFile(path: string, text: string, label: string, displayPath = path): void {
  const existing = tryStat(path);
  const target = existing ? runtime.realPath(path) : path;
  const temporary = `${target}.${runtime.pid()}.tmp`;
  try {
    if (existing && !existing.isFile) throw new Error("it is not a regular file");
    runtime.writeText(temporary, text, existing?.mode ?? undefined);
    runtime.rename(temporary, target);
  } catch (error) {
    if (tryStat(temporary)) runtime.remove(temporary);
    throw new MachineError(`write ${label} ${displayPath}`, error, "write_failed");
  }
}

/** Resolves `path` relative to the directory of `file`. */
export function resolveBeside(file: string, path: string): string {
  return /^([\\/]|[a-zA-Z]:)/.test(path) ? path : file.replace(/[^\\/]*$/, "") + path;
}

/** Creates a function that reads paths relative to `file`, and throws an `InputError` on failure. */
export function createRelativeReader(file: string): (path: string) => Uint8Array {
  return (path) => {
    let opened: Reader | undefined;
    try {
      return readAll(opened = runtime.open(resolveBeside(file, path)), LIMITS.fileBytes);
    } catch (error) {
      throw new InputError({
        code: "unreadable_file",
        message: `cannot read ${resolveBeside(file, path)}: ${describeSystemError(error)}`,
      });
    } finally {
      opened?.close();
    }
  };
}

/** The first chunk of a file of any size, or `undefined` if it cannot be read as UTF-8. */
export function readFirstChunk(path: string): string | undefined {
  try {
    const [chunk] = readTextChunks(path, Infinity);
    return chunk;
  } catch {
    return undefined;
  }
}

/** The first `byteCount` bytes of the file at `path` as text, or "" if it is unreadable. */
export function readFileStart(path: string, byteCount = 512): string {
  try {
    const file = runtime.open(path);
    try {
      const bytes = new Uint8Array(byteCount);
      return new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0));
    } finally {
      file.close();
    }
  } catch {
    return ""; // A program may be executable and not readable.
  }
}
