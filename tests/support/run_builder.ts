// Builds the record of a run one event at a time, with no process, and evaluates it.
import { resolve } from "node:path";
import { createCommandAdapter } from "../../lib/agents/command/adapter.ts";
import { Source } from "../../lib/config/yaml/source.ts";
import { evaluateRun } from "../../lib/evaluation/evaluate_run.ts";
import { nameMocks } from "../../lib/mocks/engine/declarations.ts";
import { createFindings } from "../../lib/reporters/findings.ts";
import { createHookEndpoint } from "../../lib/runner/endpoints.ts";
import { ShimDirectory } from "../../lib/shims/shim_directory.ts";
import { listHookVerdicts } from "../../lib/trace/hook_verdicts.ts";
import { McpToolNames } from "../../lib/trace/mcp_tool_names.ts";
import { createExchangeWriter } from "../../lib/trace/model_exchanges.ts";
import { resolveCalls } from "../../lib/trace/outcomes.ts";
import { Trace } from "../../lib/trace/trace.ts";

export const COMMAND_AGENT = createCommandAdapter(["agent"]);

/** An agent CLI that reports `outcomes[id]` for each call. `report` overrides other fields of its report. */
export const createCliAgent = (outcomes = {}, { tools = {}, shell = {}, report = {} } = {}) => ({
  ...COMMAND_AGENT,
  name: "cli",
  command: undefined,
  limitations: {},
  tools,
  shell: { toolVariable: "TOOL", ...shell },
  parseOutput: ({ stdout }) => ({
    stdout,
    hookRuns: [],
    diagnostics: [],
    resolveOutcome: ({ id }) => outcomes[id],
    ...report,
  }),
});

export const createCall = (id, name, input) => ({ id, name, arguments: JSON.stringify(input) });
export const createBashCall = (id, command) => createCall(id, "bash", { command });

export class RunBuilder {
  trace = new Trace();
  mcpNames = new McpToolNames();
  shimLog = { receipts: new Set(), shells: [], unanswered: [], uncovered: [], hasPartialCoverage: true };
  tools = [{ name: "bash", parameters: { properties: { command: {} } } }];
  messages = [{ role: "user", text: "Go." }];
  /** The host's directory with the workspace's files. */
  directory = "/nonexistent";
  #writeExchange = createExchangeWriter(this.trace, this.mcpNames);

  constructor(agent = COMMAND_AGENT, mocks = []) {
    Object.assign(this, { agent, mocks, set: nameMocks(mocks) });
    const shims = Object.assign(new ShimDirectory("/run", this.set), { getScriptName: () => "stub" });
    this.trace.append("user_turn", { text: "Go." });
    this.postEvent = createHookEndpoint({ agent, shims, trace: this.trace, mcpNames: this.mcpNames });
  }

  /** Adds a request whose reply makes `calls`. */
  addReply(calls = [], exchange = {}) {
    const conversation = { messages: [...this.messages], tools: this.tools };
    this.#writeExchange({ api: "x", status: 200, entry: null, conversation, reply: { calls }, ...exchange });
    this.messages.push({ role: "model", text: "", calls });
    return this;
  }

  /** Posts a hook event. A string `input` is a shell command. */
  addPreTool(id, input, tool = "bash", event = {}) {
    const tool_input = typeof input === "string" ? { command: input } : input;
    this.verdict = JSON.parse(
      this.postEvent(JSON.stringify({ tool_use_id: id, tool_name: tool, tool_input, ...event })),
    );
    return this;
  }

  addPostTool(id, input, tool = "bash") {
    return this.addPreTool(id, input, tool, { hook_event_name: "PostToolUse" });
  }

  /** Records that the last stub or rewrite ran. */
  addReceipt() {
    this.shimLog.receipts.add(this.trace.list("pre_tool").at(-1).receipt);
    return this;
  }

  addResult(callId, text) {
    this.messages.push({ role: "tool", callId, text });
    return this;
  }

  addProgramCall(program, args, decision = { action: "allow", rule: null, mock: null }) {
    this.trace.append("program_call", {
      args,
      decision: { tool: null, program, input: { args: args.join(" ") }, ...decision },
    });
    return this;
  }

  /** Adds every event of a shell call that runs. */
  addCompletedCall(id, command, output = "") {
    return this.addReply([createBashCall(id, command)]).addPreTool(id, command).addPostTool(id, command).addResult(
      id,
      output,
    );
  }

  /** Adds a final reply unless `omitsFinalReply`, and returns the run's findings. */
  async evaluate({ evals = [], playbook = {}, sharedMockCount = 0, stockTexts, omitsFinalReply, ...exitFields } = {}) {
    if (!omitsFinalReply) this.addReply();
    const { agent, trace, shimLog, mcpNames, set } = this;
    const data = { input: "Go.", evals, mocks: this.mocks.slice(sharedMockCount) };
    const exit = { exitCode: 0, stdout: "", stderr: "", ...exitFields };
    const resolved = { source: new Source("", "case"), data, mocks: set, playbook: playbook ?? undefined, access: {} };
    const evidence = {
      agent,
      trace,
      shimLog,
      mcpNames,
      exit,
      stockTexts,
      workspace: "/workspace",
      locateFile: (path) => ({ path: resolve(this.directory, path) }),
      case: resolved,
      report: agent.parseOutput(exit),
    };
    const run = { ...evidence, inventory: [], calls: resolveCalls(evidence) };
    // Each hook that blocked lets its control call through.
    const controlVerdicts = listHookVerdicts(run).map(({ key }) => ({ key }));
    return createFindings(run, await evaluateRun({ ...run, controlVerdicts }));
  }
}
