import type { Runtime } from "../runtime_interface.ts";
import { serve } from "./serve.ts";

/** Deno's own APIs. Its `node:fs` and `node:http` take longer to load than Deno takes to start. */
export const runtime: Runtime = {
  os: () => Deno.build.os,
  pid: () => Deno.pid,
  uid: () => Deno.uid()!,
  gid: () => Deno.gid()!,
  cores: () => navigator.hardwareConcurrency,
  execPath: () => Deno.execPath(),
  cwd: () => Deno.cwd(),
  engine: () => Promise.all([import("node:v8"), import("node:vm")]),
  env: (name) => Deno.env.get(name),
  setEnv: (name, value) => Deno.env.set(name, value),
  allEnv: () => Deno.env.toObject(),
  stdin: () => Deno.stdin,
  stdinChunks: () => Deno.stdin.readable,
  output: (stream) => Deno[stream],

  open: (path) => Deno.openSync(path),
  withAppendedFile(path, _, work) {
    const file = Deno.openSync(path, { append: true, create: true });
    try {
      file.lockSync(true);
      return work(file);
    } finally {
      file.close();
    }
  },
  stat: (path) => Deno.statSync(path),
  lstat: (path) => Deno.lstatSync(path),
  realPath: (path) => Deno.realPathSync(path),
  readLink: (path) => Deno.readLinkSync(path),
  readDirectory: (path) => [...Deno.readDirSync(path)],
  readText: (path) => Deno.readTextFileSync(path),
  writeText: (path, text, mode) => Deno.writeTextFileSync(path, text, { mode }),
  copyFile: (from, to) => Deno.copyFileSync(from, to),
  rename: (from, to) => Deno.renameSync(from, to),
  remove: (path) => Deno.removeSync(path, { recursive: true }),
  makeDirectory: (path) => Deno.mkdirSync(path, { recursive: true }),
  makeTempDirectory: (dir, prefix) => Deno.makeTempDirSync({ dir, prefix }),
  symlink: (text, path) => Deno.symlinkSync(text, path),
  chmod: (path, mode) => Deno.chmodSync(path, mode),

  spawn([program, ...args], cwd, env) {
    const piped = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    const child = new Deno.Command(program, { args, cwd, env, clearEnv: true, detached: true, ...piped }).spawn();
    const { pid, stdout, stderr, status } = child;
    const stdin = child.stdin.getWriter();
    const write = (text: string): unknown => stdin.write(new TextEncoder().encode(text)).catch(() => {});
    return Promise.resolve({ pid, stdout, stderr, status, write, endStdin: () => stdin.close().catch(() => {}) });
  },
  readOutput: ([program, ...args]) => new TextDecoder().decode(new Deno.Command(program, { args }).outputSync().stdout),
  kill: (pid) => Deno.kill(pid, "SIGKILL"),
  onSignal: (name, listener) => Deno.addSignalListener(name as Deno.Signal, listener),
  getWorkerCommand() {
    // An executable runs only its own script. `standalone` is undefined in the offline one, on Deno 1.41.
    if (Deno.build.standalone ?? true) return [Deno.execPath(), "--internal-worker"];
    const { url } = import.meta;
    // In the release bundle, this module is a chunk beside cli.js.
    const args = url.endsWith(".ts")
      ? [new URL("../../runner/worker/main.ts", url).href]
      : ["--no-config", new URL("cli.js", url).href, "--internal-worker"];
    return [Deno.execPath(), "run", "-A", "--quiet", ...args];
  },
  exit: (status) => Deno.exit(status),

  serve,
};
