import { join } from "node:path";
import type { AgentAdapter } from "../../agents/agent.ts";
import { AGENTS } from "../../agents/registry.ts";
import { stripControlCharacters } from "../../util/text.ts";
import { throwUsageError } from "../../core/usage_error.ts";
import { replaceFile, tryLstat, tryStat } from "../../platform/files.ts";
import { MachineError, wrapSystemError } from "../../platform/machine_error.ts";
import { onSignal } from "../../platform/on_signal.ts";
import { isInside, listSelfAndAncestors, tryRealPath } from "../../platform/paths.ts";
import { runtime } from "../../platform/runtime.ts";
import { DEFAULTS_FILES } from "../../case/defaults.ts";
import { type CaseResult, getExitStatus } from "../../reporters/case_result.ts";
import { formatCaseLines, formatSummaryLine } from "../../reporters/terminal.ts";
import { isSandboxEnabled, openSandbox } from "../../sandbox/open_sandbox.ts";
import { formatFirstCase, observeBehavior } from "../first_case.ts";
import { planJobs } from "../../runner/plan_jobs.ts";
import { runJobs } from "../../runner/run_jobs.ts";
import { inspectProject } from "../inspect_project.ts";
import type { Command } from "../command.ts";
import { isColorEnabled, print } from "../output.ts";

const [DEFAULTS_FILE] = DEFAULTS_FILES;
const CASES_DIRECTORY = "tests/understudy";
const FIRST_CASE = `${CASES_DIRECTORY}/first.yaml`;

export const command: Command = {
  help: `Usage: understudy init

Looks at this folder's hooks and plugins and at the installed agents, and writes ${DEFAULTS_FILE} and ${FIRST_CASE}.
It runs that case, offline and in the sandbox, to fit it to your hooks. It changes no file that exists.`,
  options: {},
  operands: [0, 0, ""],

  async run() {
    const existingPath = [...DEFAULTS_FILES, FIRST_CASE].find(tryLstat);
    if (existingPath) throwUsageError(`${existingPath} exists already: use understudy run`);
    if (isInside(tryRealPath(".")!, tryRealPath(runtime.env("HOME") ?? "/") ?? "/")) {
      throwUsageError("this is your home folder, or holds it: run init in a project");
    }
    const { agents, missing, setUp, plugins } = inspectProject();
    const root = listSelfAndAncestors(".").find((directory) => tryStat(join(directory, ".git")));
    if (
      root && setUp.length + plugins.length === 0 &&
      AGENTS.some((agent) => agent.setup.paths?.some((path) => tryStat(join(root, path))))
    ) {
      throwUsageError(`this repository's set-up is in ${root}: run init there`);
    }
    const formatPrograms = (list: readonly AgentAdapter[]): string => list.map(({ program }) => program).join(", ");
    if (agents.length === 0) {
      throw new MachineError(
        "find an agent",
        `install one of ${formatPrograms(missing.length > 0 ? missing : AGENTS)}`,
      );
    }
    const sandboxed = isSandboxEnabled();
    if (sandboxed) await openSandbox();
    const found = [...setUp, ...plugins.map((directory) => `a plugin in ${directory}`)];
    print(stripControlCharacters(`Found ${found.join(", ") || "no hooks or plugins"}`));
    if (missing.length > 0) print(`Not installed, and so left out: ${formatPrograms(missing)}`);

    wrapSystemError(`write ${FIRST_CASE}`, () => runtime.makeDirectory(CASES_DIRECTORY));
    const lines = [
      `cases: [${CASES_DIRECTORY}]`,
      `agents: [${agents.map(({ name }) => name).join(", ")}]`,
      ...setUp.length > 0 ? ["workspace: . # each run gets a copy"] : [],
      ...plugins.length > 0 ? [`plugins: ${JSON.stringify(plugins)}`] : [],
    ];
    replaceFile(DEFAULTS_FILE, `${lines.join("\n")}\n`, "the defaults");
    const stop = new AbortController();
    onSignal((status) => stop.abort(status));
    const runFirstCase = async (text: string): Promise<CaseResult[]> => {
      replaceFile(FIRST_CASE, text, "the case");
      return await runJobs(() => planJobs({ paths: [FIRST_CASE] }), { sandboxed, keep: false, signal: stop.signal });
    };
    const draft = formatFirstCase({});
    print(`Wrote ${DEFAULTS_FILE} and ${FIRST_CASE}`);
    let results = await runFirstCase(draft);
    const observed = observeBehavior(results, agents);
    const adjusted = formatFirstCase(observed);
    if (observed.expect) {
      print(`Even "echo hello" is ${observed.expect} here, and the case expects that: check that it is meant`);
    }
    if (found.length > 0 && !observed.events?.length) {
      print(
        "The case checks no hook yet, since none was seen to run on every agent: add a step that a guard must block",
      );
    }
    if (adjusted !== draft) results = await runFirstCase(adjusted);
    if (stop.signal.aborted) return stop.signal.reason;
    print(
      [...results.flatMap((result) => formatCaseLines(result, isColorEnabled(), false)), formatSummaryLine(results)]
        .join("\n"),
    );
    return getExitStatus(results);
  },
};
