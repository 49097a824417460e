import assert from "node:assert/strict";
import { detectFileKind } from "../../lib/case/file_kind.ts";
import { parseYaml } from "../../lib/config/yaml/parse_yaml.ts";

Deno.test("a file's kind follows from its keys, including misspelled ones", () => {
  const rows = [
    ["steps: [{ user: hi }]", "case", false],
    ["imput: hi", "case", false],
    ["steps: [{ run: make }]", "other", false],
    ["{ inputs: {}, runs: {} }", "other", false],
    ["{ name: a, mocks: [] }", "other", true],
    ["{ $schema: a, mocks: [] }", "mocks", true],
    ["- match: {}", "mocks", true],
    ["tols: {}", "mcp", false],
    ["replies: []", "playbook", true],
    ["rules: []", "ruleset", true],
  ];
  for (const [text, kind, hasFormatKey] of rows) {
    assert.deepEqual(detectFileKind(parseYaml(text, "file.yaml")), { kind, hasFormatKey }, text);
  }
});
