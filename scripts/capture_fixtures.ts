// Regenerates tests/adapters/fixtures. It is a test module so that test_agents.sh can run it, with the pinned agents, an
// emptied environment and no network.
import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import type { AgentAdapter } from "../lib/agents/agent.ts";
import { AGENTS } from "../lib/agents/registry.ts";
import type { AgentOutput, CallEvidence } from "../lib/agents/report.ts";
import { createInlineSource } from "../lib/case/inline_case.ts";
import { toRunResult } from "../lib/reporters/json.ts";
import { planJobs } from "../lib/runner/plan_jobs.ts";
import { runJobs } from "../lib/runner/run_jobs.ts";
import { AGENT_ARGS, COMMON_FILES, createScenarios, TOOL_STEPS, WORKSPACES } from "../tests/adapters/scenarios.ts";

const PINNED_AGENTS = Deno.env.get("PINNED_AGENTS") ?? assert.fail("PINNED_AGENTS is not set: run deno task fixtures");
assert(Deno.networkInterfaces().every(({ name }) => name === "lo"), "capturing requires a loopback-only network");

/** The keys on stdout that hold the vendor's system prompt, or its descriptions of tools, commands and models. */
const OMITTED_KEYS = new Set([
  ...["sections", "toolsAdded", "messages", "commands", "agents", "models", "capabilities", "slash_commands"],
  ...["availableCommands", "availableSkillDetails", "availableModes", "configOptions"],
]);
const KEPT_LOG_LINE = /"handler_|SessionEnd|\[(WARN|ERROR)|\] "?Hooks: \S+ \[|\] "?Hook \S+ \(/;

interface Capture {
  output: AgentOutput;
  /** The last evidence that `resolveOutcome` received for each call, by id. */
  evidence: Map<string | undefined, CallEvidence>;
  calls: { tool: unknown; input: unknown }[];
}

function writeFile(path: string, text: string): void {
  Deno.mkdirSync(dirname(path), { recursive: true });
  Deno.writeTextFileSync(path, text);
}

async function captureRun(agent: AgentAdapter, steps: object[]): Promise<Capture> {
  const directory = Deno.makeTempDirSync();
  for (const [path, content] of Object.entries({ ...COMMON_FILES, ...WORKSPACES[agent.name] })) {
    writeFile(join(directory, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  const { parseOutput } = agent;
  const evidence: Capture["evidence"] = new Map();
  let output: AgentOutput | undefined;
  agent.parseOutput = (received) => {
    // A control run may follow the case's own.
    if (output) return parseOutput(received);
    const report = parseOutput(output = received);
    return {
      ...report,
      resolveOutcome(call) {
        evidence.set(call.id, call);
        return report.resolveOutcome(call);
      },
    };
  };
  try {
    const testCase = { workspace: directory, args: AGENT_ARGS, steps: [{ user: "Go." }, ...steps] };
    const [result] = await runJobs(
      () => planJobs({ paths: [], inlineCase: createInlineSource(testCase), agents: [agent.name] }),
      // A sandboxed job runs in a worker process, where the wrapper around `parseOutput` does not exist.
      { sandboxed: false, keep: false, signal: new AbortController().signal },
    );
    const { status, problems, calls } = toRunResult(result);
    assert(output && status !== "error", `${agent.name} did not finish: ${problems.join("\n")}`);
    return { output, evidence, calls: calls.map(({ tool, input }) => ({ tool, input })) };
  } finally {
    agent.parseOutput = parseOutput;
    Deno.removeSync(directory, { recursive: true });
  }
}

/** Removes `OMITTED_KEYS` and most of the log. Throws if that changes the parser's report. */
function trimOutput(agent: AgentAdapter, { output, evidence }: Capture): AgentOutput {
  const omitKeys = (line: string): string =>
    JSON.stringify(JSON.parse(line), (key, value) => OMITTED_KEYS.has(key) ? undefined : value);
  const trimmed = {
    ...output,
    stdout: output.stdout.split("\n").map((line) => line.startsWith("{") ? omitKeys(line) : line).join("\n"),
    log: output.log.split("\n").filter((line) => KEPT_LOG_LINE.test(line)).join("\n"),
  };
  const [actual, expected] = [trimmed, output].map((candidate) => {
    const { resolveOutcome, ...report } = agent.parseOutput(candidate);
    return { ...report, outcomes: Array.from(evidence.values(), resolveOutcome) };
  });
  assert.deepEqual(actual, expected, "the parser reads text that OMITTED_KEYS or KEPT_LOG_LINE removes");
  return trimmed;
}

/** Writes `fixture` with neutral values for the run's directory, the agents' directory and the host name. */
function writeFixture(agent: AgentAdapter, name: string, fixture: object, { workspace }: AgentOutput): void {
  const text = JSON.stringify(fixture, null, 2)
    .replaceAll(basename(dirname(workspace)), "run")
    .replaceAll(dirname(dirname(PINNED_AGENTS)), "/opt/agents")
    .replaceAll(`:\\"${Deno.hostname()}\\"`, ':\\"host\\"');
  writeFile(`${import.meta.dirname}/../tests/adapters/fixtures/${agent.name}/${name}.json`, `${text}\n`);
}

for (const agent of AGENTS) {
  Deno.test(`capture fixtures: ${agent.name}`, async () => {
    for (const [scenario, steps] of Object.entries(createScenarios(agent.name))) {
      const capture = await captureRun(agent, Object.values(steps));
      const { stdout, stderr, log, ...rest } = trimOutput(agent, capture);
      const callKeys = Object.keys(steps).filter((key) => !("say" in steps[key] || "user" in steps[key]));
      assert.equal(capture.evidence.size, callKeys.length, `${scenario}: expected evidence for each call`);
      writeFixture(agent, scenario, {
        evidence: Object.fromEntries(callKeys.map((key, index) => [key, capture.evidence.get(`call_${index + 1}`)])),
        output: { ...rest, stdout: stdout.split("\n"), stderr: stderr.split("\n"), log: log.split("\n") },
      }, capture.output);
    }
    const { calls, output } = await captureRun(agent, TOOL_STEPS);
    writeFixture(agent, "tool_calls", calls, output);
  });
}
