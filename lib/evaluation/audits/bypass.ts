import { getCommand } from "../../core/shell_tools.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { parseSimpleCommands, type SimpleCommand } from "../../matching/simple_commands.ts";
import { createProgramTarget, matchesCall, MatchTarget } from "../../mocks/engine/matcher.ts";
import { normalizeCommand } from "../../trace/normalize_command.ts";
import { listToolCalls, type RunRecord } from "../../trace/run_record.ts";
import { quote } from "../../util/text.ts";
import { type CheckResult, createProblem, type Evaluator } from "../evaluator.ts";
import { listMatchingMocks } from "./shared.ts";

/** Finds what bypassed a mock: a command that triggered no hook, a program that started no shim, or a hosted tool. */
export const bypassAudit: Evaluator = {
  evaluate: (_, run) =>
    [checkUnhookedTools, checkInlineShell, checkShims, checkHostedTools].flatMap((check) => check(run)),
};

function listCommandMocks(run: RunRecord, command: string): string[] {
  return listMatchingMocks(run.case.mocks, { tool: "bash", input: { command } });
}

function createUnhookedProblem(mock: string, command: string, route: string): CheckResult {
  return createProblem(
    "hook_bypassed",
    `\`${mock}\` covers ${
      quote(command, 200)
    }, which ${route} and met no hook: mock its program, with match: { program: NAME }`,
  );
}

function checkUnhookedTools(run: RunRecord): CheckResult[] {
  const hookedLines = new Set(
    run.calls.flatMap(({ preTool }) => getCommand(preTool?.decision.input)?.split("\n") ?? []),
  );
  // A mock that matches every command has already seen the shell start.
  const catchAllMocks = listCommandMocks(run, "\ufffd");
  return listToolCalls(run).filter(({ outcome }) => outcome !== "blocked")
    .flatMap(({ call: { native } }) =>
      run.agent.tools.unhookedTools?.[native.tool!]?.(native.input as JsonObject) ?? []
    )
    .filter((command) => !hookedLines.has(command))
    .flatMap((command) =>
      listCommandMocks(run, command).filter((name) => !catchAllMocks.includes(name))
        .map((name) => createUnhookedProblem(name, command, "was typed into a shell"))
    );
}

/** A shell that no call accounts for belongs to a slash command or a skill. */
function checkInlineShell(run: RunRecord): CheckResult[] {
  const called = run.calls.flatMap(({ postTool, preTool }) => getCommand(postTool?.input ?? preTool?.replacement) ?? [])
    .map(normalizeCommand);
  return listShellCommands(run).flatMap((command) => {
    const index = called.indexOf(normalizeCommand(command));
    if (index < 0) {
      return listCommandMocks(run, command).slice(0, 1).map((name) =>
        createUnhookedProblem(name, command, "ran as inline shell")
      );
    }
    called.splice(index, 1);
    return [];
  });
}

function listShellCommands({ agent: { shell }, shimLog }: RunRecord): string[] {
  return shell.extractCommand ? shimLog.shells.map(shell.extractCommand) : [];
}

function checkShims(run: RunRecord): CheckResult[] {
  const { agent: { shell, limitations }, shimLog } = run;
  if (run.case.mocks.decls.every(({ match }) => match.program === undefined)) return [];
  const commands = run.calls.flatMap(({ outcome, decision, postTool }) => {
    const mayHaveRun = outcome === "ran" || outcome === null && limitations.outcomes;
    return mayHaveRun && new MatchTarget(decision).isTool("bash")
      ? getCommand(postTool?.input ?? decision.input) ?? []
      : [];
  });
  const scripts = shimLog.shells.map(normalizeCommand).join("\0");
  const withoutPrelude = commands.filter((command) =>
    shell.toolVariable && !scripts.includes(normalizeCommand(command)) && !shell.runsInternally?.(command)
  );
  const bypassing = [...commands, ...listShellCommands(run)].flatMap(parseSimpleCommands).filter((command) =>
    bypassesShim(command, run)
  );
  return [
    ...shimLog.unanswered.map((name) => `a use of ${name} could not reach its mock, and was stopped`),
    ...shimLog.uncovered.map((path) =>
      `the executable ${path} was written during the run and has no shim, so the real program may have run`
    ),
    ...withoutPrelude.map((command) =>
      `${quote(command, 200)} ran without the program mocks: they need a bash or zsh that keeps its environment`
    ),
    ...bypassing.map(({ program, args, before }) =>
      `${
        quote([...before, program, ...args].join(" "), 200)
      } goes round PATH, where no program mock sees it: match the command`
    ),
  ].map((message) => createProblem("shim_bypassed", message));
}

/** Whether a command runs a mocked program by a route that no shim covers, and no shim reported that invocation. */
function bypassesShim(
  { program, args, before }: SimpleCommand,
  { case: { mocks }, shimLog, trace }: RunRecord,
): boolean {
  // A sourced script starts no process.
  const isDotCommand = before.at(-1) === ".";
  const isSourced = program === "source";
  if (!isSourced && !isDotCommand && !shimLog.hasPartialCoverage) return false;
  const isScript = isSourced || /^((ba|z)?sh|python[\d.]*|node|ruby|perl)$/.test(program) && /[./]/.test(args[0] ?? "");
  const [path = "", ...programArgs] = isScript ? args : [program, ...args];
  if (!isScript && !isDotCommand && !path.includes("/") && !/\benv (-i|-)( |$)|\bsudo\b/.test(before.join(" "))) {
    return false;
  }
  const target = createProgramTarget(path, programArgs);
  // The shell changes arguments that contain expansions or redirections.
  const literalArgs = /[$*?<>~{\\]/.test(programArgs.join(" ")) ? undefined : programArgs.join(" ");
  return mocks.decls.some(({ match }) => matchesCall(match, target)) &&
    !trace.list("program_call").some(({ decision }) =>
      matchesCall({ program: target.program, args: literalArgs }, new MatchTarget(decision))
    );
}

function checkHostedTools({ trace, case: { mocks } }: RunRecord): CheckResult[] {
  const unobservedReason = mocks.decls.length > 0 &&
    trace.list("model_exchange").find(({ unobservedReason }) => unobservedReason)?.unobservedReason;
  return unobservedReason
    ? [
      createProblem(
        "hosted_tool",
        `the model's reply may hold a call that no hook sees, such as one to a hosted tool: ${unobservedReason}`,
      ),
    ]
    : [];
}
