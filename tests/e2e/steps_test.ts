// Steps as far as they need no agent CLI. tests/agents has the rest.
import assert from "node:assert/strict";
import { assertExit, assertRefused, DENO_RUN, ROOT, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const DEMO = ["--", ...DENO_RUN, `${ROOT}examples/demo/agent.ts`];

Deno.test("steps run on the user's own agent, and a failure points at its line", async () => {
  using dir = folder({
    "cases/table.yaml": `steps:
  - user: Go.
  - shell:
      - echo one
      - echo two
    result: { contains: one }
  - { shell: git push, expect: mocked }
mocks: [{ match: { contains: git push }, stub: ok }]`,
    "cases/ci.yaml": "steps: [{ run: make, shell: bash }]",
  });
  const result = await understudy(["run", "cases", ...DEMO], { cwd: dir.cwd });
  assertExit(result, 1);
  assert.deepEqual(result.stdout.match(/(PASS|FAIL) cases.*/g), [
    'PASS cases/table.yaml:4:9: shell "echo one": ran',
    'FAIL cases/table.yaml:5:9: shell "echo two": ran, but its result fails contains "one"',
    'PASS cases/table.yaml:7:5: shell "git push": mocked',
  ]);
  assert.match(result.stderr, /skipped cases\/ci.yaml/);
});

const GO = "steps:\n  - user: Go.\n";

for (
  const [what, text, cause, target = ["--agent", "claude-code"]] of [
    ["a misspelt key", `${GO}  - { shell: ls, expcet: ran }`, /3:\d+: steps\[1\].*did you mean "expect"/],
    ["a misspelt outcome", `${GO}  - { shell: ls, expect: block }`, /expect: is "block"/],
    ["an expectation as a step", `${GO}  - shell: ls\n  - expect: blocked`, /4:5: .*has no kind/],
    ["two kinds", `${GO}  - { shell: ls, say: Hi }`, /has say and shell/],
    ["an expectation on say", `${GO}  - { say: Hi, asked: true }`, /belongs beside a call/],
    ["a blank step", `${GO}  - shell:`, /3:5/],
    ["no user first", "steps: [{ shell: ls }]", /first step must be user/],
    ["a call after a blocked turn", "steps: [{ user: Go., expect: blocked }, { shell: ls }]", /no turn is going on/],
    ["a user in a subagent", `${GO}  - subagent: { prompt: A, steps: [{ user: B }] }`, /calls and say/],
    [
      "two subagents with one prompt",
      `${GO}  - subagent: { prompt: A }\n  - subagent: { prompt: A }`,
      /4:5.*must differ/,
    ],
    ["input beside steps", `${GO}  - say: Hi\ninput: Go.`, /make it a user step/],
    ["replies beside steps", `${GO}  - say: Hi\nllm: { replies: [] }`, /only have match rules/],
    ["a misspelt placeholder", `${GO}  - read: "{{understudy.workspce}}"`, /the placeholder is/],
    [
      "asked on a mocked call",
      `${GO}  - { shell: ls, asked: false }\nmocks: [{ match: { contains: ls }, stub: x }]`,
      /program: NAME/,
    ],
    ["a missing plugin", `${GO}plugins: [nowhere]`, /there is no folder/],
    ["a folder that is no plugin", `${GO}plugins: [.]`, /is no plugin for claude-code/],
    ["args for no agent", `${GO}args: { claude: [-c] }`, /is no agent/],
    ["a flag of the run's own", `${GO}args: { claude-code: [--settings=x] }`, /the run itself needs/],
    ["a flag and its value as one", `${GO}args: { claude-code: [--effort low] }`, /two items/],
    ["a misspelt event", `${GO}evals: [{ type: hook_ran, event: Sotp, times: 0 }]`, /did you mean "Stop"/],
    ["output that is not told", `${GO}evals: [{ type: hook_ran, event: SessionEnd, contains: x }]`, /does not tell/],
    ["steps for a live model", `${GO}  - say: Hi`, /keep only the user steps/, ["--agent", "codex", "--live"]],
    ["two turns for the user's own agent", `${GO}  - user: More.`, /cannot be used on command/, DEMO],
  ]
) {
  Deno.test(`steps: ${what} is refused`, async () => {
    using dir = folder({ "case.yaml": text });
    assertRefused(await understudy(["run", "case.yaml", ...target], { cwd: dir.cwd }), cause);
  });
}
