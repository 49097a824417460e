import assert from "node:assert/strict";
import { whereMatches } from "../../mod.ts";

const matchesPattern = (pattern, text) => whereMatches({ text: { pattern } }, { text });

Deno.test("classes and escapes mean what they do in Rust", () => {
  const rows = [
    ["^\\w+$", "café", true],
    ["^\\d$", "٣", true],
    ["a\\sb", "a\u00a0b", true],
    ["^[\\W]$", "é", false],
    ["^[a\\W]$", "-", true],
    ["^\\D\\S$", "éé", true],
    ["\\u00e9\\u{1F600}", "é😀", true],
    ["^.$", "😀", true],
    ["(?i)ÉA", "éa", true],
    ["a$", "a\n", false],
    ["^\\p{Letter}\\p{sc=Greek}[\\p{lu}]\\P{Script=Latin}$", "éαÉ1", true],
    ["[]a]", "]", true],
    ["(?<n>a){ 2 }", "aa", true],
  ];
  for (const [pattern, text, expected] of rows) assert.equal(matchesPattern(pattern, text), expected, pattern);
});

Deno.test("syntax that RE2 would interpret differently is rejected", () => {
  for (
    const pattern of [
      "[a&&b]",
      "[a--b]",
      "[[a]]",
      "\\<a",
      "(?x)a b",
      "a(?i)+",
      "(?=a)",
      "(a)\\1",
      "a{",
      "\\Qa\\E",
      "[\\w-z]",
    ]
  ) {
    assert.throws(() => matchesPattern(pattern, ""), /invalid regex/, pattern);
  }
});

Deno.test("a pattern that would make a backtracking engine hang terminates", () => {
  assert.equal(matchesPattern("^(a+)+$", `${"a".repeat(50_000)}!`), false);
});
