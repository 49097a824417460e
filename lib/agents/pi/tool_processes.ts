// pi marks only the shells of its own bash tool. Program mocks must also cover what an extension's tool starts.
import { HOOK_VARIABLE, type LaunchContext } from "../agent.ts";

/** The variable that pi sets in the shells of its bash tool. */
export const SESSION_VARIABLE = "PI_SESSION_ID";

/** What a process needs to reach the program mocks. */
export type ToolEnvironment = Pick<LaunchContext, "shimDirectory" | "prelude">;

/**
 * Source that defines `toolScope`, which is true during the `execute` of an extension's tool and false in handlers, and
 * marks each process that starts in that scope as a tool's or a hook's.
 */
export function createToolProcessSource({ shimDirectory, prelude }: ToolEnvironment): string {
  return `import { AsyncLocalStorage } from "node:async_hooks";
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { env as parentEnv } from "node:process";

// A reload evaluates this module again.
const toolScope = globalThis[Symbol.for("understudy.toolScope")] ??= createToolScope();

function createToolScope() {
  const scope = new AsyncLocalStorage();
  const wrapMethod = (object, name, wrapper) => {
    const original = object[name];
    object[name] = function (...args) { return wrapper(original.bind(this), ...args); };
  };
  const addMocks = (env) => !scope.getStore() ? { ...env, ${HOOK_VARIABLE}: "1" } : ({
    ...env,
    ${SESSION_VARIABLE}: env.${SESSION_VARIABLE} || "understudy",
    BASH_ENV: ${JSON.stringify(prelude)},
    PATH: ${JSON.stringify(`${shimDirectory}:`)} + (env.PATH ?? "/usr/bin:/bin"),
  });
  wrapMethod(ExtensionRunner.prototype, "getAllRegisteredTools", (getTools) => getTools().map((tool) => {
    const { definition, sourceInfo } = tool;
    const execute = (...args) => scope.run(sourceInfo.source !== "builtin" || undefined, () => definition.execute(...args));
    return { ...tool, definition: { __proto__: definition, ...definition, execute } };
  }));
  for (const name of Object.getOwnPropertyNames(ExtensionRunner.prototype).filter((name) => /^emit(?!ToolCall)/.test(name))) {
    wrapMethod(ExtensionRunner.prototype, name, (emit, ...args) => scope.run(false, emit, ...args));
  }
  // All asynchronous functions of node:child_process call this method.
  wrapMethod(childProcess.ChildProcess.prototype, "spawn", (spawn, options) => {
    if (scope.getStore() === undefined) return spawn(options);
    const env = addMocks(Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s))));
    return spawn({ ...options, envPairs: Object.entries(env).map((entry) => entry.join("=")) });
  });
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    wrapMethod(childProcess, name, (spawn, command, ...rest) => {
      if (scope.getStore() === undefined) return spawn(command, ...rest);
      const options = rest.find((argument) => argument && !Array.isArray(argument));
      return spawn(command, ...rest.filter(Array.isArray), { ...options, env: addMocks(options?.env ?? parentEnv) });
    });
  }
  syncBuiltinESMExports();
  return scope;
}`;
}
