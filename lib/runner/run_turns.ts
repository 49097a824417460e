import type { Launch } from "../agents/agent.ts";
import type { User } from "../agents/session/user.ts";
import type { ProcessExit, ProcessSpec } from "../sandbox/run_process.ts";

/** Runs the set-up commands and then the user's turns, until one fails. `runProgram` starts the agent's program once. */
export async function runTurns(
  { setupCommands = [], args, session, resumeArgs = [], promptPrefix = "" }: Launch,
  user: User,
  runProgram: (args: string[], stdin: ProcessSpec["stdin"]) => Promise<ProcessExit>,
): Promise<ProcessExit> {
  for (const setupArgs of setupCommands) {
    // `qwen extensions link` has no flag for its confirmation.
    const exit = await runProgram(setupArgs, "y\n");
    if (exit.exitCode !== 0) {
      return { ...exit, stopped: exit.stopped ?? `failed at ${setupArgs.slice(0, 2).join(" ")}` };
    }
  }
  if (session) {
    const exit = await runProgram(args, (channel) => session(channel, user));
    // An agent that serves a client exits 0 even if its session failed.
    return exit.failure && exit.exitCode === 0 ? { ...exit, exitCode: 1 } : exit;
  }
  let combined: ProcessExit | undefined;
  for (const turn of user.turns) {
    const exit = await runProgram(combined ? [...args, ...resumeArgs] : args, promptPrefix + turn);
    combined = {
      ...exit,
      stdout: (combined?.stdout ?? "") + exit.stdout,
      stderr: (combined?.stderr ?? "") + exit.stderr,
    };
    if (exit.exitCode !== 0) break;
  }
  return combined!;
}
