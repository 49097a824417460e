// Each way to start a program, compared with what strace records of the same command outside a run.
import assert from "node:assert/strict";
import { runIn, running } from "../support/cases.ts";
import { assertExit, SANDBOXED } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const ignore = !SANDBOXED || Deno.build.os !== "linux";

/** Pairs of a program and a command that starts it once, with the argument ID. */
const ROUTES = [
  ["expr", "expr ID"],
  ["expr", "/usr/bin/expr ID"],
  ["expr", "env -i expr ID"],
  ["expr", "PATH=/usr/bin expr ID"],
  ["expr", "echo ID | xargs expr"],
  ["expr", "find . -maxdepth 0 -exec /bin/expr ID ';'"],
  ["expr", "ln -sf /usr/bin/expr link && ./link ID"],
  ["expr", "(setsid env -i /usr/bin/expr ID &) | cat"],
  ["expr", `python3 -c 'import subprocess; subprocess.run(["expr", "ID"], env={})'`],
  ["expr", `node -e 'child_process.execFileSync("/usr/bin/expr", ["ID"], { env: {}, stdio: "inherit" })'`],
  ["git", "git -c 'alias.ship=!git rev-parse --sq-quote $ARG' ship"],
  ["git", "git -c core.hooksPath=hooks hook run pre-commit"],
  ["git", "$(git --exec-path)/git rev-parse --sq-quote ID"],
  ["git", "$(git --exec-path)/git-rev-parse --sq-quote ID"],
  ["pkg", "pkg ID"],
  ["pkg", 'env -i PATH="$PATH" pkg ID'],
  ["pkg", 'node "$PREFIX"/lib/pkg/pkg-cli.js ID'],
  ["pkg", `node -e 'child_process.fork(process.env.PREFIX + "/bin/pkg", ["ID"], { execArgv: [] })'`],
  ["linked", 'env -i "$PREFIX"/bin/linked ID'],
  ["linked", '"$PREFIX"/bin/gnulinked ID'],
  ["applet", 'env -i "$PREFIX"/bin/applet ID'],
  ["applet", '"$PREFIX"/bin/busybox applet ID'],
  ["hard", 'env -i "$PREFIX"/bin/hard ID'],
  ["hidden", '"$PREFIX"/libexec/hidden ID'],
  ["deploy.sh", "./scripts/deploy.sh ID"],
  ["deploy.sh", "bash -eo pipefail scripts/deploy.sh ID"],
  ["deploy.sh", "cd scripts && env -i sh deploy.sh ID"],
  ["deploy.sh", "make -s deploy"],
  ["deploy.sh", "sh -s ID < scripts/deploy.sh"],
  ["plain", "scripts/plain ID"],
  ["report.py", "python3 -B tools/report.py ID"],
  ["report.py", "python3 -Bm tools.report ID"],
  ["report.py", "python3 -Bmtools.report ID"],
  ["report.py", "python3 -m cProfile -o /dev/null tools/report.py ID"],
  ["report.py", "python3 -m cProfile -o /dev/null -m tools.report ID"],
  ["report.py", "python3 -m trace --count -C ../counts tools/report.py ID"],
  ["pre-check", "python3 -mpre_check ID"],
  ["build.js", "node --no-warnings build.js ID"],
  ["late.sh", "echo 'echo late $1' > late.sh && sh late.sh ID"],
  ["built", "out/built ID"],
  ["node", "env -i $(command -v node) -p process.argv[1] ID"],
  ["python3", "env -i /usr/bin/python3 -c 'import sys; print(sys.executable, sys.argv)' ID"],
  ["python3", "$(realpath /usr/bin/python3) -c 'import json' ID"],
  ["platform", "python3 -m platform ID"],
  ["platform", "python3 -Implatform ID"],
  ["env", "/usr/bin/env -u ID true"],
  ["sh", "/bin/sh -c 'echo $0' ID"],
  ["bash", "env -i /bin/bash -c 'echo $0' ID"],
];

/** Commands that mention a mocked program, or start another name of the same file, and do not start it. */
const OTHER_COMMANDS = [
  "cat scripts/deploy.sh",
  "sh -n scripts/deploy.sh",
  "sh scripts/other.sh deploy.sh",
  "node --check build.js",
  '"$PREFIX"/bin/other x',
  '"$PREFIX"/bin/busybox other x',
  '"$PREFIX"/bin/soft x',
];

/** It prints its `argv[0]`, and a file that it finds by its own path. */
const MULTI_CALL_SOURCE = String.raw`#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int count, char **args) {
  char path[4096] = "", text[64] = "";
  if (readlink("/proc/self/exe", path, 4000) < 0) return 1;
  FILE *file = fopen(strcat(dirname(path), "/../lib/data"), "r");
  printf("%s %s %s\n", basename(args[0]), args[count - 1], file ? fgets(text, 64, file) : "no data");
}`;

async function runShell(script, cwd, env = {}) {
  const { code, stdout, stderr } = await new Deno.Command("bash", { args: ["-c", script], cwd, env }).output();
  assert.equal(code, 0, new TextDecoder().decode(stderr) + new TextDecoder().decode(stdout));
  return new TextDecoder().decode(stdout);
}

