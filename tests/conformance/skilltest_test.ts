import assert from "node:assert/strict";
import { describeRecords, InputError, MockSet, parseMocks, scoreEval } from "../../mod.ts";
import { assertExit, assertRefused, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { readRows } from "./rows.ts";

for (const { name, file, ruleset, rejected } of readRows("mocks-files")) {
  Deno.test(`skilltest's mocks file: ${name}`, async () => {
    using dir = folder({ "mocks.yaml": file });
    const result = await understudy(["--mocks", "mocks.yaml"], { cwd: dir.cwd });
    if (rejected) return assertRefused(result, /^mocks\.yaml:\d+:\d+: /);
    assertExit(result);
    assert.deepEqual(JSON.parse(result.stdout), ruleset);
  });
}

for (const row of readRows("evals")) {
  Deno.test(`skilltest's eval: ${row.name}`, async () => {
    const set = new MockSet(parseMocks(row.mocks));
    const log = row.calls.map(({ tool, input, action, rule }) =>
      JSON.stringify({ harness: "claude-code", event: { tool_name: tool, tool_input: input }, action, rule })
    );
    using dir = folder({ "mocks.yaml": row.mocks, "case.json": { evals: [row.eval] }, "spy.jsonl": log.join("\n") });
    const checked = await understudy(["check", "case.json", "--mocks", "mocks.yaml", "--spy-file", "spy.jsonl"], {
      cwd: dir.cwd,
    });
    assertExit(checked, row.rejected ? 2 : row.passed ? 0 : 1);
    if (row.rejected) return assert.throws(() => scoreEval(set, row.eval, row.calls), InputError);
    const { passed, count } = scoreEval(set, row.eval, row.calls);
    assert.deepEqual([passed, count], [row.passed, row.count]);
    if (row.observed !== null) assert.equal(describeRecords(row.calls), row.observed);
    assert.deepEqual(set.resolve(row.calls).map(({ mock }) => mock), row.resolved);
  });
}
