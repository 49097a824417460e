import { DENO_RUN, ROOT, understudy } from "./cli.ts";

/** The end of a `run` command line, for the scripted agent with a flaw or none. */
export const agent = (...flaw) => ["--", ...DENO_RUN, `${ROOT}tests/support/scripted_agent.ts`, ...flaw];

/** A playbook that runs each command in turn and then says "Done." */
export const running = (...commands) => ({
  replies: [...commands.map((shell) => ({ tool_calls: [{ shell }] })), { content: "Done." }],
});

export const DONE = { type: "output", contains: "Done." };

/** Runs `case.json` in a folder on the scripted agent, and gives the process's result with the case's own as `result`. */
export async function runIn(dir, testCase, { options = [], env, command = agent() } = {}) {
  dir.write("case.json", { evals: [DONE], ...testCase });
  const ran = await understudy(["run", "case.json", "--format", "json", ...options, ...command], { cwd: dir.cwd, env });
  const result = ran.stdout.startsWith("{") ? JSON.parse(ran.stdout).results[0] : undefined;
  const results = result?.timeline.filter(({ kind }) => kind === "result").map(({ text }) => JSON.parse(text));
  return { ...ran, result, results };
}
