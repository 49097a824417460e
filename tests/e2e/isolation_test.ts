import assert from "node:assert/strict";
import { agent, DONE, running } from "../support/cases.ts";
import { assertExit, exec, processesWith, SANDBOXED, start, UNDERSTUDY, understudy, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const listRunDirectories = (dir) => dir.list("tmp").filter((name) => name.startsWith("understudy-"));

Deno.test("the agent gets a copy of the workspace, a fresh HOME, and none of the user's keys or proxies", async () => {
  using dir = folder({
    "repo/a.txt": "original",
    "outside.txt": "original",
    "tmp/.keep": "",
    "case.json": {
      workspace: "repo",
      env: ["PASSED_ON"],
      llm: running("echo changed | tee a.txt inner outer; env > env.txt"),
      evals: [{ type: "file", path: "inner", equals: "changed" }],
    },
  });
  Deno.symlinkSync(dir.path("repo/a.txt"), dir.path("repo/inner"));
  Deno.symlinkSync("../outside.txt", dir.path("repo/outer"));
  const env = {
    TMPDIR: dir.path("tmp"),
    OPENAI_API_KEY: "PRIVATE",
    AWS_SECRET_ACCESS_KEY: "PRIVATE",
    HTTPS_PROXY: "http://127.0.0.1:1/PRIVATE",
    PASSED_ON: "yes",
  };
  const run = (...options) =>
    understudy(["run", "case.json", "--format", "json", ...options, ...agent()], { cwd: dir.cwd, env });

  assertExit(await run());
  assert.deepEqual([dir.read("repo/a.txt"), dir.read("outside.txt"), dir.list("repo"), listRunDirectories(dir)], [
    "original",
    "original",
    ["a.txt", "inner", "outer"],
    [],
  ]);

  const { kept } = JSON.parse((await run("--keep")).stdout).results[0];
  const seen = Deno.readTextFileSync(`${kept}/workspace/env.txt`);
  assert.doesNotMatch(seen, /PRIVATE/);
  for (const line of [`HOME=${kept}/home`, "PASSED_ON=yes", "OPENAI_API_KEY=understudy-dummy-key"]) {
    assert.ok(seen.split("\n").includes(line), line);
  }
});

Deno.test("a kill of the whole process group leaves no file", { ignore: Deno.build.os !== "linux" }, async () => {
  using dir = folder({ "case.json": { llm: running(), evals: [DONE] }, "tmp/.keep": "" });
  const sleep = ["sleep", `60.${crypto.getRandomValues(new Uint32Array(1))}`];
  await using run = start([...UNDERSTUDY, "run", "case.json", "--", ...sleep], {
    cwd: dir.cwd,
    env: { TMPDIR: dir.path("tmp") },
    detached: true,
  });
  await until(async () => /^\S*sleep /m.test((await exec(["pgrep", "-af", sleep[1]])).stdout.replace(/^\d+ /gm, "")));
  assert.equal(listRunDirectories(dir).length, 1);
  Deno.kill(-run.pid, "SIGKILL");
  await until(() => listRunDirectories(dir).length === 0);
});

const TERMINATIONS = [
  ["a timeout", ["--timeout", "4"], null, 3],
  ["Ctrl-C", [], "SIGINT", 130],
  ["SIGTERM", [], "SIGTERM", 143],
  ["SIGQUIT", [], "SIGQUIT", 131],
  ["SIGKILL", [], "SIGKILL", 137],
];

for (const [termination, options, signal, status] of TERMINATIONS) {
  for (const isSandboxed of SANDBOXED && Deno.build.os === "linux" ? [true, false] : [false]) {
    Deno.test(`${termination} leaves no process and no file, ${isSandboxed ? "with" : "without"} the sandbox`, async () => {
      using dir = folder({ "case.json": { llm: running(), evals: [DONE] }, "tmp/.keep": "" });
      const sleep = `sleep 60.${crypto.getRandomValues(new Uint32Array(1))}`;
      const newSession = "perl -MPOSIX -e 'setsid; exec @ARGV'";
      // A child, one in a session of its own that has lost its parent, and one with an emptied environment.
      const script = `trap '' TERM INT; ${sleep} & (${newSession} ${sleep} &); ${
        isSandboxed ? `(env -i ${newSession} ${sleep} &)` : `env -i ${sleep} & true`
      }; wait`;
      await using run = start(
        [
          ...UNDERSTUDY,
          "run",
          "case.json",
          ...options,
          ...isSandboxed ? [] : ["--no-sandbox"],
          "--",
          "sh",
          "-c",
          script,
        ],
        { cwd: dir.cwd, env: { TMPDIR: dir.path("tmp") } },
      );
      await until(async () => (await processesWith(sleep)).length === 3);
      const result = await (signal ? run.stop(signal) : run.ended);
      assertExit(result, status);
      const left = async () => [...await processesWith(sleep), ...listRunDirectories(dir)];
      if (signal === "SIGKILL") await until(async () => (await left()).length === 0);
      else assert.match(result.stdout + result.stderr, signal ? /interrupted/ : /timed out after 4 s/);
      assert.deepEqual(await left(), []);
    });
  }
}
