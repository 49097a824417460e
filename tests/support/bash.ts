import { spawnSync } from "node:child_process";

/** Runs `script` with bash in `cwd`, with only PATH and `env`. Returns `[status, stdout, stderr]`. */
export function runBash(script, cwd, env = {}) {
  const options = { cwd, env: { PATH: "/usr/bin:/bin", ...env }, stdio: ["ignore", "pipe", "pipe"] };
  const { status, stdout, stderr } = spawnSync("bash", ["-c", script], options);
  return [status, String(stdout), String(stderr)];
}