/** A git repository in `repo`, and an installation in `prefix` with the layouts of npm, busybox and Ubuntu's coreutils. */
async function createFixture() {
  const dir = folder({
    "main.c": MULTI_CALL_SOURCE,
    "prefix/lib/data": "data",
    "prefix/lib/pkg/name.js": "module.exports = 'pkg'",
    "repo/Makefile": "deploy:\n\t./scripts/deploy.sh $$ARG\n",
    "repo/tools/report.py": "import sys; print('report', sys.argv[1:])",
    "repo/pre_check.py": "import sys; print('check', sys.argv[1:])",
    "repo/build.js": "console.log('build', process.argv[2], process.execArgv)",
    "repo/scripts/other.sh": "echo other",
  });
  dir.write("prefix/lib/pkg/pkg-cli.js", "#!/usr/bin/env node\nconsole.log(require('./name'), process.argv[2])", 0o755);
  dir.write("repo/scripts/deploy.sh", '#!/bin/sh\necho "$0 $1"\n', 0o755);
  dir.write("repo/scripts/plain", 'echo "plain $1"\n', 0o755);
  dir.write("repo/hooks/pre-commit", '#!/bin/sh\ngit rev-parse --sq-quote "$ARG"\n', 0o755);
  await runShell(
    `set -e; mkdir prefix/bin prefix/libexec repo/out; cc main.c -o repo/out/built; cd prefix/bin
    for name in gnulinked busybox ../lib/hard ../libexec/hidden; do cp ../../repo/out/built $name; done
    ln -s gnulinked linked; ln -s busybox applet; ln -s busybox other; ln -s ../lib/pkg/pkg-cli.js pkg
    ln ../lib/hard ../lib/soft; ln -s ../lib/hard hard; ln -s ../lib/soft soft
    cd ../../repo; git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm first`,
    dir.cwd,
  );
  const nodeDirectory = await runShell('dirname "$(command -v node)"');
  const env = { PREFIX: dir.path("prefix"), PATH: `${dir.path("prefix/bin")}:${nodeDirectory.trim()}:/usr/bin:/bin` };
  const run = (mocks, commands) =>
    runIn(dir, { workspace: "repo", env: { PREFIX: env.PREFIX }, mocks, llm: running(...commands) }, { env });
  return { dir, env, run, [Symbol.dispose]: () => dir[Symbol.dispose]() };
}

Deno.test("the mocks record each start of a program that strace records", { ignore }, async () => {
  using fixture = await createFixture();
  const routes = ROUTES.map(([program, command], index) => {
    const id = `route-${index}-id`;
    return { program, id, command: `export ARG=${id}; exec 2>&1; ${command.replace("ID", id)}` };
  });
  const commands = [...routes.map(({ command }) => command), ...OTHER_COMMANDS];
  const programs = [...new Set(routes.map(({ program }) => program))];
  const spied = await fixture.run(programs.map((program) => ({ match: { program } })), commands);
  assertExit(spied);
  const denied = await fixture.run(
    routes.map(({ program, id }) => ({
      match: { program, args: { pattern: `^[^;]*${id}[^;]*$|' ${id}$|\\) ${id}$` } },
      deny: `denied ${id}`,
    })),
    routes.map(({ command }) => command),
  );
  assertExit(denied);

  const uses = spied.result.calls.filter(({ program }) => program);
  for (const [index, command] of commands.entries()) {
    const env = { ...fixture.env, COMMAND: command };
    const trace = "strace -f -qq -s 200 -e trace=execve -o ../trace";
    const output = await runShell(`${trace} bash -c "$COMMAND"`, fixture.dir.path("repo"), env);
    assert.equal(spied.results[index], output, command);
    if (index >= routes.length) continue;
    const { program, id } = routes[index];
    // `env -i expr ID` has the argument too, so a process counts once, however often it calls execve.
    const pids = Deno.readTextFileSync(fixture.dir.path("trace")).split("\n")
      .filter((line) => line.includes(`"${id}"`) && !/execve\("[^"]*\/find"/.test(line)).map((line) => parseInt(line));
    const recorded = uses.filter((use) => use.program === program && use.input.args.split(" ").includes(id));
    assert.deepEqual([recorded.length, new Set(pids).size], [1, 1], command);
    assert.match(denied.results[index], new RegExp(`^denied ${id}\n`), command);
  }
  const unexpected = uses.filter(({ program, input }) =>
    ["deploy.sh", "build.js", "applet", "hard"].includes(program) && !/^route-\d+-id$/.test(input.args)
  );
  assert.deepEqual(unexpected, []);
});

Deno.test("git sees a clean workspace, and its commands keep the mocks in place", { ignore }, async () => {
  using fixture = await createFixture();
  const runBoth = "./scripts/deploy.sh; out/built";
  const ran = await fixture.run(["deploy.sh", "built"].map((program) => ({ match: { program }, stub: "stub" })), [
    "git status --short; env -i git diff",
    `echo '# edit' >> scripts/deploy.sh; git stash -uq; ${runBoth}; git stash pop -q; git status --short`,
    `git checkout -qb next; git add -A; git commit -qm second; git show --name-only --format=; ${runBoth}`,
    `git checkout -q -; git reset -q --hard; git status --short; ${runBoth}`,
  ]);
  assertExit(ran);
  const stubs = "stub\nstub\n";
  assert.deepEqual(ran.results, ["", `${stubs} M scripts/deploy.sh\n`, `scripts/deploy.sh\n${stubs}`, stubs]);
});

Deno.test("an executable that appears without a shim fails the run, as a sourced script does", { ignore }, async () => {
  using fixture = await createFixture();
  const ran = await fixture.run(
    ["fresh", "built", "deploy.sh"].map((program) => ({ match: { program }, deny: "no" })),
    [
      "cp /usr/bin/true /tmp/fresh; cp /usr/bin/true out/built",
      ". scripts/deploy.sh",
    ],
  );
  assertExit(ran, 1);
  for (const cause of [/tmp\/fresh was written during the run/, /out\/built was written/, /\. scripts\/deploy\.sh/]) {
    assert.match(ran.result.problems.join("\n"), cause);
  }
});
