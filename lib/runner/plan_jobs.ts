import { dirname, resolve } from "node:path";
import { mapCollectingErrors } from "../core/map_collecting_errors.ts";
import { InputError } from "../core/input_error.ts";
import { throwUsageError } from "../core/usage_error.ts";
import { RecordingFile } from "../llm/recording/recording_file.ts";
import { parseUpstream } from "../llm/recording/upstream.ts";
import { locateProgram } from "../platform/find_program.ts";
import { MachineError } from "../platform/machine_error.ts";
import { runtime } from "../platform/runtime.ts";
import { formatCount } from "../util/text.ts";
import type { Defaults } from "../case/defaults.ts";
import { readVariables } from "../agents/environment.ts";
import { type AgentReference, createAdapter } from "./agent_reference.ts";
import { loadPairs } from "./load_pairs.ts";
import type { Job } from "./run_job.ts";
import { selectCases } from "./select_cases.ts";
import { Suite } from "../case/suite.ts";
import { formatRerunCommand, type RunConfig } from "./run_config.ts";

type SelectedAgent = Pick<Job, "agent" | "agentReference">;

const NO_AGENT = "give either --agent NAME or -- COMMAND, or list agents in an understudy.yaml: see --help";

/**
 * Reports every input error before any agent starts. A case that only some agent cannot run is a job with `diagnostics`,
 * unless no job can run. `onNote` receives a line for each omission.
 */
export async function planJobs(config: RunConfig, onNote: (line: string) => void = () => {}): Promise<Job[]> {
  const { live, model } = config;
  const suite = new Suite(config.mocks);
  const given = selectAgents(config, ".");
  const agentsByDefaults = new Map<Defaults | undefined, SelectedAgent[] | undefined>();
  const purpose = !live ? "offline" : live.record ? "record" : "live";
  const excluded: string[] = [];
  const planned = await mapCollectingErrors(await selectCases(config, suite, onNote), async (source) => {
    if (source instanceof InputError) throw source;
    const defaults = suite.getDefaults(dirname(source.file));
    if (!agentsByDefaults.has(defaults)) {
      agentsByDefaults.set(defaults, defaults && selectAgents(defaults, dirname(defaults.file)));
    }
    const parsed = suite.parse(source);
    const selected = given?.filter(({ agent }) => parsed.data.agents?.includes(agent.name) ?? true) ??
      selectAgents(parsed.data, ".") ?? agentsByDefaults.get(defaults) ?? throwUsageError(NO_AGENT);
    const agents = selected.map(({ agent }) => agent);
    if (agents.length === 0) excluded.push(`${source.formatPosition(["agents"])}: agents: lists no selected agent`);
    if (model !== undefined && agents[0]?.command) throwUsageError("--model needs --agent");
    const timeoutSeconds = config.timeout ?? defaults?.timeout ?? (live ? 600 : 120);
    return (await loadPairs(parsed, purpose, agents)).map((pair, index): Job => ({
      ...{ ...pair, ...selected[index], timeoutSeconds, model },
      rerun: config.inlineCase ? "" : formatRerunCommand(config, source.file, agents[index]),
    }));
  });
  assertRunnable(planned.flat(), excluded);
  if (excluded.length > 0) onNote(`left out ${formatCount(excluded.length, "case")} for other agents`);
  const jobs = live ? planLive(planned.flat(), live) : planned.flat();
  if (runtime.os() === "windows") throw new MachineError("run agents", "run needs Linux, macOS or WSL");
  const agents = [...new Set(jobs.flatMap(({ agent, diagnostics }) => diagnostics ? [] : agent))];
  const located = new Map(agents.map((agent) => [agent, { ...agent, program: locateProgram(agent.program) }]));
  return jobs.map((job) => ({ ...job, agent: located.get(job.agent) ?? job.agent }));
}

/** Throws an `InputError` if none of `jobs` can run. `excluded` has a line for each case that has no job. */
function assertRunnable(jobs: readonly Job[], excluded: readonly string[]): void {
  if (jobs.some(({ diagnostics }) => !diagnostics)) return;
  const diagnostics = jobs.length > 0
    ? jobs.flatMap(({ diagnostics }) => diagnostics!)
    : [...excluded, "understudy: there is no case to run"].map((message) => ({ code: "nothing_to_run", message }));
  throw new InputError([...new Map(diagnostics.map((each) => [each.message, each])).values()]);
}

function selectAgents(
  { agents, command }: Pick<RunConfig, "agents" | "command">,
  directory: string,
): SelectedAgent[] | undefined {
  if (agents?.length && command || command?.length === 0) {
    throwUsageError("give either --agent NAME or -- COMMAND: see --help");
  }
  const select = (agentReference: AgentReference): SelectedAgent => ({
    agent: createAdapter(agentReference),
    agentReference,
  });
  if (!command) return agents?.length ? [...new Set(agents)].map((name) => select({ name })) : undefined;
  const [program, ...args] = command;
  const path = program.includes("/") && directory !== "." ? resolve(directory, program) : program;
  return [select({ command: [path, ...args], directory })];
}

function planLive(jobs: Job[], { upstream: given, record, force }: NonNullable<RunConfig["live"]>): Job[] {
  if (record && new Set(jobs.map(({ loaded }) => loaded.playbookPath)).size < jobs.length) {
    throwUsageError("--record would write one playbook from two runs: give one agent, and each case an llm of its own");
  }
  return jobs.map((job) => {
    if (job.diagnostics) return job;
    const { loaded, agent: { name, vendor: { credentials, upstream: vendor, baseUrlVariable } } } = job;
    const baseUrl = given === undefined && baseUrlVariable && runtime.env(baseUrlVariable)?.trim();
    const upstream = baseUrl
      ? parseUpstream(baseUrl, baseUrlVariable)
      : parseUpstream(given ?? vendor ?? throwUsageError("--live with your own command needs --upstream"));
    const hasKey = Object.keys(readVariables(credentials)).length > 0 || credentials.some((key) => loaded.env[key]);
    if (credentials.length > 0 && !hasKey) {
      throwUsageError(`--live needs ${credentials.join(" or ")} in the environment for ${name}`);
    }
    // This throws if the file cannot be written, before any reply is paid for.
    const path = record ? new RecordingFile(loaded.playbookPath!, force).path : undefined;
    return { ...job, upstream, recording: path === undefined ? path : { path, force } };
  });
}
