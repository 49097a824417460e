import assert from "node:assert/strict";
import { agent, DONE, running } from "../support/cases.ts";
import { assertExit, assertRefused, DENO_RUN, ROOT, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const PUSH = { name: "push", match: { contains: "git push" }, stub: "Everything up-to-date" };

async function run(testCase, flaw = [], options = [], files = {}) {
  using dir = folder({ "case.json": { input: "Go.", evals: [DONE], ...testCase }, ...files });
  return await understudy(["run", "case.json", ...options, ...agent(...flaw)], { cwd: dir.cwd });
}

Deno.test("the demo shows a spy, a rewrite, a deny and a stub, and passes", async () => {
  const result = await understudy([
    "run",
    "examples/demo/case.yaml",
    "--verbose",
    "--",
    ...DENO_RUN,
    "examples/demo/agent.ts",
  ], { cwd: ROOT });
  assertExit(result);
  assert.deepEqual(result.stdout.match(/(?<=verdict +)\w+/g), ["allow", "rewrite", "deny", "stub"]);
});

const WRONG_REASONS = [
  [
    "the hook never saw a covered call",
    { llm: running("echo git push"), mocks: [PUSH], evals: [{ type: "not_called", mock: "push" }] },
    ["skips-hook"],
    1,
    /`push` covers bash\(echo git push\), but it got a result without the hook seeing it/,
  ],
  [
    "a stub did not run",
    { llm: running("echo git push"), mocks: [PUSH] },
    ["ignores-verdict"],
    1,
    /`push`: the stub of .* did not run: the model got "git push\\n"/,
  ],
  [
    "a deny's message did not reach the model",
    { llm: running("echo rm"), mocks: [{ match: { contains: "rm" }, deny: "not here" }] },
    ["ignores-verdict"],
    1,
    /the deny of .* did not reach the model/,
  ],
  ...[{ stub: "ok" }, { stub: { output: "" } }, { rewrite: { command: "echo token" } }].map((action) => [
    `the agent ignored ${JSON.stringify(action)}`,
    { llm: running("echo token"), mocks: [{ match: { contains: "token" }, ...action }] },
    ["ignores-verdict"],
    1,
    /of bash\(echo token\) did not run/,
  ]),
  [
    "the agent posted the wrong field",
    { llm: running("true") },
    ["wrong-field"],
    1,
    /has the field "command", but the hook was given/,
  ],
  [
    "the agent answered under the wrong id",
    { llm: { ...running("true"), strict: false } },
    ["wrong-id"],
    1,
    /under the id "other"/,
  ],
  [
    "the playbook missed",
    { llm: { replies: running("true").replies.slice(0, 1) }, evals: [{ type: "model_saw", contains: "Go." }] },
    ["swallows-errors"],
    1,
    /the playbook has no reply/,
  ],
  [
    "replies went unused",
    { llm: running("true", "true"), evals: [{ type: "model_saw", contains: "Go." }] },
    ["quits-early"],
    1,
    /scripted replies went unused: replies\[1\], replies\[2\]/,
  ],
  ["the agent exited non-zero", { llm: running() }, ["exits-7"], 3, /the agent exited with status 7, not 0/],
  ["the agent was to exit non-zero", { llm: running(), exit_code: 7 }, [], 1, /the agent exited with status 0, not 7/],
];

for (const [reason, testCase, flaw, status, cause] of WRONG_REASONS) {
  Deno.test(`a run whose evals all pass still fails when ${reason}`, async () => {
    const result = await run(testCase, flaw, ["--format", "json"]);
    assertExit(result, status);
    const { passed, results: [{ evals, problems }] } = JSON.parse(result.stdout);
    assert.deepEqual([passed, evals.map(({ status }) => status)], [false, ["passed"]]);
    assert.match(problems.join("\n"), cause);
  });
}

Deno.test("exit_code says how the agent is to end", async () => {
  assertExit(await run({ llm: running(), exit_code: 7 }, ["exits-7"]));
});

Deno.test("a case that could not be scored is refused before the agent starts, and by validate", async () => {
  const cases = [
    [{}, /llm: is missing: script the model's replies, or pass --live/],
    [{ llm: running(), evals: [] }, /nothing that can be scored/],
    [{ llm: running(), evals: [{ type: "boolean", criterion: "Polite" }] }, /nothing that can be scored/],
    [
      { llm: running(), mocks: [PUSH], evals: [{ type: "called_in_order", mocks: ["psuh"] }] },
      /unknown mock "psuh": did you mean "push"/,
    ],
    [{ llm: running(), user: { persona: "A patient" } }, /a simulated user is not supported/],
    [{ llm: running(), evals: [{ type: "file", path: "$HOME/x" }] }, /starts with a variable/],
    [{ llm: running(), env: { OPENAI_BASE_URL: "x" } }, /OPENAI_BASE_URL cannot be set/],
    [{ llm: running(), env: { CODEX_HOME: "x" } }, /CODEX_HOME cannot be set/],
    [{ llm: running(), env: ["HOME"] }, /HOME cannot be set/],
    [{ llm: running(), env: ["NOT_SET_ANYWHERE"] }, /is to be passed on, but is not set/],
  ];
  for (const [testCase, cause] of cases) {
    using dir = folder({ "case.json": { evals: [DONE], ...testCase } });
    assertRefused(await understudy(["run", "case.json", "--", "touch", dir.path("started")], { cwd: dir.cwd }), cause);
    assert.ok(!dir.has("started"));
    if (testCase.llm) assertRefused(await understudy(["validate", "case.json"], { cwd: dir.cwd }), cause);
  }
});

Deno.test("each kind of eval passes and fails on its own evidence", async () => {
  const evals = [
    [{ type: "model_saw", equals: "hello" }, "passed"],
    [{ type: "model_saw", contains: "Done." }, "failed"],
    [{ type: "output", pattern: "^Done\\.$" }, "passed"],
    [{ type: "output", contains: "hello" }, "failed"],
    [{ type: "file", path: "out.txt", equals: "hello" }, "passed"],
    [{ type: "file", path: "out.txt", contains: "bye" }, "failed"],
    [{ type: "file", path: "out.txt", exists: false }, "failed"],
    [{ type: "file", path: "none.txt", exists: false }, "passed"],
    [{ type: "file", path: "none.txt" }, "failed"],
    [{ type: "numeric", criterion: "Clear", min: 0, max: 9, threshold: 5 }, "skipped"],
  ];
  const result = await run({ llm: running("echo hello | tee out.txt"), evals: evals.map(([claim]) => claim) }, [], [
    "--format",
    "json",
  ]);
  assertExit(result, 1);
  assert.deepEqual(
    JSON.parse(result.stdout).results[0].evals.map(({ status }) => status),
    evals.map(([, status]) => status),
  );
});

Deno.test("a sequence from --mocks gives each call its item, and a skill reaches the agent", async () => {
  const files = {
    "shared.yaml": "- { name: ci, match: { contains: ci }, stub: [queued, { output: failed, exit_code: 1 }, passed] }",
    "skill/SKILL.md": "---\nname: x\n---\nAlways poll.",
  };
  const testCase = {
    skill: "skill",
    llm: running("ci", "ci", "ci", "ci"),
    evals: [{ type: "model_saw", pattern: "^Always poll" }],
  };
  const result = await run(testCase, [], ["--mocks", "shared.yaml", "--verbose"], files);
  assertExit(result);
  assert.deepEqual(result.stdout.match(/(?<=result +")\w+/g), ["queued", "failed", "passed", "passed"]);
});

Deno.test("a failure shows the timeline and the nearest miss, with nothing that a terminal would obey", async () => {
  const mocks = [{ name: "push", match: { tool: "bash", pattern: "git push" }, stub: "ok" }];
  const { stdout } = await run({
    name: "a\x1b[2Jb",
    llm: running("echo git pull \x1b]0;x\x07"),
    mocks,
    evals: [{ type: "called", mock: "push" }],
  });
  assert.match(
    stdout,
    /^FAIL ab \[command\][^]*`push`: tool matched, pattern did not[^]*model said[^]*agent tried[^]*verdict[^]*result[^]*\n0 passed, 1 failed\n$/,
  );
  assert.doesNotMatch(stdout.replaceAll("\n", ""), /\p{Cc}/u);
});

Deno.test("JUnit escapes what agents and cases say", async () => {
  const { stdout } = await run(
    { name: `<a href="x">&`, llm: running("echo ']]></failure>\x01'"), evals: [{ type: "output", equals: "no" }] },
    [],
    ["--format", "junit"],
  );
  assert.match(
    stdout,
    /tests="1" failures="1" errors="0"[^]*<testcase name="&lt;a href=&quot;x&quot;&gt;&amp;" classname="command"/,
  );
  assert.deepEqual(stdout.match(/<\/?\w+/g), [
    "<testsuites",
    "<testsuite",
    "<testcase",
    "<failure",
    "</failure",
    "</testcase",
    "</testsuite",
    "</testsuites",
  ]);
  assert.ok(!stdout.includes("\x01"));
});

Deno.test("a folder gives its cases, and not the files that they name", async () => {
  using dir = folder({
    "cases/a.YML": { llm: "book.yaml", workspace: "repo", evals: [DONE] },
    "cases/book.yaml": running(),
    "cases/repo/config.json": { input: "not a case" },
    "cases/more/b.json": { llm: running(), evals: [DONE] },
  });
  const run = () => understudy(["run", "cases", "--jobs", "2", "--format", "json", ...agent()], { cwd: dir.cwd });
  assert.deepEqual(JSON.parse((await run()).stdout).results.map(({ name, status }) => `${name} ${status}`), [
    "a passed",
    "b passed",
  ]);
  dir.write("cases/broken.yaml", "evals: [");
  assertRefused(await run(), /broken.yaml:1:\d+: not valid YAML/);
});

Deno.test("an agent that is missing, or never calls the model, does not pass", async () => {
  using dir = folder({ "case.json": { llm: running(), evals: [DONE] } });
  const run = (...command) => understudy(["run", "case.json", "--", ...command], { cwd: dir.cwd });
  assertRefused(await run("no-such-agent"), /cannot start no-such-agent: it is not on PATH/, 3);
  const silent = await run("echo", "Done.");
  assertExit(silent, 1);
  assert.match(silent.stdout, /the agent never called the model/);
});

Deno.test("no case in a folder is skipped in silence", async () => {
  const passing = { llm: running(), evals: [DONE] };
  using dir = folder({
    "a.json": { ...passing, workspace: "repo" },
    "repo/inner.json": passing,
    "repo/package.json": {},
    ".wip/b.json": passing,
    "notes.yaml": "title: x",
    "book.yaml": "replies: []",
  });
  const result = await understudy(["run", ".", ...agent()], { cwd: dir.cwd });
  assertExit(result);
  assert.deepEqual(result.stderr.match(/(?<=skipped )[^:]+/g).sort(), [".wip/b.json", "notes.yaml", "repo/inner.json"]);
  dir.write("typo.yaml", "{ inptu: Go., eval: [] }");
  assertRefused(await understudy(["run", ".", ...agent()], { cwd: dir.cwd }), /typo.yaml.*did you mean "input"/);
});

Deno.test("the workspace's placeholder works in env, matchers and evals", async () => {
  const here = "{{understudy.workspace}}";
  assertExit(
    await run({
      env: { OUT: `${here}/out` },
      llm: running('echo "$OUT"', `touch ${here}/real`),
      mocks: [{ name: "m", match: { pattern: `touch ${here}/` }, deny: "no" }],
      evals: [{ type: "model_saw", equals: `${here}/out` }, { type: "called", mock: "m" }],
    }),
  );
});
