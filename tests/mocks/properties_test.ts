import assert from "node:assert/strict";
import * as fc from "fast-check";
import { createVisibleStubCommand } from "../../lib/mocks/formats/stub_command.ts";
import { compileRules, decide, declMatches, InputError, parseSpyLog, stubCommand } from "../../mod.ts";
import { exec } from "../support/cli.ts";
import { spyLine } from "../support/events.ts";

const createStringArbitrary = (...units) => fc.string({ unit: fc.oneof(...units) });

Deno.test("a stub's output and exit code come back unchanged from a real sh", async () => {
  const tricky = fc.constantFrom(
    "'",
    '"',
    "\\",
    "\\n",
    "%s",
    "$(id)",
    "`id`",
    "$HOME",
    "\n",
    "\r",
    "\x1b",
    "\x85",
    "7",
    "\\c",
    "!",
    "-n",
    "*",
    ";",
  );
  const output = createStringArbitrary(tricky, fc.string({ unit: "binary", maxLength: 3 })).filter((text) =>
    !text.includes("\0")
  );
  await fc.assert(
    fc.property(output, fc.integer({ min: 0, max: 255 }), async (text, code) => {
      const visible = createVisibleStubCommand(text, code);
      assert.doesNotMatch(visible, /[^\P{Cc}\n\t]/u);
      for (const command of new Set([stubCommand(text, code), visible])) {
        assert.deepEqual(await exec(["sh", "-c", command]), { code, stdout: `${text}\n`, stderr: "" });
      }
    }),
    { seed: 2, numRuns: 200, examples: [["x".repeat(120 * 1024 - 2), 0], ["", 255]] },
  );
});

Deno.test("stubCommand rejects what a shell cannot carry", () => {
  for (const args of [["a\0b"], ["\ud800"], ["x".repeat(200_000)], ["a", 256], ["a", -1], ["a", 1.5]]) {
    assert.throws(() => stubCommand(...args), InputError);
  }
});

Deno.test("a spy and a mock with the same matcher agree on every call", async () => {
  const word = fc.constantFrom("git", "push", "é", "1", "true", "bash", "command", 'a"', "[1]");
  const pattern = fc.constantFrom("git\\s+push", "(?i)BASH", "\\d", "é|true", '"command"', "^git", "\\w$");
  const some = (shape) => fc.record(shape, { requiredKeys: [] }).filter((map) => Object.keys(map).length > 0);
  const field = fc.constantFrom("command", "n");
  const input = fc.dictionary(field, fc.oneof(word, some({ equals: word, contains: word, pattern })), { minKeys: 1 });
  const criteria = { tool: fc.constantFrom("bash", "READ"), contains: word, pattern, input };
  const match = fc.oneof(some(criteria), ...Object.entries(criteria).map(([key, each]) => fc.record({ [key]: each })));
  const value = fc.oneof(
    word,
    fc.array(word, { maxLength: 3 }).map((words) => words.join(" ")),
    fc.constantFrom(1, true, [1], null),
  );
  const call = fc.record({
    tool: fc.constantFrom("Bash", "read", null),
    input: fc.option(fc.dictionary(field, value)),
  });
  const outcomes = { true: 0, false: 0 };
  await fc.assert(
    fc.property(match, call, (match, call) => {
      const covered = declMatches({ match }, call);
      outcomes[covered]++;
      assert.equal(decide(compileRules([{ match, deny: "no" }]), call.tool, call.input) !== undefined, covered);
    }),
    { seed: 3, numRuns: 2000 },
  );
  assert.ok(outcomes.true > 50 && outcomes.false > 50, JSON.stringify(outcomes));
});

Deno.test("a spy log that is truncated inside a line is an error with that line's number", async () => {
  await fc.assert(
    fc.property(fc.array(fc.string({ unit: "binary" }), { minLength: 1 }), fc.nat(), (commands, at) => {
      const lines = commands.map((command) => spyLine(command));
      assert.deepEqual(parseSpyLog(lines.join("")).map(({ input }) => input.command), commands);
      const last = lines.pop();
      const cut = lines.join("") + last.slice(0, 1 + at % (last.length - 2));
      assert.throws(() => parseSpyLog(cut), new RegExp(`cannot read line ${commands.length}:`));
    }),
    { seed: 4, numRuns: 300 },
  );
});
