import assert from "node:assert/strict";
import { InputError, MockSet, parseMocks, parseSpyLog } from "../../mod.ts";
import { mapCollectingErrors } from "../../lib/core/map_collecting_errors.ts";

function getDiagnostics(run) {
  try {
    run();
  } catch (error) {
    assert.ok(error instanceof InputError);
    assert.deepEqual(error.faults, error.diagnostics.map(({ message }) => message));
    return error.diagnostics;
  }
  assert.fail("expected an InputError");
}

Deno.test("each problem in a file has a code and a location", () => {
  const rows = [
    ["a: [", "syntax_error", 1, 5],
    ["a: 1\n---\nb: 2", "multiple_documents", 3, 1],
    ["a: !Ref b", "unsupported_tag", 1, 4],
    ["a: !contains(b,c)", "unsupported_tag", 1, 18],
    ["tag: 1\ntag: 2", "duplicate_key", 2, 1],
    ["- match: { tool: [] }", "invalid_type", 1, 12],
    ["- match: { pattern: ( }", "invalid_regex", 1, 12],
    ["- match: {}", "empty_matcher", 1, 3],
  ];
  for (const [text, code, line, column] of rows) {
    const [diagnostic] = getDiagnostics(() => parseMocks(text, "a:1.yaml"));
    assert.deepEqual([diagnostic.code, diagnostic.location], [code, { file: "a:1.yaml", line, column }], text);
  }
  assert.equal(getDiagnostics(() => parseSpyLog("\n{"))[0].location.line, 2);
});

Deno.test("each unknown key has its own diagnostic", () => {
  const diagnostics = getDiagnostics(() => parseMocks("- match: { tool: a }\n  stubb: b\n  nane: c", "m"));
  assert.deepEqual(diagnostics.map(({ code, message }) => [code, message]), [
    ["unknown_key", 'm:2:3: mocks[0]: unknown key "stubb": did you mean "stub"?'],
    ["unknown_key", 'm:3:3: mocks[0]: unknown key "nane": did you mean "name"?'],
  ]);
});

Deno.test("a number is text in a file, and an error without a location in code", () => {
  assert.deepEqual(parseMocks("- match: { contains: 1.50 }"), [{ match: { contains: "1.50" } }]);
  assert.deepEqual(getDiagnostics(() => new MockSet([{ match: { contains: 1.5 } }])), [
    { code: "invalid_type", message: "mocks[0]: match.contains: is 1.5: expected text, so put it in quotes" },
  ]);
});

Deno.test("InputError takes strings, and collected errors keep their distinct diagnostics", async () => {
  const problems = ["a", { code: "usage", message: "b" }, ["a", "c"]];
  await assert.rejects(mapCollectingErrors(problems, (problem) => Promise.reject(new InputError(problem))), {
    message: "a\nb\nc",
    diagnostics: [{ code: "invalid_input", message: "a" }, problems[1], { code: "invalid_input", message: "c" }],
  });
});
