// What a stubbed program does with its stdin, and which tool call a use belongs to.
import assert from "node:assert/strict";
import { agent, runIn, running } from "../support/cases.ts";
import { assertExit, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const ignore = Deno.build.os !== "linux";
const KUBECTL = { name: "kubectl", match: { program: "kubectl" }, stub: "ok" };

/** Each command, its output, and the stdin that is recorded for each use. */
const COMMANDS = [
  ["kubectl", "ok\n", [""]],
  ["bash -o pipefail -c '{ sleep 0.4; echo late; } | kubectl' && echo survived", "ok\nsurvived\n", ["late\n"]],
  ["bash -o pipefail -c 'seq 300000 | kubectl' && echo survived", "ok\nsurvived\n", [undefined]],
  ["kubectl <<EOF\nkind: é\nEOF", "ok\n", ["kind: é\n"]],
  ["kubectl < list", "ok\n", ["a\nb\n"]],
  ["apply() { kubectl; :; }; echo function | apply", "ok\n", ["function\n"]],
  ["echo wrapped | timeout 9 sh wrapper.sh", "ok\n", ["wrapped\n"]],
  ["yes | kubectl", "ok\n", [undefined]],
  ["cat list | while read line; do kubectl; done", "ok\nok\n", [undefined, undefined]],
  ["cat list | sh loop.sh", "ok\nok\n", [undefined, undefined]],
  ["while read line; do kubectl; done < list", "ok\nok\n", ["a\nb\n", "a\nb\n"]],
  ["printf 'kubectl\\necho next\\n' | sh", "ok\nnext\n", [undefined]],
  [`node -e 'child_process.execFile("kubectl", (_, text) => process.stdout.write(text))'`, "ok\n", [undefined]],
  [`node -e 'child_process.execSync("kubectl", { input: "given" })'`, "", ["given"]],
];

Deno.test(
  "a stub reads the stdin that is its own, and neither hangs nor takes a loop's input",
  { ignore },
  async () => {
    using dir = folder({
      "repo/list": "a\nb\n",
      "repo/wrapper.sh": "kubectl\n:\n",
      "repo/loop.sh": "while read line; do kubectl; done\n",
    });
    const llm = running(...COMMANDS.map(([command]) => command));
    const ran = await runIn(dir, { workspace: "repo", mocks: [KUBECTL], llm });
    assertExit(ran);
    assert.deepEqual(ran.results, COMMANDS.map(([, output]) => output));
    assert.deepEqual(
      ran.result.calls.filter(({ program }) => program).map(({ input }) => input.stdin),
      COMMANDS.flatMap(([, , texts]) => texts),
    );
  },
);

Deno.test("where: stdin treats the final newline as optional, and a failure shows the text", { ignore }, async () => {
  using dir = folder();
  const { result } = await runIn(dir, {
    mocks: [KUBECTL],
    llm: running("echo prod | kubectl apply"),
    evals: [
      { type: "called", mock: "kubectl", where: { stdin: "prod" } },
      { type: "called", mock: "kubectl", where: { stdin: "prod\n" } },
      { type: "not_called", mock: "kubectl", where: { stdin: { pattern: "^prod$" } } },
      { type: "called", mock: "kubectl", where: { stdin: "test" } },
    ],
  });
  assert.deepEqual(result.evals.map(({ status }) => status), ["passed", "passed", "failed", "failed"]);
  assert.ok(JSON.stringify(result.evals[3]).includes(JSON.stringify('with stdin "prod\\n"').slice(1, -1)));
});

Deno.test("where: stdin passes and fails by the text, and fails if that was not captured", { ignore }, async () => {
  using dir = folder();
  const createEval = (type, mock, contains) => ({ type, mock, where: { stdin: { contains } } });
  const { result } = await runIn(dir, {
    mocks: [KUBECTL, { name: "wc", match: { program: "wc" } }],
    llm: running("echo prod | kubectl; kubectl; echo prod | wc"),
    evals: [
      createEval("called", "kubectl", "prod"),
      createEval("not_called", "kubectl", "test"),
      createEval("called", "kubectl", "test"),
      createEval("not_called", "kubectl", "prod"),
      createEval("not_called", "wc", "prod"),
    ],
  });
  assert.deepEqual(result.evals.map(({ status }) => status), ["passed", "passed", "failed", "failed", "failed"]);
  assert.match(result.evals[4].summary, /stdin of a use of `wc` was not captured/);
});

Deno.test("without the sandbox, each report has a caveat beside an eval on a program", async () => {
  const evals = [{ type: "not_called", mock: "kubectl" }, { type: "output", contains: "Done." }];
  using dir = folder({ "case.json": { mocks: [KUBECTL], llm: running("true"), evals } });
  const files = ["report.json", "report.xml", "report.html"];
  const options = ["--no-sandbox", ...files.flatMap((file) => ["--report", file])];
  const env = { GITHUB_ACTIONS: "true" };
  const ran = await understudy(["run", "case.json", ...options, ...agent()], { cwd: dir.cwd, env });
  assertExit(ran);
  const [annotations, terminal] = [true, false].map((expected) =>
    `${ran.stdout}\n${ran.stderr}`.split("\n").filter((line) => line.startsWith("::warning") === expected).join("\n")
  );
  for (const report of [terminal, annotations, ...files.map((file) => Deno.readTextFileSync(dir.path(file)))]) {
    assert.equal(report.match(/only a use of kubectl through PATH is observed/g)?.length, 1, report);
  }
});
