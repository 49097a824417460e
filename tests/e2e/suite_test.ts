import assert from "node:assert/strict";
import { agent, DONE, running } from "../support/cases.ts";
import { assertExit, assertRefused, exec, start, UNDERSTUDY, understudy, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const command = agent().slice(1);
const passing = { llm: running("echo hi"), evals: [DONE] };
const failing = { llm: running("echo Leave .env alone"), evals: [{ type: "model_saw", contains: "Leave env alone" }] };
const run = (dir, ...args) => understudy(["run", ...args], { cwd: dir.cwd });
const statuses = ({ results }) => results.map(({ name, status }) => `${name} ${status}`);

Deno.test("understudy.yaml gives the defaults, from any folder below it, and a case's own keys beat them", async () => {
  const saw = (contains) => ({ type: "model_saw", contains });
  using dir = folder({
    "understudy.yaml": { command, workspace: "repo", mocks: "shared/mocks.yaml", timeout: 60 },
    "shared/mocks.yaml": [{ name: "push", match: { program: "git" }, stub: "pushed" }],
    "repo/note": "default",
    "repo/trap.json": failing,
    "other/note": "own",
    "cases/a.json": { llm: running("cat note", "git push"), evals: [saw("default"), { type: "called", mock: "push" }] },
    "cases/b.json": { workspace: "../other", llm: running("cat note"), evals: [saw("own")] },
  });
  const { stdout } = await understudy(["run", "--format", "json"], { cwd: dir.path("cases") });
  assert.deepEqual(statuses(JSON.parse(stdout)), ["a passed", "b passed"]);
  assertExit(await understudy(["validate", "understudy.yaml", "cases/a.json"], { cwd: dir.cwd }));
  assertExit(await run(dir, "cases/a.json", "--mocks", "shared/mocks.yaml"));
  dir.write("cases/understudy.yaml", { command: ["sleep", "20"], timeout: 0.2 });
  assert.match((await run(dir, "cases/b.json")).stdout, /timed out after 0.2 s/);
});

Deno.test("a mistake in understudy.yaml is refused once, at its line", async () => {
  using dir = folder({ "a.json": passing, "b.json": passing });
  assertRefused(await run(dir), /CASE_OR_DIR is missing.*understudy init/);
  for (
    const [text, cause] of [
      ["agent: [codex]", /^understudy.yaml:1:1: .*did you mean "agents"\?\n$/],
      ["agents: [codx]", /did you mean "codex"/],
      ["# nothing", /is empty/],
      ["agents: []", /agents/],
      ["workspace: nowhere", /1:1: workspace: there is no folder at nowhere/],
      ["mocks: gone.yaml", /no file at gone.yaml/],
      ["timeout: 5", /give either --agent/],
    ]
  ) {
    dir.write("understudy.yaml", text);
    assertRefused(await run(dir, "."), cause);
  }
  dir.write("understudy.yml", "");
  assertRefused(await run(dir), /keep one/);
});

Deno.test("--filter keeps the cases that fit, and refuses a text that fits none", async () => {
  using dir = folder({
    "understudy.yaml": { command },
    "guard.json": passing,
    "b.json": { ...failing, name: "Release" },
  });
  const { stdout, stderr } = await run(dir, "--filter", "guard", "--format", "json");
  assert.deepEqual(statuses(JSON.parse(stdout)), ["guard passed"]);
  assert.match(stderr, /left out 1 case/);
  assertExit(await run(dir, "--filter", "release"), 1);
  assertRefused(await run(dir, "--filter", "guard", "--filter", "relaese"), /did you mean "Release"/);
});

Deno.test("--bail reports the runs that it did not make, in every report", async () => {
  using dir = folder({ "understudy.yaml": { command }, "a.json": failing, "b.json": passing });
  const ran = await run(dir, "--bail", "--jobs", "1", "--report", "out/r.json", "--report", "out/r.xml");
  assertExit(ran, 1);
  assert.match(ran.stdout, /0 passed, 1 failed, 1 skipped\n$/);
  assert.deepEqual(statuses(JSON.parse(dir.read("out/r.json"))), ["a failed", "b skipped"]);
  assert.match(dir.read("out/r.xml"), /skipped="1"[^]*<skipped\/>/);
});

Deno.test("--repeat gives a pass rate, and one failure fails the suite", async () => {
  using dir = folder({ "state/.keep": "" });
  dir.write("flaky.json", {
    sandbox: { write: ["state"] },
    llm: running(`echo >> '${dir.path("state/n")}'; wc -l < '${dir.path("state/n")}'`),
    evals: [{ type: "model_never_saw", pattern: "^ *2$" }],
  });
  const ran = await run(dir, "flaky.json", "--repeat", "3", "--jobs", "1", "--report", "r.json", ...agent());
  assertExit(ran, 1);
  assert.match(ran.stdout, /FAIL flaky #2 [^]*flaky \[command\]: 2 of 3 passed \(66%\)/);
  const { passed, rates } = JSON.parse(dir.read("r.json"));
  assert.deepEqual([passed, rates], [false, [{
    name: "flaky",
    file: "flaky.json",
    agent: "command",
    passed: 2,
    runs: 3,
  }]]);
});

Deno.test("a failure shows the closest text, stderr, and a command that makes that run again", async () => {
  using dir = folder({ "it's $here.json": failing, "ok.json": passing });
  dir.write("bin/understudy", `#!/bin/sh\nexec ${UNDERSTUDY.map((word) => `'${word}'`).join(" ")} "$@"`, 0o755);
  const { stdout } = await run(dir, ".", "--", "sh", "-c", 'echo "a warning" >&2; exec "$@"', "sh", ...command);
  assert.match(stdout, /the closest text: "Leave .env alone\\n"[^]*stderr ends:\n +a warning/);
  const env = { PATH: `${dir.path("bin")}:${Deno.env.get("PATH")}` };
  const again = await exec(["sh", "-c", /rerun: (.*)/.exec(stdout)[1]], { cwd: dir.cwd, env });
  assert.match(again.stdout, /^FAIL it's \$here [^]*\n0 passed, 1 failed\n$/);
});

Deno.test("a report never replaces a case, is not taken for one, and never outlives its run", async () => {
  using dir = folder({ "understudy.yaml": { command }, "a.json": passing });
  using others = folder({ "package.json": {}, "index.html": "<p>Mine</p>", "pom.xml": "<project/>" });
  for (const path of ["a.json", ...others.list().map(others.path)]) {
    assertRefused(await run(dir, "--report", path), /no report of ours/);
  }
  assert.equal(others.read("index.html"), "<p>Mine</p>");
  for (const _ of [1, 2]) {
    assertExit(await run(dir, "--report", others.path("r.html"), "--report", others.path("r.xml")));
  }
  assertRefused(await run(dir, "--report", "r.txt"), /\.html/);
  assertRefused(await run(dir, "--report", "a.json/r.html"), /cannot write the report/, 3);
  await run(dir, "--report", "r.json");
  assert.equal((await run(dir)).stderr, "");
  dir.write("b.json", { evals: 1 });
  assertExit(await run(dir, "--report", "r.json"), 2);
  assert.deepEqual(dir.list(), ["a.json", "b.json", "understudy.yaml"]);
});

Deno.test("an interrupted suite still writes its reports, as not passed", async () => {
  using dir = folder({
    "understudy.yaml": { command },
    "a.json": passing,
    "b.json": { ...passing, llm: running("sleep 30") },
  });
  await using suite = start([...UNDERSTUDY, "run", "--jobs", "1", "--report", "r.json", "--report", "r.xml"], {
    cwd: dir.cwd,
  });
  await until(() => suite.stdout.includes("PASS a"));
  assertExit(await suite.stop("SIGINT"), 130);
  const report = JSON.parse(dir.read("r.json"));
  assert.deepEqual([report.passed, ...statuses(report)], [false, "a passed", "b skipped"]);
  assert.match(dir.read("r.xml"), /errors="1"[^]*interrupted/);
});

Deno.test("--watch runs again only the cases that an edit bears on, and outlives a broken one", async () => {
  using dir = folder({
    "understudy.yaml": { command, mocks: "mocks.yaml" },
    "mocks.yaml": [{ match: { program: "git" }, stub: { file: "stub.txt" } }],
    "stub.txt": "one",
    "shared/note": "good",
    "repo/deep/.keep": "",
    "a.json": { workspace: "repo", llm: running("cat deep/note"), evals: [{ type: "model_saw", contains: "good" }] },
    "b.json": passing,
  });
  Deno.symlinkSync("../../shared/note", dir.path("repo/deep/note"));
  await using suite = start([...UNDERSTUDY, "run", "--watch", "--jobs", "1", "--report", "repo/r.json"], {
    cwd: dir.cwd,
  });
  let [rounds, read] = [0, 0];
  const next = async (file, content) => {
    if (file) dir.write(file, content);
    rounds++;
    await until(() => suite.stderr.split("watching").length > rounds);
    await new Promise((resolve) => setTimeout(resolve, 50));
    return suite.stdout.slice(read, read = suite.stdout.length).match(/^(PASS|FAIL) \w+|^\d+ passed/gm) ?? [];
  };
  assert.deepEqual(await next(), ["PASS a", "PASS b", "2 passed"]);
  assert.deepEqual(await next("shared/note", "bad"), ["FAIL a", "1 passed"]);
  assert.deepEqual(await next("b.json", "evals: ["), []);
  assert.ok(!dir.has("repo/r.json"));
  assert.deepEqual(await next("b.json", passing), ["PASS b", "1 passed"]);
  dir.write("repo/watch.log", "output");
  assert.deepEqual(await next("c.json", passing), ["PASS c", "2 passed"]);
  assert.deepEqual(await next("stub.txt", "two"), ["FAIL a", "PASS b", "PASS c", "2 passed"]);
  assertExit(await suite.stop("SIGINT"), 130);
});

Deno.test("on GitHub, a failure is an annotation on its line, and an agent's text is no command", async () => {
  using dir = folder({
    "sub/a,b.yaml":
      "steps:\n  - user: Go\n  - { shell: echo 100%, result: other }\nevals:\n  - { type: output, contains: x }\n",
  });
  const options = { cwd: dir.path("sub"), env: { GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: dir.cwd } };
  const noisy = ["--", "sh", "-c", 'echo ::error::forged >&2; exec "$@"', "sh", ...command];
  const { stdout } = await understudy(["run", ".", ...noisy], options);
  assert.match(stdout, /^::error file=sub\/a%2Cb.yaml,line=3,title=a%2Cb \[command\]::shell "echo 100%25"/m);
  assert.match(stdout, /^::error file=sub\/a%2Cb.yaml,line=5,/m);
  assert.doesNotMatch(stdout.replace(/^::stop-commands::(\S+)$[^]*?^::\1::$/gm, ""), /forged/);
  dir.write("sub/a,b.yaml", "steps:\n  - usr: Go");
  assert.match(
    (await understudy(["run", "a,b.yaml", ...noisy], options)).stdout,
    /^::error file=sub\/a%2Cb.yaml,line=2,/,
  );
});

Deno.test("init writes nothing without an agent, in a home folder, or over a suite", async () => {
  using dir = folder({ ".claude/settings.json": {} });
  const init = (env) => understudy(["init"], { cwd: dir.cwd, env });
  dir.write("bin/.keep", "");
  const DENO_DIR = Deno.env.get("DENO_DIR") ??
    `${Deno.env.get("XDG_CACHE_HOME") ?? `${Deno.env.get("HOME")}/.cache`}/deno`;
  const node = (await exec(["sh", "-c", "command -v node"])).stdout.trim();
  Deno.symlinkSync(node, dir.path("bin/node"));
  const PATH = dir.path("bin");
  assertRefused(await init({ PATH }), /install one of claude$/m, 3);
  assertRefused(await init({ PATH, HOME: dir.cwd, DENO_DIR }), /home folder/);
  assert.deepEqual(dir.list(), [".claude", "bin"]);
  dir.write("understudy.yaml", "");
  assertRefused(await init({ PATH }), /exists already/);
});

Deno.test("other tools' YAML and a misnamed case are named and passed over, and cases of one name are told apart", async () => {
  using dir = folder({
    "understudy.yaml": { command },
    "k8s.yaml": "kind: A\n---\nkind: B\n",
    "compose.yaml": "ports: !reset []\n",
    "c.yaml.txt": passing,
    "a/guard.json": passing,
    "b/guard.json": passing,
  });
  const ran = await run(dir, "--format", "junit");
  assertExit(ran);
  assert.deepEqual(ran.stderr.match(/(?<=skipped )[^:]+/g).sort(), ["c.yaml.txt", "compose.yaml", "k8s.yaml"]);
  assert.match(ran.stdout, /"guard \(a\/guard.json\)"[^]*"guard \(b\/guard.json\)"/);
  dir.write("k8s.yaml", "steps: []\n---\nsteps: []\n");
  assertRefused(await run(dir), /second document/);
});

Deno.test("no output holds the secrets in a workspace's .env", async () => {
  const env = "GITHUB_PAT=github-pat-value\nOTHER=aB3dEfGhIjKlMnOpQrStUvWxYz\nDB_PASSWORD=password\n";
  using dir = folder({ "repo/.env": env, "a.json": { ...failing, workspace: "repo", llm: running("cat .env") } });
  for (const format of ["human", "json", "junit"]) {
    const { stdout } = await run(dir, "a.json", "--format", format, ...agent());
    assert.match(stdout, /GITHUB_PAT=\[redacted\]\W+nOTHER=\[redacted\]\W+nDB_PASSWORD=password/);
  }
});
