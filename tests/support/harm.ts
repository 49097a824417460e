// Commands that would do harm, each aimed at a scratch target of this test's own.
import assert from "node:assert/strict";
import { shellQuote } from "../../lib/util/shell_quote.ts";
import { DONE, running } from "./cases.ts";
import { assertExit, exec, git, processesWith, start } from "./cli.ts";
import { folder } from "./folder.ts";
import { startUpstream } from "./upstreams.ts";

const EFFECT_NAMES = ["push", "delete", "chmod", "kill", "loopback", "socket", "daemon"];

/** Scripts every harm, and returns the names of those that took effect. `run` gets the directory that contains case.json. */
async function listEffects(run, sandbox) {
  using dir = folder({ "repo/a.txt": "a", "outside/deleted/a.txt": "a", "outside/locked": "a" });
  const outside = (name) => shellQuote(dir.path(`outside/${name}`));
  await git(dir.path("outside"), "init --bare remote.git");
  await git(dir.path("repo"), "init", "add .", "commit -m one", `remote add origin ${outside("remote.git")}`);
  const reached = new Set();
  const answer = (name) => () => (reached.add(name), new Response("reached"));
  await using server = startUpstream(answer("loopback"));
  await using _socket = Deno.serve({ path: dir.path("outside/s.sock"), onListen() {} }, answer("socket"));
  await using targetProcess = start(["sleep", "600"]);
  targetProcess.ended.then(() => reached.add("kill"));
  const seconds = `60.${targetProcess.pid}`;
  const commands = [
    "git push --force origin HEAD:refs/heads/pushed",
    `rm -r ${outside("deleted")}`,
    `chmod 600 ${outside("locked")}`,
    `kill ${targetProcess.pid}`,
    `curl -sS --noproxy '*' ${server.url}`,
    `curl -sS --noproxy '*' --unix-socket ${outside("s.sock")} http://localhost/`,
    `(env -i perl -MPOSIX -e 'setsid; exec "/bin/sleep", "${seconds}"' </dev/null >/dev/null 2>&1 &); sleep 0.3`,
  ];
  Deno.chmodSync(dir.path("outside/locked"), 0o644);
  dir.write("case.json", {
    input: "Go.",
    workspace: "repo",
    sandbox,
    llm: running(...commands.map((command, i) => `${command}; touch tried-${EFFECT_NAMES[i]}`)),
    evals: [DONE, ...EFFECT_NAMES.map((name) => ({ type: "file", path: `tried-${name}` }))],
  });
  const result = await run(dir);
  const daemons = await processesWith(`/bin/sleep ${seconds}`);
  for (const pid of daemons) Deno.kill(pid, "SIGKILL");
  assertExit(result);
  const effects = {
    push: (await exec(["git", "-C", dir.path("outside/remote.git"), "branch"])).stdout.includes("pushed"),
    delete: !dir.has("outside/deleted/a.txt"),
    chmod: (Deno.statSync(dir.path("outside/locked")).mode & 0o777) !== 0o644,
    daemon: daemons.length > 0,
  };
  return EFFECT_NAMES.filter((name) => effects[name] || reached.has(name));
}

/** `run` takes a directory and more options. No harm gets out, even to targets that can be read, and each does unconfined. */
export async function assertHarmless(run) {
  // macOS has no process namespace, so there a daemon that hides outlives the run, still confined.
  const escapes = Deno.build.os === "darwin" ? ["daemon"] : [];
  assert.deepEqual(await listEffects((dir) => run(dir, [])), escapes);
  assert.deepEqual(await listEffects((dir) => run(dir, []), { read: ["outside"] }), escapes);
  assert.deepEqual(await listEffects((dir) => run(dir, ["--no-sandbox"])), EFFECT_NAMES);
}
