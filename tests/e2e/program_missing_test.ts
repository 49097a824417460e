// Mocks on programs and interpreters that are not installed, on aliases, and on files that the installation changes.
import assert from "node:assert/strict";
import { runIn, running } from "../support/cases.ts";
import { assertExit, DENO_RUN, ROOT, SANDBOXED } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const ignore = !SANDBOXED || Deno.build.os !== "linux";
const createStub = (program) => ({ match: { program }, stub: `stub ${program}` });
const listUses = ({ calls }) => calls.filter(({ program }) => program).map((use) => `${use.program} ${use.input.args}`);

function createWorkspace(executables) {
  const dir = folder();
  for (const [path, text] of Object.entries(executables)) dir.write(`repo/${path}`, text, 0o755);
  return dir;
}

Deno.test("a script is mocked whether or not its #! interpreter is installed", { ignore }, async () => {
  const scripts = {
    "by-env": "#!/usr/bin/env absent-ruby\n",
    "by-split": "#!/usr/bin/env -S absent-uv run --script\n",
    "by-path": "#!/bin/absent-zsh -f\n",
    "stale": "#!/home/absent/.venv/bin/python\n",
    "local": "#!/usr/bin/env local-tsx\n",
  };
  using dir = createWorkspace({
    ...scripts,
    "unused": "#!/usr/bin/env absent-ruby\n",
    "spied": "#!/usr/bin/env local-tsx\nconsole.log('real')\n",
    "node_modules/.bin/local-tsx": '#!/bin/sh\nnode "$@"\nexit\n',
  });
  const names = Object.keys(scripts);
  const ran = await runIn(dir, {
    workspace: "repo",
    mocks: [...[...names, "unused"].map(createStub), { match: { program: "spied" } }],
    llm: running(
      ...names.map((name) => `./${name} a b`),
      "node_modules/.bin/local-tsx local c",
      "PATH=$PWD/node_modules/.bin:$PATH ./spied d",
      "env cat unused",
    ),
  });
  assertExit(ran);
  const stubs = [...names, "local"].map((name) => `stub ${name}\n`);
  assert.deepEqual(ran.results, [...stubs, "real\n", "#!/usr/bin/env absent-ruby\n"]);
  assert.deepEqual(listUses(ran.result), [...names.map((name) => `${name} a b`), "local c", "spied d"]);
});

Deno.test("a program that is not installed is mocked under a new PATH, python -m and npx", { ignore }, async () => {
  using dir = folder();
  const commands = [
    "env -i PATH=/usr/bin:/bin absent-cli a",
    `python3 -c 'import subprocess; subprocess.run(["absent-cli", "a"], env={})'`,
    "sh -c 'PATH=/usr/bin:/bin; absent-cli a'",
    "python3 -m absent_cli a",
    "npx --offline absent-cli@latest a",
    "npm exec --offline absent-cli -- a",
  ];
  const ran = await runIn(dir, { mocks: [createStub("absent-cli")], llm: running(...commands) });
  assertExit(ran);
  assert.deepEqual(ran.results, commands.map(() => "stub absent-cli\n"));
  assert.deepEqual(listUses(ran.result), commands.map(() => "absent-cli a"));
});

Deno.test("a step fails if no mock answers for a program that is not installed", { ignore }, async () => {
  // dash sources no prelude, and so logs no missing command.
  const agentSource = Deno.readTextFileSync(`${ROOT}examples/demo/agent.ts`).replace('"sh"', '"bash"');
  using dir = folder({ "agent.ts": agentSource });
  const { result } = await runIn(dir, {
    mocks: [{ match: { program: "absent-cli", args: "deploy" }, stub: "ok" }],
    steps: [{ user: "Go." }, { shell: "absent-cli deploy | cat" }, { shell: "absent-cli status | cat" }],
    evals: undefined,
  }, { command: ["--", ...DENO_RUN, dir.path("agent.ts")] });
  const failures = result.evals.filter(({ status }) => status !== "passed");
  assert.equal(failures.length, 1, JSON.stringify(failures));
  assert.match(JSON.stringify(failures[0]), /absent-cli status.*command not found/);
});

Deno.test("the versioned names of python and pip are one program", { ignore }, async () => {
  using dir = createWorkspace({ "bin/pip": "#!/bin/sh\n", "bin/pip3.13": "#!/bin/sh\n" });
  const ran = await runIn(dir, {
    workspace: "repo",
    mocks: [createStub("pip3"), { match: { program: "python", args: "x.py" }, stub: "stub python" }],
    llm: running("bin/pip a", "bin/pip3.13 a", "pip a", "python3 -m pip a", "python3 x.py", "/usr/bin/python3 x.py"),
  });
  assertExit(ran);
  assert.deepEqual(ran.results, [...Array(4).fill("stub pip3\n"), ...Array(2).fill("stub python\n")]);
});

Deno.test("git checks out, and shows edits to, the files that the installation changed", { ignore }, async () => {
  using dir = createWorkspace({ "my tools/plain": "echo real\n", "stale": "#!/absent/python\nprint(1)\n" });
  const script = `git init -q; git config user.name a; git config user.email a@b; git commit -q --allow-empty -m first
    cp /usr/bin/true built; git add -A; git commit -qm second`;
  assert.ok((await new Deno.Command("sh", { args: ["-ec", script], cwd: dir.path("repo") }).output()).success);
  const ran = await runIn(dir, {
    workspace: "repo",
    mocks: ["plain", "stale", "built"].map(createStub),
    llm: running(
      "git status --short; git add -A; git diff --cached --stat",
      "git checkout -q HEAD~1 && git checkout -q - && git status --short; ./built; ./stale; my*/plain",
      "cmp built.real /usr/bin/true; cat my*/plain",
      "sed -i s/real/edited/ my*/plain; git commit -qam third; git show 'HEAD:my tools/plain' HEAD:stale",
    ),
  });
  assertExit(ran);
  assert.deepEqual(ran.results, [
    "",
    "stub built\nstub stale\nstub plain\n",
    "#!/usr/bin/env bash\necho real\n",
    "echo edited\n#!/absent/python\nprint(1)\n",
  ]);
});
