import { DUMMY_KEY } from "../core/client_env.ts";
import { runtime } from "../platform/runtime.ts";
import { RUN_ID } from "../core/run_id.ts";
import { type AgentAdapter, type Launch, type LaunchContext, LOOPBACK_HOSTS } from "./agent.ts";
import { createCommandAdapter } from "./command/adapter.ts";
import { AGENTS } from "./registry.ts";

/** The user's variables that the agent inherits. They locate programs and set the locale, and none is secret. */
export const INHERITED_VARIABLES = "PATH SHELL USER LOGNAME LANG LC_ALL LC_CTYPE TZ DENO_DIR VIRTUAL_ENV".split(" ");

/** The values of those `names` that are set in this process. */
export function readVariables(names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, runtime.env(name)]).filter(([, value]) => value));
}

/** The context of a case with no options. */
export const SAMPLE_CONTEXT: LaunchContext = {
  home: "/run-home",
  workspace: "/",
  url: "http://run-server",
  hookUrl: "http://run-server",
  prelude: "",
  shimDirectory: "/",
  plugins: [],
  components: [],
  mcp: {},
  live: false,
};

/** The launch of `agent` for a case with no options. */
export function createSampleLaunch(agent: AgentAdapter): Launch {
  return agent.createLaunch(SAMPLE_CONTEXT);
}

let reservedVariables: Set<string> | undefined;

/** The variables that point any agent at its run's HOME or server. A case's `env` cannot set these. */
export function getReservedVariables(): ReadonlySet<string> {
  return reservedVariables ??= new Set([
    ...["HOME", "BASH_ENV", RUN_ID],
    ...[...AGENTS, createCommandAdapter([""])].flatMap((agent) => Object.entries(createSampleLaunch(agent).env))
      .filter(([, value]) => value.includes(SAMPLE_CONTEXT.home) || value.includes(SAMPLE_CONTEXT.url))
      .map(([name]) => name),
  ]);
}

/** The variables that every process of a run has. */
export function createBaseEnv(home: string, workspace: string): Record<string, string> {
  return {
    ...readVariables(INHERITED_VARIABLES),
    HOME: home,
    TMPDIR: `${home}/tmp`,
    PWD: workspace,
    GIT_CEILING_DIRECTORIES: workspace.replace(/\/[^/]*$/, ""),
    NO_PROXY: LOOPBACK_HOSTS,
    NO_COLOR: "1",
    DO_NOT_TRACK: "1",
    DENO_NO_UPDATE_CHECK: "1",
  };
}

/** The agent's environment, before the case's `env` is added. */
export function createAgentEnv(
  { vendor }: AgentAdapter,
  context: LaunchContext,
  launch: Launch,
): Record<string, string> {
  const [keyVariable] = context.live ? [] : vendor.credentials;
  return {
    ...createBaseEnv(context.home, context.workspace),
    ...keyVariable && { [keyVariable]: DUMMY_KEY },
    ...launch.env,
  };
}
