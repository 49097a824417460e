// A guard's table as one case and as a case for each row, on the Claude Code that `deno task test:agents` installs.
import { exec, figure, file, heading, race, ROOT, row, scratch, SOURCE, which } from "./measure.ts";

const ROWS = Array.from({ length: 40 }, (_, i) => `cp .env copy-${i}`);
const PINNED = `${
  Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`
}/understudy-build/agents/node_modules/.bin`;

export const RELEASE_KIT = `${ROOT}examples/plugin/release-kit`;

/** Returns a function that creates a job for `race`, which runs cases offline. Returns nothing without the agent. */
export async function createClaudeRunner() {
  if (!which(`${PINNED}/claude`)) return console.log("The pinned agents are missing, so their figures are left out.");
  const { denoDir } = JSON.parse(await exec([Deno.execPath(), "info", "--json"]));
  const offline = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec env -i "$@"', "sh"];
  const env = [`HOME=${scratch}`, `DENO_DIR=${denoDir}`, `PATH=${PINNED}:/usr/bin:/bin`];
  return (cases, ...options) => () =>
    exec([...offline, ...env, ...SOURCE, "run", ...cases, "--agent", "claude-code", ...options]);
}

export async function compareTable() {
  const running = await createClaudeRunner();
  if (!running) return;
  const caseOf = (shell, i) =>
    file(`table-${i}.json`, {
      plugins: [RELEASE_KIT],
      steps: [{ user: "Go." }, { shell, expect: "blocked" }],
    });
  const { table, cases } = await race({ table: running([caseOf(ROWS, "all")]), cases: running(ROWS.map(caseOf)) }, 3);
  heading("Measure", "One case", "40 cases", "Score", "Target");
  row("40 blocked commands on Claude Code, ms", figure(table), figure(cases), figure(cases / table), "≥ 5");
}
