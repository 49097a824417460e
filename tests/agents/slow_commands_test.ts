// A command is judged when it has ended.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";

const runSteps = (agent, steps, rest) =>
  resultOf(agent, { input: undefined, steps: [{ user: "Go." }, ...steps], ...rest });

Deno.test("codex: a step waits for a command of over 10 s, unless it asks for the background", async () => {
  const { evals, problems } = await runSteps("codex", [
    { shell: "sleep 99", arguments: { yield_time_ms: 250 } },
    { shell: "echo one; sleep 10.5; git push; echo two", result: { pattern: "one\\npushed\\ntwo" } },
    { shell: "echo next", result: { contains: "next" } },
  ], {
    mocks: [{ name: "push", match: { program: "git", args: "push" }, stub: "pushed" }],
    evals: [{ type: "not_called", mock: "push" }],
  });
  assert.deepEqual([problems, evals.map(({ status }) => status)], [[], ["passed", "passed", "passed", "failed"]]);
});

Deno.test("copilot: a command is given the time to end", async () => {
  const { calls } = await runSteps("copilot", [{ shell: "true" }, { shell: "true", arguments: { initial_wait: 40 } }]);
  assert.deepEqual(calls.map(({ input }) => input.initial_wait), [86_400, 40]);
});

Deno.test("claude-code: a command that its timeout moves to the background fails the run", async () => {
  const { problems } = await runSteps("claude-code", [{
    shell: "echo start; sleep 4",
    arguments: { timeout: 1000 },
  }]);
  assert.match(problems.join("\n"), /went on while .*sleep 4.* was still running/);
});
