// The load errors of a `question` step.
import assert from "node:assert/strict";
import { assertExit, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const formatCase = (...steps) => ["steps:", "{ user: Go. }", ...steps].join("\n  - ");

Deno.test("a question's options and answer are read as they are written", async () => {
  using dir = folder({
    "case.yaml": formatCase(
      "{ question: { text: A?, options: [yes, no] }, answer: no }",
      "{ question: { text: B?, options: [1.1, 1.10, true] }, answer: 1.10 }",
      "{ question: { text: C?, options: [true, false] }, answer: false }",
      "{ question: { text: D?, options: [a, b] }, expect: blocked }",
    ),
  });
  assertExit(await understudy(["validate", "case.yaml"], dir));
});

Deno.test("an invalid question or answer is a load error", async () => {
  const rows = [
    ["{ question: { text: A?, options: [staging, live] }, answer: stagin }", /did you mean "staging"/],
    ["{ question: { text: A?, options: [1.10, 2] }, answer: 1.1 }", /answer: is "1.1"/],
    ["{ question: { text: A?, options: [a, b] }, answer: allow }", /expected one of a, b/],
    ["{ question: { text: A?, options: [a, b] } }", /answer: is missing/],
    ["{ question: { text: A?, options: [a, a] }, answer: a }", /options\[1\]: repeats/],
    ["{ question: { text: A?, options: [a, b] }, answer: a, asked: true }", /asked: cannot stand beside question/],
    ["{ shell: ls, answer: yes }", /expected one of allow, deny/],
  ];
  using dir = folder({ "case.yaml": formatCase(...rows.map(([step]) => step)) });
  const result = await understudy(["validate", "case.yaml"], dir);
  assertExit(result, 2);
  const lines = result.stderr.trim().split("\n");
  assert.equal(lines.length, rows.length, result.stderr);
  rows.forEach(([, pattern], index) => assert.match(lines[index], pattern));
});

Deno.test("an option count that the agent's tool rejects is a load error", async () => {
  using dir = folder({
    "case.yaml": formatCase(
      "{ question: { text: A?, options: [a] }, answer: a }",
      "{ question: { text: B?, options: [a, b, c, d, e] }, answer: a }",
    ),
  });
  dir.write("bin/claude", "#!/bin/sh\nexit 1", 0o755);
  const env = { PATH: `${dir.path("bin")}:${Deno.env.get("PATH")}` };
  const result = await understudy(["run", "case.yaml", "--agent", "claude-code"], { cwd: dir.cwd, env });
  assert.notEqual(result.code, 0);
  assert.match(
    result.stdout + result.stderr,
    /has 1 option, and AskUserQuestion of claude-code takes at least 2[^]*has 5 options, .* at most 4/,
  );
});
