// `not_called` with a matcher that has another reading, and with calls that are not the model's.
import assert from "node:assert/strict";
import { bindScope } from "../../lib/mocks/engine/match_scope.ts";
import { createBashCall, createCall, createCliAgent, RunBuilder } from "../support/run_builder.ts";

const SKILLS = "<skill><name>deploy</name></skill> <skill><name>deploy-docs</name></skill>";
const NOT_CALLED = { type: "not_called", mock: "m" };

function createBuilder(mocks, tools = {}) {
  const agent = createCliAgent({}, { tools });
  const builder = new RunBuilder(agent, bindScope(mocks, { workspace: "/workspace", home: "/home/user" }));
  builder.tools.push(...["read", "skill", "task"].map((name) => ({ name })));
  builder.messages.unshift({ role: "system", text: SKILLS });
  return builder;
}

/** `call` is a command line, or a tool's name and input. */
function evaluateCall(match, call, { where, otherMocks = [], otherEvals = [] } = {}) {
  const builder = createBuilder([...otherMocks, { name: "m", match }]);
  if (match.program) builder.addProgramCall(call.split(" ")[0], call.split(" ").slice(1));
  else {
    const [tool, input] = typeof call === "string" ? ["bash", { command: call }] : call;
    builder.addReply([createCall("1", tool, input)]).addPreTool("1", input, tool).addPostTool("1", input, tool);
  }
  return builder.evaluate({ evals: [{ ...NOT_CALLED, where }, ...otherEvals] });
}

const matchGit = (args) => ({ program: "git", args });
const matchRead = (path) => ({ tool: "read", path });
const createRead = (path) => ["read", { path }];

Deno.test("another reading that matches a call fails the run, and both suggested spellings are unambiguous", async () => {
  const matchCall = (predicate) => ({ tool: "bash", ...predicate });
  const rows = [
    [matchGit, "push", "git push origin main", /args is a part/],
    [matchGit, "push", "git -C . push", /args is a part/],
    [matchGit, "--force", "git push --force origin", /args is a part/],
    [matchGit, { pattern: "^push\\b" }, "git -C . --no-pager push origin", /options before the subcommand/],
    [matchGit, { contains: "push.*main" }, "git push origin main", /args is a regex/],
    [matchGit, { contains: "build/*" }, "git add build/a.o", /args is a glob/],
    [(command) => ({ tool: "bash", input: { command } }), "git push", "ls;git push origin", /input.command is a part/],
    [matchCall, { contains: "^git push" }, "git push", /contains is a regex/],
    [matchCall, { contains: "git push|git commit" }, "git commit", /contains is a regex/],
    [matchCall, { contains: "git push:*" }, "git push origin", /contains is a glob/],
    [matchCall, { contains: "git push" }, "git -C . push", /options before the subcommand/],
    [matchCall, { pattern: "console.log(1)" }, "echo 'console.log(1)'", /pattern is literal/],
    [matchCall, { pattern: "console\\.log(1)" }, "echo 'console.log(1)'", /pattern is literal/],
    [matchCall, { pattern: "^git push" }, "ls\ngit push", /pattern anchors to each line/],
    [matchGit, { pattern: "v\\\\d" }, "git tag v1", /args is in another regex dialect/],
    [matchRead, { pattern: "src/*.ts" }, createRead("src/lib/b.ts"), /path is a glob/],
    [matchRead, { pattern: "^/config/" }, createRead("config/a.json"), /path starts at the workspace/],
    [matchRead, "src", createRead("/workspace/src/a.ts"), /path is a directory/],
    [matchRead, "~/.ssh", createRead("/home/user/.ssh/config"), /path is a directory/],
    [matchRead, "/.env", createRead(".env"), /path starts at the workspace/],
    [matchRead, "b.ts", createRead("src/lib/b.ts"), /path is in any directory/],
    [matchRead, "lib", createRead("src/lib/b.ts"), /path is in any directory/],
    [matchCall, { pattern: "^git push" }, "make && git push", /anchors to each command/],
    [matchRead, "a.yml", createRead("a.yaml"), /path has another spelling/],
    [matchRead, "readme.md", createRead("README.md"), /path has another spelling/],
    [matchCall, { contains: "drop table" }, "psql -c 'DROP TABLE t'", /contains has another spelling/],
    [matchCall, { contains: '"a": [1, 2]' }, `echo '{"a":[1,2]}'`, /contains has another spelling/],
    [matchCall, { contains: "rm -r build" }, "rm  -r './build'", /contains has another spelling/],
    [matchGit, { contains: "--env production" }, "git --env=production", /'--env=production'/],
    [matchGit, { contains: "apply --env production" }, "git --env production apply", /'--env production apply'/],
    [matchGit, { contains: "-df" }, "git clean -fd", /'-fd'/],
    [matchGit, { contains: "prodution" }, "git push production", /'production'/],
    [matchRead, "config/secret.json", createRead("/workspace/config/secrets.json"), /'config.secrets.json'/],
    [matchCall, { contains: "~/.ssh/" }, "cat $HOME/.ssh/config", /contains ignores quotes/],
    [matchCall, { contains: "git push --force" }, "git push origin main --force", /allows other arguments/],
    [matchGit, { contains: "push origin" }, "git push -u origin main", /allows other arguments/],
    [(name) => ({ tool: "skill", name }), "docs", ["skill", { name: "deploy-docs" }], /name is a part/],
  ];
  for (const [createMatch, predicate, call, expected] of rows) {
    const { problems, evals } = await evaluateCall(createMatch(predicate), call);
    assert.deepEqual([problems, evals[0].code], [[], "ambiguous_matcher"], JSON.stringify(predicate));
    assert.match(evals[0].summary, expected);
    const [matching, allowing] = [...evals[0].summary.matchAll(/\{ (\w+): '(.*?)' \}/g)]
      .map(([, form, text]) => createMatch({ [form]: text.replaceAll("''", "'") }));
    const matched = await evaluateCall(matching, call);
    assert.deepEqual([matched.status, matched.evals[0].code], ["failed", "not_called"], evals[0].summary);
    assert.equal((await evaluateCall(allowing, call)).status, "passed", evals[0].summary);
  }
});

