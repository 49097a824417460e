import { AGENTS } from "../../agents/registry.ts";
import { throwUsageError } from "../../core/usage_error.ts";
import { isSandboxEnabled } from "../../sandbox/open_sandbox.ts";
import type { RunConfig } from "../../runner/run_config.ts";
import type { Command } from "../command.ts";
import { SuiteRunner } from "../suite_runner.ts";

export const command: Command = {
  help: `Usage: understudy run [CASE_OR_DIR...] [--agent NAME]... [OPTIONS]
       understudy run [CASE_OR_DIR...] [OPTIONS] -- COMMAND...

Runs each case on each agent, with a scripted model and mocked tools, in a copy of its workspace.
Each run is sandboxed: it can change only its own directory, and has no network.
An understudy.yaml above the cases gives what the command line leaves out.

  --agent NAME       ${AGENTS.map(({ name }) => name).join(", ")}; may be repeated
  -- COMMAND...      your own agent: it gets the prompt on stdin, base URLs and UNDERSTUDY_HOOK_URL
  --mocks FILE       declarations that come before each case's own
  --filter TEXT      only the cases with this in their name or path; may be repeated
  --bail             start no more runs once one has failed
  --repeat N         make each run N times, and give its pass rate
  --watch            run a case again when it, or anything that it names, changes
  --report FILE      also write a report: .html, .xml (JUnit) or .json; may be repeated
  --jobs N           runs at a time (default: one for each core, at most 4)
  --timeout SECONDS  for each run (default: 120, or 600 with --live)
  --keep             leave each run's temporary directory in place
  --no-sandbox       let agents act as you, on a disposable machine (also UNDERSTUDY_SANDBOX=off)
  --verbose          show the evals and the timeline of passing runs too
  --format FORMAT    human (default), json or junit
  --model NAME       the model that the agent asks for
  --live             use, and pay for, the real model in place of the case's llm
  --upstream URL     with --live: where the real model is (default: its *_BASE_URL variable, or its vendor)
  --record           with --live: write the playbook that the case's llm names
  --force            with --record: record over a playbook that exists`,
  options: {
    agent: "list",
    mocks: "value",
    filter: "list",
    bail: "flag",
    repeat: "value",
    watch: "flag",
    report: "list",
    jobs: "value",
    timeout: "value",
    keep: "flag",
    "no-sandbox": "flag",
    verbose: "flag",
    format: "value",
    model: "value",
    live: "flag",
    upstream: "value",
    record: "flag",
    force: "flag",
  },
  operands: [0, Infinity, "CASE_OR_DIR"],
  takesCommand: true,

  async run(args) {
    args.requireOption("live", "upstream", "record");
    args.requireOption("record", "force");
    if (args.has("watch") && args.has("live")) {
      throwUsageError("--watch with --live would pay for a model at every save");
    }
    if (args.has("repeat") && args.has("record")) {
      throwUsageError("--record writes a playbook from one run: leave --repeat out");
    }
    const config: RunConfig = {
      paths: args.operands,
      filters: args.getList("filter"),
      agents: args.getList("agent"),
      command: args.command,
      mocks: args.getValue("mocks"),
      timeout: args.getNumber("timeout", 0.001, 86_400),
      model: args.getValue("model"),
      live: args.has("live")
        ? { upstream: args.getValue("upstream"), record: args.has("record"), force: args.has("force") }
        : undefined,
      flags: args.has("no-sandbox") ? ["--no-sandbox"] : [],
    };
    const runner = new SuiteRunner(config, {
      format: args.getValue("format") ?? "human",
      verbose: args.has("verbose"),
      workers: args.getNumber("jobs", 1, 1000),
      repeat: args.getNumber("repeat", 1, 10_000),
      bail: args.has("bail"),
      keep: args.has("keep"),
      sandboxed: isSandboxEnabled() && !args.has("no-sandbox"),
      reportPaths: args.getList("report"),
    });
    return await (args.has("watch") ? runner.watch() : runner.once());
  },
};
