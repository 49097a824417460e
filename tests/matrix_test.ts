// Checks that the table in tests/agents/matrix is complete, and that each agent rejects the rows that it cannot run.
import assert from "node:assert/strict";
import { FEATURES } from "../lib/agents/features.ts";
import { AGENTS } from "../lib/agents/registry.ts";
import { InputError } from "../lib/core/input_error.ts";
import { planJobs } from "../lib/runner/plan_jobs.ts";
import { listRequiredKinds, listUses } from "./agents/matrix/kinds.ts";
import { SETUPS } from "./agents/matrix/setups.ts";
import { DOCUMENTED_FEATURES, listRows } from "./agents/matrix/table.ts";
import { writeCase } from "./agents/matrix/write_case.ts";

/** Judged evals need a judging model, so they neither pass nor fail. */
const JUDGED_KIND = /^evals\((boolean|numeric)\)/;

/** Describes each of `kinds` that lacks a passing or a failing check in `rows`, unless only rejected rows use it. */
function listUncoveredKinds(kinds, rows) {
  const { rejected = [], supported = [] } = Object.groupBy(
    rows,
    (row) => row.rejection || row.isRejectedByRun ? "rejected" : "supported",
  );
  const [rejectedUses, supportedUses] = [rejected, supported].map((each) => each.flatMap(listUses));
  return kinds.flatMap((kind) => {
    const statuses = supportedUses.filter(({ kinds }) => kinds.includes(kind)).map(({ status }) => status);
    if (statuses.length === 0 && rejectedUses.some(({ kinds }) => kinds.includes(kind))) return [];
    return (JUDGED_KIND.test(kind) ? ["skipped"] : ["passed", "failed"]).filter((status) => !statuses.includes(status))
      .map((status) => `${kind} is never ${status}`);
  });
}

Deno.test("matrix: each agent has a set-up", () => {
  assert.deepEqual(Object.keys(SETUPS).sort(), AGENTS.map(({ name }) => name).sort());
});

Deno.test("matrix: a kind is reported if its rows, or only their failing checks, are removed", () => {
  const rows = listRows("claude-code");
  const listWithout = (pattern) =>
    listUncoveredKinds(listRequiredKinds(), rows.filter(({ name }) => !pattern.test(name)));
  assert.deepEqual(listWithout(/^answer: deny$/), [
    "steps.answer=deny is never passed",
    "steps.answer=deny is never failed",
  ]);
  assert.deepEqual(listWithout(/^deny of read$/), ["deny of read is never passed", "deny of read is never failed"]);
  assert.deepEqual(listWithout(/^compact, where/), ["steps.compact is never failed"]);
  assert.ok(listWithout(/^output$/).includes("evals(output).pattern is never failed"));
});

for (const { name: agent, limitations } of AGENTS) {
  Deno.test(`matrix: each kind both passes and fails on ${agent}, or is rejected`, () => {
    assert.deepEqual(listUncoveredKinds(listRequiredKinds(), listRows(agent)), []);
  });

  Deno.test(`matrix: each feature in docs/agents.md has a row, and is a "no" only if ${agent} lacks it`, () => {
    const features = [...DOCUMENTED_FEATURES.keys()];
    assert.deepEqual(features.filter((each) => !listRows(agent).some(({ feature }) => feature === each)), []);
    assert.deepEqual(
      features.filter((feature) => DOCUMENTED_FEATURES.get(feature)[agent] !== "yes").sort(),
      Object.keys(limitations).map((key) => FEATURES[key]).sort(),
    );
  });

  Deno.test(`matrix: ${agent} rejects each row that it does not support`, async () => {
    for (const row of listRows(agent).filter(({ rejection }) => rejection)) {
      using directory = writeCase(agent, [row]);
      const [code, message] = row.rejection;
      const error = await planJobs({ paths: [directory.path("case.json")], agents: [agent] }).catch((error) => error);
      assert.ok(error instanceof InputError, `${row.name}: expected an InputError, got ${error}`);
      assert.ok(
        error.diagnostics.some((diagnostic) => diagnostic.code === code && message.test(diagnostic.message)),
        `${row.name}: expected ${code} ${message}, got ${JSON.stringify(error.diagnostics)}`,
      );
    }
  });
}