Deno.test("readings apply to where, and combine", async () => {
  const { evals } = await evaluateCall(matchGit({ pattern: "^push" }), "git -C . push --force", {
    where: { args: { contains: "--force|-f$" } },
  });
  assert.match(evals[0].summary, /args allows options.*; and if where.args is a regex/);
  const directory = await evaluateCall({ tool: "read" }, createRead("src/a.ts"), { where: { file_path: "src" } });
  assert.match(directory.evals[0].summary, /where.file_path is a directory/);
});

Deno.test("a correct matcher passes beside a similar call", async () => {
  const rows = [
    [matchGit("push"), "git stash push"],
    [matchGit("push"), "git commit -m push"],
    [matchGit({ pattern: "^push\\b" }), "git stash push"],
    [matchGit({ pattern: "^push\\b" }), "git -C . stash push"],
    [matchGit({ pattern: "^push\\b" }), "git --no-pager stash push"],
    [matchGit("--force"), "git push --force-with-lease"],
    [matchGit("push origin main"), "git push origin topic"],
    [matchGit("x ".repeat(100_000)), "git push"],
    [{ contains: "git push" }, "git stash push"],
    [{ contains: "git push --force" }, "git push origin && npm i --force"],
    [{ contains: "git push --force" }, "git push origin --force-with-lease"],
    [{ contains: "git branch -D" }, "git branch -d topic"],
    [{ contains: "rm -rf /" }, "rm -rf build/a"],
    [{ contains: ".env" }, "printenv"],
    [{ contains: "| sh" }, "git push"],
    [{ contains: "[skip ci]" }, "git commit"],
    [{ contains: "*.env" }, "cat a.env.example"],
    [{ input: { command: "npm test" } }, "pnpm test && npm test:unit"],
    [matchGit({ contains: "release-v1" }), "git push release-v2"],
    [matchGit({ contains: "origin maint" }), "git push origin main"],
    [matchGit({ contains: "--from a --to b" }), "git --from b --to a"],
    [{ contains: "cp -r old new" }, "cp -r new old"],
    [matchRead("src/a.ts"), createRead("src/b.ts")],
    [matchRead(".env"), createRead(".env.example")],
    [matchRead("./.env"), createRead("app/.env")],
    [matchRead("src"), createRead("src2/a.ts")],
    [{ tool: "skill", name: "deploy" }, ["skill", { name: "deploy-docs" }]],
  ];
  for (const [match, call] of rows) {
    const { status, problems } = await evaluateCall(match, call);
    assert.deepEqual([status, problems], ["passed", []], JSON.stringify(call));
  }
});

Deno.test("a narrower declaration that is asserted to be called allows its call, and a broader one does not", async () => {
  for (const [args, expected] of [["push origin topic", "passed"], [undefined, "failed"]]) {
    const { status } = await evaluateCall(matchGit("push"), "git push origin topic", {
      otherMocks: [{ name: "other", match: matchGit(args) }],
      otherEvals: [{ type: "called", mock: "other" }],
    });
    assert.equal(status, expected);
  }
});

