import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { availableParallelism } from "node:os";
import process from "node:process";
import { Readable } from "node:stream";
import { isatty } from "node:tty";
import * as v8 from "node:v8";
import * as vm from "node:vm";
import type { ChildProcess, Runtime } from "../runtime_interface.ts";
import { createReader, createWriter, getFileType, toFileInfo, withAppendedFile } from "./files.ts";
import { serve } from "./serve.ts";

/** Node's own APIs. */
export const runtime: Runtime = {
  os: () => process.platform === "win32" ? "windows" : process.platform,
  pid: () => process.pid,
  uid: () => process.getuid!(),
  gid: () => process.getgid!(),
  cores: availableParallelism,
  execPath: () => process.execPath,
  cwd: () => process.cwd(),
  engine: () => Promise.resolve([v8, vm]),
  env: (name) => process.env[name],
  setEnv: (name, value) => process.env[name] = value,
  allEnv: () => ({ ...process.env }) as Record<string, string>,
  stdin: () => createReader(0),
  stdinChunks: () => process.stdin,
  output(stream) {
    const fd = stream === "stdout" ? 1 : 2;
    return { ...createWriter(fd), isTerminal: () => isatty(fd) };
  },

  open: (path) => createReader(fs.openSync(path, "r")),
  withAppendedFile,
  stat: (path) => toFileInfo(fs.statSync(path)),
  lstat: (path) => toFileInfo(fs.lstatSync(path)),
  realPath: (path) => fs.realpathSync.native(path),
  readLink: (path) => fs.readlinkSync(path),
  readDirectory: (path) =>
    fs.readdirSync(path, { withFileTypes: true }).map((entry) => ({ name: entry.name, ...getFileType(entry) })),
  readText: (path) => fs.readFileSync(path, "utf8"),
  writeText: (path, text, mode) => fs.writeFileSync(path, text, { mode }),
  copyFile: (from, to) => fs.copyFileSync(from, to),
  rename: (from, to) => fs.renameSync(from, to),
  remove: (path) => fs.rmSync(path, { recursive: true }),
  makeDirectory: (path) => fs.mkdirSync(path, { recursive: true }),
  makeTempDirectory: (parent, prefix) => fs.mkdtempSync(`${parent}/${prefix}`),
  symlink: (text, path) => fs.symlinkSync(text, path),
  chmod: (path, mode) => fs.chmodSync(path, mode),

  async spawn([program, ...args], cwd, env) {
    const child = spawn(program, args, { cwd, env, detached: true });
    const status: ChildProcess["status"] = new Promise((resolve) =>
      child.on("exit", (code, signal) => resolve({ code, signal }))
    );
    await once(child, "spawn");
    const [stdout, stderr] = [child.stdout, child.stderr].map((pipe) => Readable.toWeb(pipe) as ChildProcess["stdout"]);
    const stdin = child.stdin.on("error", () => {});
    return { pid: child.pid!, stdout, stderr, status, write: (text) => stdin.write(text), endStdin: () => stdin.end() };
  },
  readOutput: ([program, ...args]) => execFileSync(program, args, { encoding: "utf8", maxBuffer: Infinity }),
  kill: (pid) => process.kill(pid, "SIGKILL"),
  onSignal: (name, listener) => process.on(name, listener),
  // This module is bundled into dist/npm/esm or dist/npm/cjs.
  getWorkerCommand: () => [process.execPath, `${import.meta.dirname}/../../../npm/cli.cjs`, "--internal-worker"],
  exit: (status) => process.exit(status),

  serve,
};
