import assert from "node:assert/strict";
import { MockSet, parseMocks, parseSpyLog, scoreEval } from "../../mod.ts";
import { spyLine } from "../support/events.ts";

const set = new MockSet(
  parseMocks("- { name: git, match: { contains: git } }"),
  parseMocks(`
- { name: push, match: { tool: bash, pattern: 'git push\\b' }, stub: ok }
- { match: { contains: rm -rf }, deny: no }`),
);
const calls = parseSpyLog(spyLine("git push", "stub", 0) + spyLine("rm -rf x", "deny", 1));

Deno.test("shared declarations come first, and names count over the whole set", () => {
  assert.deepEqual(set.names, ["git", "push", "mock_2"]);
  assert.deepEqual(set.resolve(calls).map(({ mock }) => mock), ["push", "mock_2"]);
  assert.throws(() => new MockSet(set.decls, [set.decls[0]]), /duplicate name "git"/);
});

Deno.test("a plan exists only for an active set, and has rules only for mocks", () => {
  assert.equal(new MockSet().plan, undefined);
  assert.deepEqual(new MockSet([], [], { spy: true }).plan, { rules: null });
  assert.deepEqual(new MockSet([set.decls[0]]).plan, { rules: null });
  assert.equal(set.plan.rules.rules.length, 2);
});

Deno.test("called_in_order needs a call of its own for each step", () => {
  const inOrder = (...mocks) => scoreEval(set, { type: "called_in_order", mocks }, calls);
  assert.equal(inOrder("push", "mock_2").passed, true);
  assert.equal(inOrder("mock_2", "push").summary, "no call to `push` after `mock_2`");
  assert.equal(inOrder("push", "git").passed, false);
});

Deno.test("a failure shows the calls and the nearest miss", () => {
  assert.deepEqual(
    scoreEval(set, { type: "called", mock: "push" }, parseSpyLog(spyLine("ls") + spyLine("git pushy"))).details,
    [
      "observed: Bash(ls), Bash(git pushy)",
      "nearest miss: `push`: tool matched, pattern did not, for Bash(git pushy)",
    ],
  );
});

Deno.test("not_called does not pass on a log from a hook that lacked the mock", () => {
  const { passed, summary } = scoreEval(set, { type: "not_called", mock: "mock_2" }, parseSpyLog(spyLine("rm -rf x")));
  assert.deepEqual([passed, summary], [false, "the hook ran without this mock and let through Bash(rm -rf x)"]);
  assert.throws(() => set.resolve(parseSpyLog(spyLine("ls", "deny", 7))), /use the mocks that the hook had/);
});

Deno.test("an unknown name lists those that are declared", () => {
  assert.throws(() => scoreEval(set, { type: "called", mock: "psuh" }, []), {
    message: 'unknown mock "psuh": did you mean "push"? (declared: git, push, mock_2)',
  });
});