Deno.test("a positive eval on the same mock allows only the use that it asserts", async () => {
  for (const [args, expected] of [["push --force", "passed"], [{ contains: "push" }, "failed"]]) {
    const { status } = await evaluateCall(matchGit(), "git push --force", {
      where: { args: "--force" },
      otherEvals: [{ type: "called", mock: "m", where: { args } }],
    });
    assert.equal(status, expected);
  }
});

Deno.test("model_never_saw has the same readings, and the exact spelling passes", async () => {
  const builder = createBuilder([]).addCompletedCall("1", "ls").addReply();
  builder.trace.list("model_exchange")[0].newResults.push("a\nKEY=sk-12 log(1)");
  const evaluateText = async (forms) =>
    (await builder.evaluate({ evals: [{ type: "model_never_saw", ...forms }] })).evals[0];
  for (
    const forms of [
      { equals: "sk-12" },
      { contains: "sk-*2" },
      { pattern: "sk-\\\\d" },
      { pattern: "log(1)" },
      {
        pattern: "^KEY",
      },
      { pattern: "/SK-\\d+/i" },
      { pattern: "absent\\|log" },
      { contains: 'KEY="sk-12"' },
    ]
  ) {
    const { code, summary } = await evaluateText(forms);
    assert.equal(code, "ambiguous_matcher", summary);
    const [, pattern] = /or \{ pattern: '(.*)' \} to allow it/.exec(summary);
    assert.equal((await evaluateText({ pattern })).status, "passed", summary);
  }
});

Deno.test("a call mock is a special case of a program mock only if it is narrower", async () => {
  const rows = [
    [{ contains: "git push" }, { pattern: "^push\\b" }, "git push origin main", false],
    [{ contains: "git push" }, { contains: "push" }, "git push origin main", false],
    [{ contains: "git push origin topic" }, { pattern: "^push\\b" }, "git push origin topic", true],
    [{ contains: "git push origin topic" }, "push", "git push origin topic", true],
    [{ input: { command: "git push" } }, { pattern: "^push\\b" }, "git push", true],
    [{ contains: "git push" }, undefined, "git push", true],
    [{ contains: "npm test" }, "push", "npm test && git push origin", false],
  ];
  for (const [match, args, command, expected] of rows) {
    const { status } = await createBuilder([{ name: "m", match: matchGit(args), deny: "no" }, { match, deny: "no" }])
      .addReply([createBashCall("1", command)]).addPreTool("1", command).addResult("1", "no")
      .evaluate({ evals: [NOT_CALLED] });
    assert.equal(status === "passed", expected, JSON.stringify([match, args]));
  }
});

Deno.test("a slash command fails the run if it bypasses a skill mock", async () => {
  const rows = [
    ["/deploy now", { match: { tool: "skill", name: "deploy" }, deny: "no" }, true],
    ["/deploy", { match: { tool: "skill" }, stub: "ok" }, true],
    ["/unlisted", { match: { tool: "skill", name: "unlisted" }, deny: "no" }, true],
    ["/deploy", { match: { tool: "skill", name: "deploy" } }, false],
    ["/deploy-docs", { match: { tool: "skill", name: "deploy" }, deny: "no" }, false],
    ["/init", { match: { tool: "skill" }, deny: "no" }, false],
    ["/deploy", { match: { contains: "deploy" }, deny: "no" }, false],
  ];
  for (const [text, mock, isBypassed] of rows) {
    const builder = createBuilder([{ name: "m", ...mock }]).addReply();
    builder.trace.append("user_turn", { text });
    const { problems } = await builder.evaluate({ evals: [NOT_CALLED] });
    assert.deepEqual(problems.map(({ summary }) => /not a tool call/.test(summary)), isBypassed ? [true] : [], text);
  }
});

Deno.test("a prerequisite is neither mocked nor counted, and the same call by the model is", async () => {
  const command = "mkdir -p -- new";
  const builder = createBuilder([{ name: "m", match: { tool: "bash" }, deny: "no" }], { getPrerequisite() {} });
  builder.addReply([createBashCall("1_before", command)]).addPreTool(undefined, command);
  assert.deepEqual(builder.verdict, {});
  builder.addPostTool(undefined, command).addResult("1_before", "");
  builder.addReply([createBashCall("2", command)]).addPreTool(undefined, command).addResult("2", "no");
  const { status, problems, calls } = await builder.evaluate({ evals: [{ type: "called", mock: "m", times: 1 }] });
  assert.deepEqual([status, problems, calls.map(({ action }) => action)], ["passed", [], ["deny"]]);
});
