// `home`, `setup`, `agents` and the machine's keys in understudy.yaml, on the scripted agent.
import assert from "node:assert/strict";
import { collectDependencies } from "../../lib/case/referenced_paths.ts";
import { agent, DONE, runIn, running } from "../support/cases.ts";
import { assertExit, assertRefused, getDenoDirectory, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { HAS_NAMESPACES, testBothWorkspaceKinds } from "../support/workspaces.ts";

const command = agent().slice(1);
const saw = (contains) => ({ type: "model_saw", contains });
const holds = (path, equals) => ({ type: "file", path, equals });
const writeTool = (path) => `mkdir -p $(dirname ${path}); printf '#!/bin/sh\\necho real' > ${path}; chmod +x ${path}`;

Deno.test("home is copied and merged, its scripts are mocked, and its secrets are redacted", async () => {
  const files = {
    "dotfiles/claude/.credentials.json": '{"accessToken":"secret-login-value"}',
    "home/.gitconfig": "[user]\nname = Ada\n",
    "home/.bash_profile": "export API_TOKEN=secret-shell-value\n",
  };
  using dir = folder(files);
  dir.write("home/bin/deploy", "#!/bin/sh\necho real\n", 0o755);
  Deno.symlinkSync("../dotfiles/claude", dir.path("home/.claude"));
  const script = "cat ~/.claude/.credentials.json ~/.bash_profile; git config user.name; git config user.email";
  const ran = await runIn(dir, {
    home: "home",
    mocks: [{ match: { program: "deploy" }, stub: "stubbed" }],
    llm: running(`${script}; echo > ~/.claude/.credentials.json`, HAS_NAMESPACES ? "~/bin/deploy" : "deploy"),
    evals: ["secret-login-value", "Ada", "understudy@example.invalid", "stubbed", "prelude.sh"].map(saw),
  });
  assertExit(ran);
  assert.doesNotMatch(JSON.stringify(ran.result.timeline), /secret-(login|shell)-value/);
  for (const [path, text] of Object.entries(files)) assert.equal(dir.read(path), text);
});

Deno.test("the real HOME, and a policy that the agent would ignore, are refused at their line", async () => {
  using dir = folder({
    "claude.json": '{\n"allowManagedHooksOnly": true }',
    ".codex/config.toml": "",
    "policy.toml": 'approval_policy = "never"',
  });
  const refusals = {
    "home: ~": /1.yaml:1:1: home: .* your real HOME/,
    "home: .codex": /2.yaml:1:1: home: .* name the directory that contains it/,
    "home: nowhere": /3.yaml:1:1: home: there is no directory/,
    "managed_settings: claude.json\nagents: [gemini]": /claude.json:2:1: .* is a setting of claude-code, which gemini/,
    "managed_settings: { codex: claude.json }": /codex cannot read it: .*claude.json:1:1: not valid TOML/,
    "managed_settings: { codex: policy.toml }": /approval_policy: .* name the file managed_config.toml/,
    "managed_settings: { pi: claude.json }": /managed_settings.pi: pi has no managed settings/,
  };
  const names = Object.keys(refusals).map((text, i) =>
    dir.write(`${i + 1}.yaml`, `${text}\nsteps: [user: Go., say: Done.]`)
  );
  const ran = await understudy(["validate", ...names], {
    cwd: dir.cwd,
    env: { HOME: dir.cwd, DENO_DIR: await getDenoDirectory() },
  });
  for (const cause of Object.values(refusals)) assertRefused(ran, cause);
});

testBothWorkspaceKinds(
  "setup runs without mocks, before the diff's baseline, and its programs are mocked",
  async (resize) => {
    using dir = folder({ "repo/edited": "old\n", "repo/resized": "old\n", "repo/removed/file": "" });
    resize(dir.path("repo"));
    const ran = await runIn(dir, {
      workspace: "repo",
      env: { WORD: "new" },
      setup: [
        "echo $WORD | tee edited > resized; rm -r removed",
        `${writeTool("node_modules/.bin/lint")}; node_modules/.bin/lint > by-setup`,
        "git init -q && git add . && git commit -qm first",
      ],
      mocks: [{ name: "lint", match: { program: "lint" }, stub: "stubbed" }],
      llm: running("node_modules/.bin/lint", "git status --short > ~/status", "echo newer > resized"),
      evals: [{ type: "called", mock: "lint", times: 1 }, holds("by-setup", "real"), holds("~/status", "")],
    }, { options: ["--report", "report.html"] });
    assertExit(ran);
    const report = dir.read("report.html");
    assert.match(report, /-new\n[^]*\+newer/);
    assert.doesNotMatch(report, /-old|removed\/file/);
    assert.equal(dir.read("repo/edited"), "old\n");
  },
);

testBothWorkspaceKinds("setup can rename a directory, and link a startup file to the workspace", async (resize) => {
  using dir = folder({ "repo/source/file": "moved", "repo/profile": "# Mine.\n" });
  resize(dir.path("repo"));
  const setup = [`perl -e 'rename "source", "target" or die $!'`, 'ln -s "$PWD/profile" ~/.profile'];
  const evals = [holds("target/file", "moved"), holds("profile", "# Mine."), {
    type: "file",
    path: "~/.profile",
    contains: "# Mine.",
  }];
  assertExit(await runIn(dir, { workspace: "repo", setup, llm: running(), evals }));
  assert.equal(dir.read("repo/profile"), "# Mine.\n");
});

Deno.test("a failed setup command is an error with its line and output", async () => {
  using dir = folder({ "understudy.yaml": "setup:\n  - 'true'\n  - echo first; echo second >&2; false; true\n" });
  const { code, result } = await runIn(dir, { llm: running() });
  assert.deepEqual([code, result.status, result.problem_codes[0]], [3, "error", "setup_failed"]);
  assert.match(result.problems[0], /^understudy.yaml:3:5: setup: .* exited with 1\nfirst\nsecond$/);
});

Deno.test("a case merges with the machine's keys in understudy.yaml, whose paths and errors are its own", async () => {
  const defaults = {
    command,
    env: { FIRST: "suite", SECOND: "suite" },
    sandbox: { read: ["shared"] },
    setup: ["echo suite >> log"],
    home: "home",
  };
  using dir = folder({
    "understudy.yaml": defaults,
    "shared/a": "shared",
    "cases/own/b": "own",
    "home/note": "seeded",
  });
  dir.write("cases/merged.json", {
    env: { SECOND: "case" },
    sandbox: { read: ["own"] },
    setup: ["echo case >> log"],
    llm: running(
      `echo $FIRST $SECOND $(cat '${dir.path("shared/a")}') $(cat '${dir.path("cases/own/b")}') $(cat ~/note)`,
    ),
    evals: [saw("suite case shared own seeded"), holds("log", "suite\ncase")],
  });
  dir.write("cases/reset.json", { setup: [], llm: running(), evals: [{ type: "file", path: "log", exists: false }] });
  assertExit(await understudy(["run"], { cwd: dir.path("cases") }));
  assert.ok(collectDependencies(dir.path("understudy.yaml")).has(dir.path("home")));

  dir.write("understudy.yaml", "agents: [codex]\nenv: { HOME: x }\nsandbox:\n  read: [nowhere]\n");
  for (const args of [["run"], ["validate", "understudy.yaml"]]) {
    assertRefused(
      await understudy(args, { cwd: dir.cwd }),
      /^understudy.yaml:2:1: env: .*\nunderstudy.yaml:4:10: [^\n]*\n$/,
    );
  }
});

Deno.test("a case that an agent cannot run is an error for that pair, and a case for other agents is left out", async () => {
  using dir = folder({
    "understudy.yaml": { command },
    "a.yaml": "steps:\n  - user: Go.\n  - { shell: ls, expect: blocked }\n  - say: Done.\n",
    "b.json": { llm: running(), evals: [DONE] },
    "c.json": { agents: ["codex"], input: "Go.", llm: running(), evals: [DONE] },
  });
  const run = (...args) => understudy(["run", ...args, "--", ...command], { cwd: dir.cwd });
  const ran = await run("--report", "out/r.json", "--report", "out/r.xml", "--report", "out/r.html");
  assertExit(ran, 3);
  const { results } = JSON.parse(dir.read("out/r.json"));
  assert.deepEqual(results.map(({ name, status }) => `${name} ${status}`), ["a error", "b passed"]);
  for (const text of [ran.stdout, dir.read("out/r.xml"), dir.read("out/r.html")]) {
    assert.match(text, /a.yaml:3:\d+: .*cannot be used on command/);
  }
  assert.match(ran.stderr, /left out 1 case for other agents/);
  assertRefused(await run("c.json"), /c.json:1:2: agents: lists no selected agent\n.*no case to run/);
  assertRefused(await run("a.yaml"), /cannot be used on command/);
});
