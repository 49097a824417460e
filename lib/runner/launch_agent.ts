import type { Launch, LaunchContext } from "../agents/agent.ts";
import { createAgentEnv } from "../agents/environment.ts";
import type { ResolvedCase } from "../case/resolve_case.ts";
import type { ProcessExit } from "../sandbox/run_process.ts";
import { RUN_ID } from "../core/run_id.ts";
import { configureMachine } from "./configure_machine.ts";
import { type EndpointContext, HOOK_PATH, MCP_PATH, PROGRAM_PATH } from "./endpoints.ts";
import { writeHomeFiles } from "./home_files.ts";
import { createPluginContext } from "./plugins/launch_context.ts";
import { replacePluginServers, replaceWorkspaceServers } from "./replace_servers.ts";
import type { RunEnvironment } from "./run_environment.ts";
import { runTurns } from "./run_turns.ts";
import type { Run } from "./run_agent.ts";

/** Writes the agent's settings for the router at `url`, and runs all of the user's turns. */
export async function launchAgent(
  run: Run,
  { servers, skill, args, compiled }: ResolvedCase,
  caseEnv: Record<string, string>,
  environment: RunEnvironment,
  { trace, shims, user, deferredStubs }: EndpointContext,
  url: string,
  components: LaunchContext["components"],
): Promise<ProcessExit> {
  const { loaded, agent, model, upstream, timeoutSeconds, signal } = run;
  const { home, workspace } = environment;
  const serverUrls = Object.fromEntries(Object.keys(servers).map((name) => [name, url + MCP_PATH + name]));
  replaceWorkspaceServers(environment, serverUrls, agent.setup);
  const context: LaunchContext = {
    ...{ home, workspace, model, url, components, ...createPluginContext(loaded, environment.plugins) },
    hookUrl: url + HOOK_PATH,
    prelude: shims.prelude,
    shimDirectory: shims.paths.bin,
    mcp: replacePluginServers(environment, loaded.plugins, serverUrls, agent.setup),
    instructions: skill && `${skill.instructions}\n\nThe files of this skill are in ${environment.skill}`,
    reportsRules: compiled?.steps.some(({ step }) => step.by?.rule !== undefined),
    hasQuestion: compiled?.steps.some(({ step }) => step.question),
    live: upstream !== undefined,
    isProcLocked: environment.isProcLocked,
  };
  const launch = agent.createLaunch(context);
  // Without a network, npm retries for over a minute, and so delays the failure of a server that npx starts.
  const offlineEnv = run.sandbox && !loaded.access.network && { npm_config_fetch_retries: "0" };
  const agentEnv: Record<string, string> = { ...offlineEnv, ...createAgentEnv(agent, context, launch), ...caseEnv };
  await environment.installShims(shims, url + PROGRAM_PATH, agentEnv.PATH ?? "");
  shims.addOwnScripts(Object.keys(launch.files ?? {}).map((path) => `${home}/${path}`));
  await writeHomeFiles(environment, agent, environment.plugins.settings, {});
  await writeHomeFiles(environment, agent, {
    ...shims.createStartupFiles(),
    ...await configureMachine(run, environment, launch.files, context.hookUrl),
    ...await agent.setup.createTrustFiles?.(context),
  }, serverUrls);
  await environment.markBaseline();

  const id = `${environment.id}-agent`;
  const env = { ...agentEnv, ...shims.createVariables(agent, agentEnv.PATH), [RUN_ID]: id };
  const spec = { cwd: workspace, env, id, since: performance.now(), timeoutSeconds, signal };
  const session: Launch["session"] = launch.session && ((channel, user) => {
    channel.listen((message) => trace.append("agent_message", { message }));
    deferredStubs.channel = channel;
    return launch.session!(channel, user);
  });
  return await runTurns(
    { ...launch, args: [...launch.args, ...args[agent.name] ?? [], ...launch.finalArgs ?? []], session },
    user,
    (args, stdin) => environment.runProcess({ ...spec, command: [agent.program, ...args], stdin }),
  );
}
