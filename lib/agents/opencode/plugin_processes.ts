// OpenCode's plugins and custom tools run in its own process, so only the call stack shows who starts a program.
import { HOOK_VARIABLE, TOOL_VARIABLE } from "../agent.ts";

/**
 * Source that marks each process that a plugin starts as a hook's, and each that a custom tool starts as a tool's. In Bun,
 * `node:child_process` calls `Bun.spawn`, and `Bun.$` starts processes by itself.
 * OpenCode's own code is in the executable, under `/$bunfs/`.
 */
export const MARK_PROCESSES_SOURCE = String.raw`
if (!globalThis[Symbol.for("understudy.marksProcesses")]) {
  globalThis[Symbol.for("understudy.marksProcesses")] = true;
  const addMark = (env = process.env) => {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 30;
    const frames = new Error().stack.split("\n").filter((frame) => /[( ]\/(?!\$bunfs\/|.*understudy-plugin)/.test(frame));
    Error.stackTraceLimit = stackTraceLimit;
    const isTool = frames.some((frame) => /\/\.opencode\/tools?\//.test(frame));
    return frames.length > 0 ? { ...env, [isTool ? "${TOOL_VARIABLE}" : "${HOOK_VARIABLE}"]: "1" } : env;
  };
  for (const name of ["spawn", "spawnSync"]) {
    const spawn = Bun[name];
    Bun[name] = (first, second) => {
      const options = Array.isArray(first) ? { ...second, cmd: first } : first;
      return spawn({ ...options, env: addMark(options.env) });
    };
  }
  const { prototype } = Bun.$.ShellPromise;
  const setEnv = prototype.env;
  prototype.env = function (env) { return setEnv.call(this, addMark(env)); };
  // Bun reads the default environment from this property when it creates a command.
  const envKey = Object.getOwnPropertySymbols(Bun.$).find(({ description }) => description === "env");
  let defaultEnv = Bun.$[envKey];
  Object.defineProperty(Bun.$, envKey, { get: () => addMark(defaultEnv), set: (env) => defaultEnv = env });
}`;
