import assert from "node:assert/strict";
import { toJson } from "../../lib/json/to_json.ts";
import { parseMocks } from "../../mod.ts";

Deno.test("all issues are reported at once, each with its position, declaration and cause", () => {
  const text =
    "- name: push\n  match: { tool: bash }\n  stubb: ok\n- match: { pattern: '(' }\n  stub: { output: a, exit_code: 300 }\n";
  assert.throws(() => parseMocks(text, "mocks.yaml"), {
    faults: [
      'mocks.yaml:3:3: mock "push": unknown key "stubb": did you mean "stub"?',
      'mocks.yaml:4:12: mocks[1]: match.pattern: invalid regex "(": missing closing ): `(`',
      "mocks.yaml:5:22: mocks[1]: stub.exit_code: is 300: the most is 255",
    ],
  });
});

Deno.test("a matcher that can never match is rejected", () => {
  const issues = {
    'pattern: "git\\b"': /holds a backspace/,
    'pattern: "git\\s"': /single quotes/,
    "tool: 'Bash|Read'": /can never match: it is compared whole/,
    "tool: mcp__*": /no wildcards/,
    "tool: ' bash'": /no space around it/,
    "input: { force: true }": /put it in quotes/,
    "program: git push": /match the rest with args/,
    "program: /bin/rm": /write "rm"/,
    "program: cd": /built into the shell/,
    "program: git, contains: push": /cannot stand beside program: use args/,
    "tool: bash, args: push": /needs program/,
    "contains: '{{understudy.workspce}}'": /the only placeholder here/,
  };
  for (const [match, reason] of Object.entries(issues)) {
    assert.throws(() => parseMocks(`- match: { ${match} }`), reason, match);
  }
});

Deno.test("merge keys add missing keys, and the first map takes precedence", () => {
  const text = `
- &a { match: { tool: a }, rewrite: &one { x: 1, y: 1 } }
- { <<: *a, rewrite: { x: 0, <<: [*one, { y: 2, z: 12345678901234567890 }], "<<": text } }`;
  const [, { match, rewrite }] = parseMocks(text);
  assert.deepEqual([match, toJson(rewrite)], [{ tool: "a" }, '{"x":0,"<<":"text","y":1,"z":12345678901234567890}']);
  assert.throws(() => parseMocks("- { match: { <<: a } }"), /<< takes a map/);
});

Deno.test("an unfinished or unusable action does not turn a mock into a spy", () => {
  const issues = {
    "deny:": /deny: has no value/,
    "stub: null": /stub: has no value/,
    "stub: { exit_code: 1 }": /stub.output: is missing/,
    "stub: { output: a, stderr: b }": /only for a program's stub/,
    "deny: # why": /deny: has no value/,
    'stub: "a\\0b"': /holds a NUL/,
    "stub: []": /must not be empty/,
    "stub: a\n  stub: b": /duplicate key "stub"/,
    "rewrite: ls": /expected a map/,
  };
  for (const [action, reason] of Object.entries(issues)) {
    assert.throws(() => parseMocks(`- match: { tool: bash }\n  ${action}`), reason, action);
  }
});

Deno.test("text that looks like a number keeps its source text", () => {
  assert.deepEqual(
    parseMocks("- match: { contains: 1.10 }\n- match: { contains: 0x1F }").map(({ match }) => match.contains),
    ["1.10", "0x1F"],
  );
});

Deno.test("a bracket may close under its key, as formatters write it", () => {
  const text =
    "- match: {\n    tool: bash,\n  }\n  stub: [\n    a,\n  ]\n- match: { tool: x }\n  stub: |\n    {\n    }\n";
  assert.deepEqual(parseMocks(text), [{ match: { tool: "bash" }, stub: ["a"] }, {
    match: { tool: "x" },
    stub: "{\n}\n",
  }]);
});
