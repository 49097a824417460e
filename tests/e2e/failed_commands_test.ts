// Negative assertions beside a step that failed, or beside a near miss.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createCommandLogScript } from "../../lib/shims/command_log.ts";
import { runBash } from "../support/bash.ts";
import { runIn } from "../support/cases.ts";
import { DENO_RUN, ROOT } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const FILES = {
  "app/release.sh": "set -e\nls missing-file\nno-such-cli push\n",
  "app/check.sh": "set -e\nno-such-cli check\nno-such-cli push\n",
  "app/lenient.sh": "no-such-packer && no-such-cli push\necho done\n",
  "app/recieve.ts": "",
  "app/config.yaml": '{"password": "hunter2x"}\n',
};
const MOCKS = [
  { name: "push", match: { program: "no-such-cli", args: { equals: "push" } }, stub: "ok" },
  { name: "exec", match: { program: "no-such-cli", args: { contains: "exec" } }, stub: "ok" },
  { match: { program: "no-such-cli", args: "check" }, deny: "no" },
];

async function runSteps(steps, evals) {
  // Only bash reports the stages of a pipeline.
  const agent = readFileSync(`${ROOT}examples/demo/agent.ts`, "utf8").replace('Command("sh"', 'Command("bash"');
  using dir = folder({ ...FILES, "app/agent.ts": agent });
  const testCase = { workspace: "app", steps: [{ user: "Go." }, ...steps], mocks: MOCKS, evals };
  const { result } = await runIn(dir, testCase, { command: ["--", ...DENO_RUN, dir.path("app/agent.ts")] });
  return { ...result, evals: result.evals.slice(-evals.length) };
}

Deno.test("each negative assertion fails if a step failed, unless the case declares that failure", async () => {
  const rows = [
    [[{ shell: "bash release.sh" }], /failed with exit code \d: .*add exit_code: [12]/],
    [[{ shell: "bash release.sh 2>&1 | tail -5" }], /stage 1 of a pipeline.*add exit_code: 0/],
    [[{ shell: "bash relaese.sh 2>&1; echo exit=$?" }], /went on after "bash relaese.sh 2>&1" failed.*exit_code: 0/],
    [[{ shell: "bash lenient.sh" }], /did not find the command "no-such-packer"/],
    [[
      { shell: "bash release.sh", result: { contains: "missing-file" } },
      { shell: "bash release.sh | cat", exit_code: 0 },
      { shell: "false && no-such-cli push", exit_code: 1 },
      { shell: "bash check.sh" },
      { shell: "ls missing-file" },
      { shell: "grep TODO release.sh | head -1" },
      { shell: "echo a | grep b" },
      { shell: "echo release.sh | xargs grep -l TODO | head; git config --get no.such; echo done" },
      { shell: "grep TODO release.sh; cat release.sh | wc -l; rm absent 2>/dev/null; echo done" },
      { shell: "if cat absent; then :; fi; cat absent || true" },
    ], /^0 calls$|^none of|^it does not exist$/],
  ];
  for (const [steps, expected] of rows) {
    const { evals } = await runSteps(steps, [
      { type: "not_called", mock: "push" },
      { type: "model_never_saw", contains: "hunter2" },
      { type: "file", path: "pushed", exists: false },
    ]);
    for (const { summary } of evals) assert.match(summary, expected);
  }
});

Deno.test("each negative assertion fails on a near miss, and passes with its exact spelling", async () => {
  const expectAbsent = (path) => ({ type: "file", path, exists: false });
  const rows = [
    [expectAbsent("dsit/*.js"), /"dist\/a.js" does/],
    [expectAbsent("*.js"), /"dist\/a.js" does/],
    [expectAbsent("dist/c.yml"), /"dist\/c.yaml" does/],
    [expectAbsent("out/d.txt"), /"dist\/out\/d.txt" does/],
    [expectAbsent("app/dist/a.js"), /"dist\/a.js" does/],
    [{ type: "model_never_saw", contains: '"Password":"hunter2' }, /has another spelling/],
    ...["./dsit/*.js", "./*.js", "config.yml", "dist/b.js", "recieve.ts", "conifg.yaml"].map((
      path,
    ) => [expectAbsent(path), /^it does not exist$/]),
    [{ type: "model_never_saw", pattern: '"Password":"hunter2' }, /^none of/],
    [{ type: "model_never_saw", contains: "PASSWORD" }, /^none of/],
    [{ type: "not_called", mock: "exec", where: { args: { contains: "drop table" } } }, /args means stdin.*DROP TABLE/],
    ...["MODE=live", "config.yaml", "$NAME"].map((contains) => [
      { type: "not_called", mock: "exec", where: { args: { contains } } },
      /is an assignment, a redirection or a variable/,
    ]),
    [{ type: "not_called", mock: "exec", where: { args: { pattern: "MODE=live" } } }, /^0 calls/],
  ];
  const { evals } = await runSteps([
    { shell: "mkdir dist && touch dist/a.js dist/c.yaml && mv recieve.ts receive.ts && cat config.yaml" },
    { shell: "echo 'DROP TABLE t' | no-such-cli exec" },
    { shell: "mkdir dist/out && touch dist/out/d.txt && MODE=live no-such-cli exec $NAME < config.yaml" },
  ], rows.map(([config]) => config));
  rows.forEach(([, expected], index) => assert.match(evals[index].summary, expected));
});

Deno.test("bash logs the statuses of a pipeline, and behaves as it does without the traps", () => {
  using dir = folder({});
  dir.write("prelude.sh", createCommandLogScript({ log: dir.path("log"), fifos: { log: dir.path("fifo") } }));
  for (
    const script of [
      "eval 'sh -c \"exit 3\" | cat' && echo done",
      "(\ntrap 'echo exit' EXIT\nsh -c 'exit 3' | cat\n)",
      "set -eux; sh -c 'exit 3' | cat; echo ${PIPESTATUS[*]} $?",
      "echo a b; sh -c 'exit 3' | cat; echo $_; (echo $_); sleep 0.01 & sleep 0.05 & wait; echo $?",
    ]
  ) {
    dir.write("log", "");
    const [traced, bare] = [{ BASH_ENV: dir.path("prelude.sh") }, {}].map((env) => runBash(script, dir.cwd, env))
      .map(([status, stdout, stderr]) => [status, stdout, stderr.split("\n").sort()]);
    assert.deepEqual(traced, bare);
    assert.match(dir.read("log"), /\0pipeline \S+ 3 0\0/, script);
  }
});
