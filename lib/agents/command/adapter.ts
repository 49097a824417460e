import { basename, join, resolve } from "node:path";
import { createBaseUrlEnv, DUMMY_KEYS } from "../../core/client_env.ts";
import { tryStat } from "../../platform/files.ts";
import { runtime } from "../../platform/runtime.ts";
import type { AgentAdapter } from "../agent.ts";
import { FEATURES } from "../features.ts";
import { PRE_TOOL_USE_CODEC } from "../hook/codec.ts";
import { inferToolProfile } from "../infer_tool_profile.ts";

const LIMITATION = "it gets one prompt, and gives no account of itself";

/**
 * The user's own agent. It reads the prompt on stdin and posts each tool call to `UNDERSTUDY_HOOK_URL`. It runs in the
 * workspace, but an argument that names a file in `directory` and none in the workspace refers to that file.
 */
export function createCommandAdapter([program, ...args]: string[], directory = "."): AgentAdapter {
  const getArguments = (workspace?: string): string[] =>
    args.map((arg) => {
      const isInWorkspace = workspace && !arg.startsWith("../") && tryStat(resolve(workspace, arg));
      return tryStat(resolve(directory, arg))?.isFile && !isInWorkspace ? resolve(directory, arg) : arg;
    });
  const env = basename(program) === "deno" ? findDenoCache() : {};
  return {
    name: "command",
    program,
    command: { getArguments, env },
    hooks: PRE_TOOL_USE_CODEC,
    tools: inferToolProfile(),
    vendor: { credentials: [] },
    limitations: Object.fromEntries([...Object.keys(FEATURES), "outcomes"].map((name) => [name, LIMITATION])),
    setup: {},
    shell: {},
    parseOutput: ({ stdout }) => ({ stdout, hookRuns: [], diagnostics: [], resolveOutcome: () => undefined }),
    createLaunch: ({ workspace, url, hookUrl, mcp, instructions, live }) => ({
      args: getArguments(workspace),
      env: {
        ...env,
        ...createBaseUrlEnv(url),
        ...live ? {} : DUMMY_KEYS,
        UNDERSTUDY_HOOK_URL: hookUrl,
        UNDERSTUDY_MCP: JSON.stringify(mcp),
      },
      promptPrefix: instructions && `${instructions}\n\n`,
    }),
  };
}

/** An agent on Deno needs the user's cache, since the sandbox has no network from which to fill a new one. */
function findDenoCache(): Record<string, string> {
  const home = runtime.env("HOME") ?? "/";
  const caches = [runtime.env("XDG_CACHE_HOME") || join(home, ".cache"), join(home, "Library/Caches")];
  const found = runtime.env("DENO_DIR") || caches.map((cache) => join(cache, "deno")).find(tryStat);
  return found ? { DENO_DIR: resolve(found) } : {};
}
