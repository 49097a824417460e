import assert from "node:assert/strict";
import { decide, declMatches, MockSet, scoreEval, wrapTools } from "../../mod.ts";

const matchesTool = (match, tool, input = {}) => declMatches({ match }, { tool, input });

Deno.test("bash means each agent's shell, and each agent's name means the others, but not in a ruleset", () => {
  for (const tool of ["Bash", "Shell", "run_shell_command", "developer__shell", "exec_command"]) {
    assert.ok(matchesTool({ tool: "bash" }, tool) && matchesTool({ tool }, "Bash"), tool);
  }
  assert.ok(
    matchesTool({ tool: "bash" }, "terminal") && !matchesTool({ tool: "terminal" }, "bash") &&
      !matchesTool({ tool: "bash" }, "Read"),
  );
  assert.equal(
    decide({ rules: [{ match: { tool: "bash" }, action: { deny: { message: "no" } } }] }, "Shell", {}),
    undefined,
  );
});

Deno.test("contains and pattern search the unescaped strings, and the JSON", () => {
  const input = { command: 'cd .\ntouch "a b"', edits: [{ text: "C:\\x" }] };
  const found = [{ pattern: "\\btouch\\b" }, { pattern: "^cd" }, { contains: '"a b"' }, { contains: ".\nt" }, {
    contains: "C:\\x",
  }, { contains: '"command":' }];
  for (const match of found) assert.ok(matchesTool(match, "Bash", input), JSON.stringify(match));
  for (const match of [{ pattern: "^touch" }, { contains: '"a c"' }]) assert.ok(!matchesTool(match, "Bash", input));
});

Deno.test("not_called allows a call that an earlier mock intercepted only for a special case or a catch-all", async () => {
  const rows = [
    [{ contains: "git push origin topic" }, { contains: "git push" }, "git push origin topic", true],
    [{ pattern: "git push.* topic$" }, { pattern: "^git\\s+push\\b" }, "git push -u origin topic", true],
    [
      { contains: "git push origin topic" },
      { contains: "git push" },
      "git push origin topic; git push origin topic",
      true,
    ],
    [{ contains: "npm test" }, { tool: "bash" }, "npm test && ls", true],
    [{ contains: "npm test" }, { pattern: "." }, "npm test && ls", true],
    [{ contains: "npm test" }, { contains: "--force" }, "npm test", true],
    [{ contains: "npm test" }, { contains: "--force" }, "npm test && git push --force", false],
    [
      { contains: "git push origin topic" },
      { contains: "git push" },
      "git push origin topic && git push origin main",
      false,
    ],
    [{ contains: "git push" }, { contains: "git push --force" }, "git push --force", false],
    [{ pattern: "git.*main" }, { contains: "--force" }, "git push --force main", false],
    [{ tool: "bash" }, { contains: "rm" }, "rm x", false],
    [{ contains: "push" }, { contains: "push" }, `push ${"word ".repeat(20_000)}`, true],
  ];
  for (const [first, match, command, passed] of rows) {
    const set = new MockSet([{ match: first, stub: "ok" }, { name: "m", match, deny: "no" }]);
    const { tools, calls } = wrapTools(set, { bash() {} });
    await tools.bash({ command });
    assert.equal(scoreEval(set, { type: "not_called", mock: "m" }, calls).passed, passed, command.slice(0, 80));
  }
});

Deno.test("not_called fails when a field is a misspelled field of a call that it would match", () => {
  const calls = [{ tool: "read", input: { file_path: ".env" }, action: "allow", rule: null, mock: null }];
  const score = (match, where) =>
    scoreEval(new MockSet([{ name: "m", match }]), { type: "not_called", mock: "m", where }, calls);
  assert.match(score({ input: { filePth: ".env" } }).summary, /no field "filePth": did you mean "file_path"/);
  assert.ok(!score({ tool: "read" }, { file_pth: ".env" }).passed);
  assert.ok(score({ tool: "read" }, { file_pth: "other" }).passed && score({ tool: "read" }, { limit: "1" }).passed);
});

Deno.test("the workspace's placeholder is filled in, as literal text in a regex, or rejected", () => {
  const decls = [{
    match: { pattern: "^{{understudy.workspace}}/" },
    rewrite: { pattern: "{{understudy.workspace}}" },
  }];
  const [{ match, rewrite }] = new MockSet(decls, [], { workspace: "/a (1)" }).decls;
  assert.deepEqual([match.pattern, rewrite.pattern], ["^/a \\(1\\)/", "/a (1)"]);
  assert.throws(() => new MockSet(decls), /the option workspace/);
});

Deno.test("wrapTools takes a class's methods, and rejects what it could not apply", async () => {
  class Base {
    #count = 0;
    next() {
      return ++this.#count;
    }
  }
  class Tools extends Base {
    region = "eu";
    get broken() {
      throw new Error("read");
    }
    refund = (input) => input;
  }
  const wrap = (decl) => wrapTools(new MockSet([decl]), new Tools()).tools;
  const tools = wrap({ match: { tool: "refund" }, stub: "ok" });
  assert.deepEqual([Object.keys(tools), await tools.next(), await tools.refund()], [["next", "refund"], 1, "ok"]);
  assert.throws(() => wrap({ match: { tool: "refnud" }, deny: "no" }), /did you mean "refund"/);
  assert.throws(() => wrap({ match: { tool: "refund" }, stub: undefined }), /stub: has no value/);
  assert.throws(() => wrap({ match: { program: "git" } }), /only under understudy run/);
  await assert.rejects(
    wrap({ match: { tool: "refund" }, rewrite: { ordr: 1 } }).refund({ order: 7 }),
    /did you mean "order"/,
  );
});
