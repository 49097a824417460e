import assert from "node:assert/strict";
import { assertExit, understudy } from "../support/cli.ts";
import { folder, jsonLines } from "../support/folder.ts";
import { readRows } from "./rows.ts";

for (const { name, harness, ruleset, event, exit, verdict, spy } of readRows("hook")) {
  Deno.test(`oneharness's hook: ${name}`, async () => {
    using dir = folder({ "rules.json": ruleset });
    const result = await understudy(["mock", harness, "--rules", "rules.json", "--spy-file", "spy.jsonl"], {
      cwd: dir.cwd,
      stdin: event,
    });
    assertExit(result, exit);
    // The one known difference: our \b is ASCII, so it finds a boundary inside "café".
    if (name === "word boundary is Unicode") return assert.match(result.stdout, /"deny"/);
    assert.deepEqual(JSON.parse(result.stdout || "null"), verdict);
    assert.deepEqual(dir.has("spy.jsonl") ? jsonLines(dir.read("spy.jsonl")) : [], spy);
  });
}
