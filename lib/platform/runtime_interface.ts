import type * as V8 from "node:v8";
import type * as Vm from "node:vm";
import type { HttpHandler, HttpResponse } from "./http_types.ts";

/** A directory entry's name and type. */
export interface DirectoryEntry {
  name: string;
  isFile: boolean;
  isDirectory: boolean;
  isSymlink: boolean;
}

/** A file's metadata. */
export interface FileInfo extends Omit<DirectoryEntry, "name"> {
  isSocket: boolean | null;
  mode: number | null;
  size: number;
  ino: number | null;
  uid: number | null;
  gid: number | null;
  mtime: Date | null;
  /** Absent on Deno 1.41. */
  ctime?: Date | null;
}

/** An open file, or stdin. */
export interface Reader {
  /** Returns the number of bytes read, or null at EOF. */
  readSync(into: Uint8Array): number | null;
  close(): void;
}

/** A file that is open for appending, stdout or stderr. */
export interface Writer {
  /** Returns the number of bytes written. */
  writeSync(bytes: Uint8Array): number;
}

/** A child process, in its own process group if the runtime supports that. */
export interface ChildProcess {
  pid: number;
  /** Writes to its stdin, which it need not read. */
  write(text: string): void;
  endStdin(): void;
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  status: Promise<{ code: number | null; signal: string | null }>;
}

/** Where to listen. */
export interface Address {
  hostname: string;
  port: number;
}

/** A listening server. */
export interface Server {
  port: number;
  /** Settles once it has stopped. */
  finished: Promise<void>;
  /** Stops listening and drops open connections. */
  stop(): void;
}

/** The APIs that we use from Deno or Node. Each call throws the system's error. */
export interface Runtime {
  /** As Deno names them: linux, darwin, windows and so on. */
  os(): string;
  pid(): number;
  uid(): number;
  gid(): number;
  cores(): number;
  execPath(): string;
  cwd(): string;
  /** Node's `v8` and `vm`. Deno is slow to load them, and Jest allows no `import()`. */
  engine(): Promise<[typeof V8, typeof Vm]>;
  env(name: string): string | undefined;
  setEnv(name: string, value: string): void;
  allEnv(): Record<string, string>;
  stdin(): Reader;
  /** stdin, for a process that has other work while it waits. */
  stdinChunks(): AsyncIterable<Uint8Array>;
  output(stream: "stdout" | "stderr"): Writer & { isTerminal(): boolean };

  open(path: string): Reader;
  /** Calls `work` with `path` open for appending. `exclusive` callers hold a lock. */
  withAppendedFile<T>(path: string, exclusive: boolean, work: (file: Writer) => T): T;
  stat(path: string): FileInfo;
  lstat(path: string): FileInfo;
  realPath(path: string): string;
  readLink(path: string): string;
  readDirectory(path: string): DirectoryEntry[];
  readText(path: string): string;
  writeText(path: string, text: string, mode?: number): void;
  copyFile(from: string, to: string): void;
  rename(from: string, to: string): void;
  /** Recursive. */
  remove(path: string): void;
  /** Creates missing ancestors too. */
  makeDirectory(path: string): void;
  makeTempDirectory(parent: string, prefix: string): string;
  symlink(text: string, path: string): void;
  chmod(path: string, mode: number): void;

  /** Starts `command` with only the variables in `env`. */
  spawn(command: string[], cwd: string, env: Record<string, string>): Promise<ChildProcess>;
  /** Runs `command` synchronously, and returns its stdout. */
  readOutput(command: string[]): string;
  kill(pid: number): void;
  onSignal(name: string, listener: () => void): void;
  /** The command line that starts a worker process from this build. */
  getWorkerCommand(): string[];
  exit(status: number): never;

  serve(
    address: Address,
    handler: HttpHandler["fetch"],
    onError: (error: unknown) => HttpResponse,
  ): Promise<Server>;
}
