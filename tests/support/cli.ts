// Runs Understudy as users do: as a process, from source or from the build that UNDERSTUDY_BIN names.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

// On GitHub, the cases that fail on purpose must not annotate this repository.
Deno.env.delete("GITHUB_ACTIONS");

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const DENO_RUN = [Deno.execPath(), "run", "-A", "--config", `${ROOT}deno.json`];
const BUILT = Deno.env.get("UNDERSTUDY_BIN");
export const UNDERSTUDY = !BUILT
  ? [...DENO_RUN, `${ROOT}cli.ts`]
  : BUILT.endsWith(".js")
  ? [Deno.execPath(), "run", "-A", "--no-config", BUILT]
  : [BUILT];

/** Starts a program. `stdout` and `stderr` grow as it prints, and leaving the scope kills it. */
export function start([program, ...args], { stdin = "", ...options } = {}) {
  const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped", stderr: "piped", ...options })
    .spawn();
  const fed = new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
  const printed = { stdout: "", stderr: "" };
  const drained = Object.keys(printed).map(async (name) => {
    for await (const text of child[name].pipeThrough(new TextDecoderStream())) printed[name] += text;
  });
  const ended = Promise.all([child.status, fed, ...drained])
    .then(([{ code }]) => ({ code, stdout: printed.stdout, stderr: printed.stderr }));
  const stop = (signal = "SIGKILL") => {
    try {
      child.kill(signal);
    } catch {
      // It has ended already.
    }
    return ended;
  };
  return Object.assign(printed, { pid: child.pid, ended, stop, [Symbol.asyncDispose]: () => stop() });
}

export const exec = (command, options) => start(command, options).ended;
export const understudy = (args, options) => exec([...UNDERSTUDY, ...args], options);

/** Waits until `check` gives something, and returns that. */
export async function until(check, what = check.toString()) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline;) {
    const found = await check();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** Starts `understudy serve` and waits for its URL. */
export async function serve(args, options) {
  const server = start([...UNDERSTUDY, "serve", ...args], options);
  let over = false;
  server.ended.then(() => over = true);
  await until(() => over || server.stdout.includes("GOOGLE_GEMINI_BASE_URL"));
  const url = /^Listening on (\S+)/.exec(server.stdout)?.[1] ?? assert.fail(server.stderr);
  return Object.assign(server, { url });
}

/** Starts the hidden mode in a `folder`, and waits for its addr.txt. */
export async function hidden(dir, script) {
  const server = start([...UNDERSTUDY, "--internal-mock-llm", "addr.txt", script], { cwd: dir.cwd });
  await until(() => dir.has("addr.txt"));
  return Object.assign(server, { url: `http://${dir.read("addr.txt")}` });
}

/** Asserts an exit status, and that stderr says `cause` without a stack trace. */
export function assertRefused({ code, stderr }, cause, status = 2) {
  assert.match(stderr, cause);
  assert.doesNotMatch(stderr, /^\s+at |Uncaught/m);
  assert.equal(code, status, stderr);
}

/** Asserts an exit status, showing all output if it differs. */
export function assertExit({ code, stdout, stderr }, status = 0) {
  assert.equal(code, status, `exited ${code}, not ${status}:\n${stdout}${stderr}`);
}

/** Whether runs are confined here. CI insists on it. */
export const SANDBOXED = Deno.env.get("UNDERSTUDY_SANDBOX") !== "off";

/** Runs git commands in a folder, whatever the user's own settings are. */
export async function git(cwd, ...commands) {
  const who = {
    GIT_AUTHOR_NAME: "t",
    GIT_AUTHOR_EMAIL: "t@t.test",
    GIT_COMMITTER_NAME: "t",
    GIT_COMMITTER_EMAIL: "t@t.test",
  };
  const script = commands.map((command) => `git -c protocol.file.allow=always ${command}`).join(" && ");
  const result = await exec(["sh", "-c", script], { cwd, env: { ...who, GIT_CONFIG_GLOBAL: "/dev/null" } });
  assertExit(result);
  return result.stdout;
}

/** The ids of the live processes whose whole command line is `command`. */
export async function processesWith(command) {
  const { stdout } = await exec(["ps", "axww", "-o", "pid=", "-o", "command="]);
  return Array.from(stdout.matchAll(/^ *(\d+) (.*)$/gm)).filter(([, , line]) => line === command).map(([, pid]) =>
    +pid
  );
}

/** Deno's cache, which a process with another HOME needs as DENO_DIR. */
export async function getDenoDirectory() {
  return JSON.parse((await exec([Deno.execPath(), "info", "--json"])).stdout).denoDir;
}
