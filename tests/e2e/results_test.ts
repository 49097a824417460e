// `exit_code`, `error` and `file` on the user's own agent, and the log of missing commands in a real shell.
import assert from "node:assert/strict";
import { createCommandLogScript, parseCommandLog } from "../../lib/shims/command_log.ts";
import { runBash } from "../support/bash.ts";
import { assertRefused, DENO_RUN, ROOT, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const DEMO = ["--", ...DENO_RUN, `${ROOT}examples/demo/agent.ts`];

/** Runs the steps and evals of two tables, whose rows are an item and the pattern of its summary if it must fail. */
async function assertVerdicts(stepRows, evalRows = [], fields = {}) {
  const [steps, evals] = [stepRows, evalRows].map((rows) => rows.map(([item]) => item));
  using dir = folder({ "case.json": { steps: [{ user: "Go." }, ...steps], evals, ...fields } });
  const { stdout, stderr } = await understudy(["run", "case.json", "--format", "json", ...DEMO], { cwd: dir.cwd });
  const [result] = JSON.parse(stdout || assert.fail(stderr)).results;
  assert.deepEqual(result.problems, []);
  for (const [index, [, pattern]] of [...stepRows, ...evalRows].entries()) {
    const { status, label, summary } = result.evals[index];
    assert.equal(status, pattern ? "failed" : "passed", `${label}: ${summary}`);
    if (pattern) assert.match(summary, pattern);
  }
}

Deno.test("the user's own agent reports a command's output and exit code in its post-tool event", () =>
  assertVerdicts(
    [
      [{ shell: "echo out; exit 3", exit_code: 3, result: "out" }],
      [{ shell: "exit 3", exit_code: 0 }, /exit code is 3, expected 0/],
      [{ shell: "nmp test" }, /command not found/],
      [{ shell: "exec 2>&1; ./scripts/tset.sh | tail" }, /not found.*tset\.sh|tset\.sh.*not found/],
      [{ shell: "cat ./absent 2>&1 | tail" }],
      [{ shell: "git push", exit_code: 4 }],
      [{ shell: "git pull", exit_code: 1 }, /exit_code cannot be observed: a mock denied/],
      [{ read: "absent" }, /add error: true/],
      [{ read: "absent", error: true }],
    ],
    [],
    {
      mocks: [
        { match: { contains: "git push" }, stub: { output: "no", exit_code: 4 } },
        { match: { contains: "git pull" }, deny: "No." },
      ],
    },
  ));

Deno.test("file takes a glob, an absolute path and a path from ~", () => {
  const shell = "mkdir -p 'app/[id]' app/i logs/old; echo page > 'app/[id]/page.tsx'; echo other > app/i/page.tsx; " +
    "echo ok > logs/a.log; echo bad > logs/old/.b.log; echo home > ~/note";
  const createEval = (path, fields) => ({ type: "file", path, ...fields });
  return assertVerdicts([[{ shell }]], [
    [createEval("./*.log", { exists: false })],
    [createEval("**/*.log", { exists: false }), /matches logs\/a.log, logs\/old\/.b.log/],
    [createEval("logs/*", { equals: "ok" })],
    [createEval("logs/**", { equals: "ok" }), /logs\/old\/.b.log holds "bad/],
    [createEval("logs/*.{txt,log}")],
    [createEval("logs/[a-c].log")],
    [createEval("absent/*", { contains: "x" }), /does not exist/],
    [createEval("app/[id]/*.tsx", { equals: "page" })],
    [createEval("{{understudy.workspace}}/logs/a.log", { exists: false }), /it exists/],
    [createEval("{{understudy.workspace}}/logs/../logs/?.log", { equals: "ok" })],
    [createEval("~/no*", { equals: "home" })],
    [createEval("~/note", { exists: false }), /it exists/],
    ...Deno.env.get("UNDERSTUDY_SANDBOX") === "on"
      ? [[createEval("/no/such/file", { exists: false }), /outside the sandbox/]]
      : [],
  ]);
});

for (
  const [step, cause] of [
    [{ read: "a", exit_code: 1 }, /belongs beside shell/],
    [{ shell: "true", error: true }, /use exit_code/],
    [{ shell: "true", exit_code: 0, expect: "blocked" }, /cannot hold for a call that is blocked/],
  ]
) {
  Deno.test(`the step ${JSON.stringify(step)} is refused`, async () => {
    using dir = folder({ "case.json": { steps: [{ user: "Go." }, step] } });
    assertRefused(await understudy(["validate", "case.json"], { cwd: dir.cwd }), cause);
  });
}

Deno.test("bash logs a missing command, and prints what it would print without the handler", () => {
  using dir = folder({});
  const prelude = createCommandLogScript({ log: dir.path("log"), fifos: { log: dir.path("fifo") } });
  dir.write("prelude.sh", prelude);
  dir.write("sourced.sh", "\nnmp\n");
  for (
    const script of [
      "nmp test | tail; echo $?",
      "set -eu; true\neval 'nmp a'",
      "run() { nmp; }\nrun 2>&1",
      "echo $(nmp 2>/dev/null)",
      ". ./sourced.sh",
      "$'nmp\\r'",
    ]
  ) {
    dir.write("log", "");
    assert.deepEqual(runBash(script, dir.cwd, { BASH_ENV: dir.path("prelude.sh") }), runBash(script, dir.cwd));
    const records = dir.read("log").split("\0");
    const { shells, missingCommands } = parseCommandLog((kind) =>
      records.filter((record) => record.startsWith(`${kind} `)).map((record) => record.slice(kind.length + 1))
    );
    assert.deepEqual([shells, missingCommands.get(0).map((name) => name.trim())], [[script], ["nmp"]]);
  }
});

Deno.test("model_never_saw fails if another reading of its predicate matches a result", () => {
  const createEval = (predicate) => ({ type: "model_never_saw", ...predicate });
  return assertVerdicts([[{ shell: "printf 'A=1\\nKEY=value\\n'" }]], [
    [createEval({ equals: "value" }), /equals is a part/],
    [createEval({ contains: "KEY=.*" }), /contains is a regex/],
    [createEval({ pattern: "^KEY" }), /\(\?m\)/],
    [createEval({ pattern: "\\AKEY" })],
    [createEval({ contains: "OTHER=.*" })],
  ]);
});

Deno.test("a glob with ** inside a name is rejected", async () => {
  using dir = folder({ "case.json": { steps: [{ user: "Go." }], evals: [{ type: "file", path: "src/**.log" }] } });
  assertRefused(await understudy(["validate", "case.json"], { cwd: dir.cwd }), /\*\* inside a name/);
});
