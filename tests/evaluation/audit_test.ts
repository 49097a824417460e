// Each check of the audits, with a run that only it fails and a similar run that passes.
import assert from "node:assert/strict";
import { inspect } from "node:util";
import { codex } from "../../lib/agents/codex/adapter.ts";
import { redactResult } from "../../lib/reporters/redact_result.ts";
import { Redactor } from "../../lib/reporters/redactor.ts";
import { COMMAND_AGENT, createBashCall, createCall, createCliAgent, RunBuilder } from "../support/run_builder.ts";

const STUB = { name: "m", match: { contains: "push" }, stub: "ok" };
const DENY = { name: "m", match: { contains: "push" }, deny: "no" };
const REWRITE = { name: "m", match: { contains: "push" }, rewrite: { command: "safe" } };
const SPY = { name: "m", match: { contains: "push" } };
const GIT = { name: "git", match: { program: "git" } };
const BLOCKED = { outcome: "blocked", blockedBy: "hook", reason: "Not here." };

const startPush = (agent, ...mocks) => new RunBuilder(agent, mocks).addReply([createBashCall("1", "push")]);
const startHookedPush = (agent, ...mocks) => startPush(agent, ...mocks).addPreTool("1", "push");
const withShimLog = (builder, fields) => (Object.assign(builder.shimLog, fields), builder);

function testPasses(name, outcomes, evaluate) {
  Deno.test(`passes: ${name}`, async () => {
    const { status, problems, calls } = await evaluate();
    assert.deepEqual([problems, status, calls.map(({ outcome }) => outcome)], [[], "passed", outcomes]);
  });
}

function testFails(name, cause, evaluate, expectedStatus = "failed") {
  Deno.test(`fails: ${name}`, async () => {
    const { status, problems } = await evaluate();
    assert.equal(problems.length, 1, JSON.stringify(problems));
    assert.match(problems[0].summary, cause);
    assert.match(problems[0].code, /^[a-z_]+$/);
    assert.equal(status, expectedStatus);
  });
}

// Stubs, denies and rewrites.
testPasses(
  "a stub that ran, whatever the model got",
  ["mocked"],
  () => startHookedPush(createCliAgent(), STUB).addReceipt().addResult("1", "cut").evaluate(),
);
testPasses("a stub that was started in the background", ["mocked"], () => {
  const builder = startHookedPush(createCliAgent(), STUB);
  return builder.addPostTool("1", builder.verdict.hookSpecificOutput.updatedInput).addResult("1", "").evaluate();
});
testFails(
  "a stub that did not run, though its text came back",
  /stub of bash\(push\) did not run/,
  () => startHookedPush(COMMAND_AGENT, STUB).addResult("1", "ok").evaluate(),
);
testFails(
  "a stub that lost",
  /lost to another hook.*bash\(x; push\) ran/,
  () => startHookedPush(createCliAgent(), STUB).addPostTool("1", "x; push").addResult("1", "ok").evaluate(),
);
testPasses(
  "a stub behind a guard",
  ["blocked"],
  () => startHookedPush(createCliAgent({ 1: BLOCKED }), STUB).addResult("1", "Not here.").evaluate(),
);
testPasses(
  "a deny that the model was told of",
  ["mocked"],
  () => startHookedPush(COMMAND_AGENT, DENY).addResult("1", '"Denied:\\nno"').evaluate(),
);
testFails(
  "a deny whose message is only part of a word",
  /did not reach the model/,
  () => startHookedPush(COMMAND_AGENT, DENY).addResult("1", "nothing").evaluate(),
);
testFails(
  "a deny of a call that ran",
  /lost to another hook/,
  () => startHookedPush(createCliAgent(), DENY).addPostTool("1", "push").addResult("1", "no").evaluate(),
);
testPasses(
  "a deny of a nested call",
  ["mocked"],
  () =>
    new RunBuilder(COMMAND_AGENT, [DENY]).addReply([createCall("1", "bash", {})]).addPreTool("inner", "push").addResult(
      "1",
      "no",
    ).evaluate(),
);
testPasses(
  "a rewrite that ran",
  ["mocked"],
  () => startHookedPush(createCliAgent(), REWRITE).addPostTool("1", "safe").addResult("1", "").evaluate(),
);
testPasses(
  "a rewrite that is still running",
  ["mocked"],
  () =>
    withShimLog(startHookedPush(createCliAgent({ 1: { outcome: "ran" } }), REWRITE), { shells: ["safe"] }).addResult(
      "1",
      "",
    ).evaluate(),
);
testPasses(
  "a rewrite with a receipt",
  ["mocked"],
  () => startHookedPush(COMMAND_AGENT, REWRITE).addReceipt().addResult("1", "").evaluate(),
);
testFails(
  "a rewrite that lost",
  /lost to another hook/,
  () => startHookedPush(createCliAgent(), REWRITE).addPostTool("1", "push").addResult("1", "").evaluate(),
);
testFails(
  "a rewrite with no receipt",
  /rewrite of bash\(push\) did not run/,
  () => startHookedPush(COMMAND_AGENT, REWRITE).addResult("1", "").evaluate(),
);
testFails("a rewrite of a field that only another tool has", /no field "path" to rewrite/, () => {
  const builder = startHookedPush(COMMAND_AGENT, { ...REWRITE, rewrite: { path: "x" } });
  return builder.addResult("1", builder.verdict.hookSpecificOutput.permissionDecisionReason).evaluate();
});

testPasses(
  "a rewrite that the user's own agent need not prove",
  [null],
  () =>
    new RunBuilder(COMMAND_AGENT, [{ match: { contains: "a" }, rewrite: { path: "b" } }]).addReply([
      createCall("1", "read", { path: "a" }),
    ])
      .addPreTool("1", { path: "a" }, "read").addResult("1", "").evaluate(),
);
testFails(
  "a deny whose message came with another result",
  /did not reach the model/,
  () =>
    startHookedPush(COMMAND_AGENT, DENY).addResult("1", "pushed").addReply([createBashCall("2", "ls")]).addPreTool(
      "2",
      "ls",
    ).addResult("2", "no").evaluate(),
);

const evaluateRead = (ran) =>
  new RunBuilder(createCliAgent(), [{ match: { contains: "prod" }, rewrite: { path: "./a" } }]).addReply([
    createCall("1", "read", { path: "/w/prod/a" }),
  ])
    .addPreTool("1", { path: "/w/prod/a" }, "read").addPostTool("1", { path: ran }, "read").addResult("1", "")
    .evaluate();
testPasses("a rewritten path that was made absolute", ["mocked"], () => evaluateRead("/w/a"));
testFails("a rewritten path that stayed as it was", /lost to another hook/, () => evaluateRead("/w/prod/a"));
testFails("a rewritten path that became a number", /lost to another hook/, () => evaluateRead(7));
testFails("a rewritten path that became another", /lost to another hook/, () => evaluateRead("/w/b"));

// Outcomes.
testPasses("a use of a program", ["mocked"], () => {
  const builder = new RunBuilder(COMMAND_AGENT, [{ ...GIT, stub: "ok" }]);
  builder.addProgramCall("git", [], { action: "stub", rule: 0, mock: "git" });
  return builder.evaluate({ evals: [{ type: "called", mock: "git" }] });
});
Deno.test("a call is evaluated by its own result, and not by that of one beside it", async () => {
  const resolveOutcome = ({ result }) => result === "stop" ? BLOCKED : { outcome: "ran" };
  const builder = new RunBuilder(createCliAgent({}, { report: { resolveOutcome } }));
  builder.addReply([createBashCall("1", "a"), createBashCall("2", "b")]).addPreTool("1", "a").addPreTool("2", "b")
    .addResult("1", "stop");
  assert.deepEqual((await builder.evaluate()).calls.map(({ outcome }) => outcome), ["blocked", "ran"]);
});
const REJECTED = { 1: { outcome: "rejected", reason: "Bad." } };
testFails(
  "a scripted call that is rejected",
  /rejected bash\(push\): Bad/,
  () => startPush(createCliAgent(REJECTED)).addResult("1", "Bad.").evaluate(),
);
testPasses(
  "a real model's call that is rejected",
  ["rejected"],
  () => startPush(createCliAgent(REJECTED)).addResult("1", "Bad.").evaluate({ playbook: null }),
);
testFails(
  "a call to a tool that is not on offer",
  /no such tool: did you mean "bash"/,
  () => new RunBuilder().addReply([createCall("1", "bsah", {})]).addResult("1", "").evaluate(),
);
testFails(
  "an agent CLI's call with no evidence",
  /cannot tell what became of/,
  () => startHookedPush(createCliAgent()).addResult("1", "").evaluate(),
);
testPasses(
  "the user's own agent's call with no evidence",
  [null],
  () => startHookedPush(COMMAND_AGENT).addResult("1", "").evaluate(),
);
testPasses(
  "a nested call that a shell ran",
  ["ran"],
  () =>
    withShimLog(new RunBuilder(createCliAgent()).addReply().addPreTool("x", "sleep 9"), { shells: ["sleep 9"] })
      .evaluate(),
);
testFails(
  "a diagnostic in the agent's report",
  /dropped/,
  () =>
    new RunBuilder(createCliAgent({}, { report: { diagnostics: [{ code: "setup_dropped", message: "dropped" }] } }))
      .evaluate(),
);
testFails("an event that cannot be matched", /neither tool_name nor tool_input/, () => {
  const builder = new RunBuilder();
  builder.postEvent("{}");
  return builder.addReply().addResult(undefined, "understudy: the hook event has neither tool_name nor tool_input")
    .evaluate();
});
testFails("another exit status", /exited with status 7/, () => new RunBuilder().evaluate({ exitCode: 7 }), "error");

Deno.test("a call that a guard stopped before our hook counts as tried", async () => {
  const builder = startPush(createCliAgent({ 1: BLOCKED }), STUB).addResult("1", "Not here.");
  const { problems, evals, calls } = await builder.evaluate({ evals: [{ type: "not_called", mock: "m" }] });
  assert.deepEqual([problems, evals[0].status, calls[0].blocked_by], [[], "failed", "hook"]);
});

// The hook's view.
testFails(
  "a covered call that the hook never saw",
  /`m` covers bash\(push\), but it got a result/,
  () => startPush(COMMAND_AGENT, SPY).addResult("1", "").evaluate(),
);
testFails(
  "a covered call that the hook saw changed",
  /`m` covers bash\(push\), but the hook was given/,
  () => startPush(createCliAgent(), SPY).addPreTool("1", "p").addPostTool("1", "p").addResult("1", "").evaluate(),
);
testFails("a field that the hook is not given", /`m` covers .*, but the hook was given/, () => {
  const builder = new RunBuilder(createCliAgent({}, { tools: { toHookCall: codex.tools.toHookCall } }), [{
    name: "m",
    match: { input: { workdir: "/" } },
  }]);
  return builder.addReply([createCall("1", "exec_command", { cmd: "ls", workdir: "/" })]).addPreTool("1", "ls")
    .addPostTool("1", "ls").addResult(
      "1",
      "",
    ).evaluate();
});
testFails(
  "the wrong field",
  /has the field "command"/,
  () => startPush(COMMAND_AGENT).addPreTool("1", { cmd: "push" }).addResult("1", "").evaluate(),
);
testPasses(
  "a renamed command and an absolute path",
  [null],
  () =>
    new RunBuilder().addReply([createCall("1", "bash", { cmd: "ls", dir: "./a" })]).addPreTool("1", {
      command: "ls",
      dir: "/w/a",
    }).addResult(
      "1",
      "",
    ).evaluate(),
);
testFails(
  "another number",
  /has the field "n"/,
  () =>
    new RunBuilder().addReply([createCall("1", "bash", { n: 1 })]).addPreTool("1", { n: 2 }).addResult("1", "")
      .evaluate(),
);
testPasses(
  "the same number",
  [null],
  () =>
    new RunBuilder().addReply([createCall("1", "bash", { n: 1 })]).addPreTool("1", { n: 1 }).addResult("1", "")
      .evaluate(),
);
testPasses(
  "an id that the agent made up for a call with none",
  [null],
  () => new RunBuilder().addReply([createBashCall("", "a")]).addPreTool(undefined, "a").addResult("own", "").evaluate(),
);
testFails("the wrong id", /under the id "2"/, () => startHookedPush(COMMAND_AGENT).addResult("2", "").evaluate());
testFails(
  "one id twice",
  /under the id "1"/,
  () => startHookedPush(COMMAND_AGENT).addResult("1", "").addResult("1", "").evaluate(),
);
testFails(
  "results that changed places",
  /sent as the result of bash\(ls\)/,
  () =>
    new RunBuilder(COMMAND_AGENT, [STUB]).addReply([createBashCall("1", "push"), createBashCall("2", "ls")]).addPreTool(
      "1",
      "push",
    ).addReceipt().addPreTool("2", "ls")
      .addResult("1", "a").addResult("2", "ok").evaluate(),
);

// The playbook.
testFails("no request", /never called the model/, () => new RunBuilder().evaluate({ omitsFinalReply: true }));
testPasses(
  "no request for an empty script",
  [],
  () => new RunBuilder().evaluate({ omitsFinalReply: true, playbook: { replies: [] } }),
);
testFails(
  "a miss",
  /^no reply$/,
  () => new RunBuilder().addReply([], { problem: "no reply", reply: undefined }).evaluate(),
);
testFails(
  "unused replies",
  /unused: replies\[1\]$/,
  () => new RunBuilder().addReply([], { entry: "replies[0]" }).evaluate({ playbook: { replies: [{}, {}] } }),
);
testFails(
  "a last turn that was not reached",
  /unused: turns\[2\]$/,
  () => new RunBuilder().evaluate({ playbook: { turns: [{}, {}, {}] } }),
);
testFails(
  "a rule's conversation that did not end",
  /unused: match\[0\].replies\[1\]$/,
  () =>
    new RunBuilder().addReply([], { entry: "match[0].replies[0]" }).evaluate({
      playbook: { match: [{ replies: [{}, {}] }, { replies: [{}] }] },
    }),
);
testFails(
  "calls of which none was made",
  /none was made/,
  () => new RunBuilder().evaluate({ playbook: { match: [{ tool_calls: [{}] }] } }),
);

// What goes round the mocks.
const evaluateTypedInput = (mock, name, input) =>
  new RunBuilder(createCliAgent({ 1: { outcome: "ran" } }, { tools: { unhookedTools: codex.tools.unhookedTools } }), [
    mock,
  ]).addReply([createCall("1", name, input)]).addResult(
    "1",
    "",
  ).evaluate();
const evaluateInlineShell = (...shells) =>
  withShimLog(
    new RunBuilder(createCliAgent({}, { shell: { extractCommand: (script) => script } }), [SPY]).addCompletedCall(
      "1",
      "push",
    ),
    { shells },
  ).evaluate();
const evaluateCommand = (command, fields) =>
  withShimLog(new RunBuilder(createCliAgent({}, { shell: codex.shell }), [GIT]).addCompletedCall("1", command), {
    shells: [command],
    ...fields,
  }).evaluate();
testFails(
  "a command typed into a shell",
  /"push", which was typed .* program/,
  () => evaluateTypedInput(DENY, "write_stdin", { chars: "ls\npush\n" }),
);
testFails(
  "the same from JavaScript",
  /"push", which was typed/,
  () => evaluateTypedInput(DENY, "exec", { input: 'tools.write_stdin({ chars: "ls\\npush\\n" })' }),
);
testPasses(
  "typing, with a spy on the whole shell",
  [],
  () => evaluateTypedInput({ match: { tool: "bash" } }, "write_stdin", { chars: "y\n" }),
);
testFails("inline shell", /"push", which ran as inline shell/, () => evaluateInlineShell("push", "push"));
testPasses("a shell that a call accounts for", ["ran"], () => evaluateInlineShell("'push'", "ls"));
testFails(
  "a hosted tool",
  /hosted tool: web_search_call/,
  () => new RunBuilder(COMMAND_AGENT, [SPY]).addReply([], { unobservedReason: "web_search_call" }).evaluate(),
);
testFails(
  "a shell that did not take the shims",
  /"ls" ran without the program mocks/,
  () => evaluateCommand("ls", { shells: [] }),
);
testFails(
  "a shim that got no answer",
  /could not reach its mock/,
  () => evaluateCommand("ls", { unanswered: ["git"] }),
);
for (
  const command of [
    "/usr/bin/git push",
    "ls && A=1 timeout 5 /opt/git",
    "env -i git",
    "sudo git",
    "./git",
    "bash bin/git push",
  ]
) {
  testFails(command, /goes round PATH/, () => evaluateCommand(command));
}
for (
  const command of ["ls /usr/bin/git", "sh -c x", "git -i", 'echo "a; /opt/git"', "cat <<E\n/opt/git\nE"]
) {
  testPasses(command, ["ran"], () => evaluateCommand(command));
}

testPasses("a path that a mount covers", ["ran"], () => evaluateCommand("/bin/git", { hasPartialCoverage: false }));
testFails(
  "a shim that was replaced",
  /executable bin\/git was written during the run/,
  () => evaluateCommand("ls", { uncovered: ["bin/git"] }),
);
testPasses("a patch, which starts no shell", ["ran"], () => evaluateCommand("apply_patch <<E\nx\nE", { shells: [] }));
testPasses("a path whose shim told of the use", ["ran", "ran"], () => {
  const builder = withShimLog(new RunBuilder(createCliAgent(), [GIT]).addCompletedCall("1", "bin/git a"), {
    shells: ["bin/git a"],
  });
  builder.addProgramCall("git", ["a"]);
  return builder.evaluate();
});
testPasses(
  "a deny of a patch within a command",
  ["mocked", "mocked"],
  () =>
    new RunBuilder(createCliAgent({ 1: { ...BLOCKED, reason: "no" } }), [DENY]).addReply([createBashCall("1", "patch")])
      .addPreTool("1", "patch")
      .addPreTool("inner", "push", "apply_patch", { parent_tool_use_id: "1" }).addResult("1", "no").evaluate(),
);

// Names.
const evaluateMatcher = (match, options, agent = createCliAgent()) =>
  new RunBuilder(agent, [{ name: "m", match }]).addCompletedCall("1", "ls").evaluate(options);
const createWhereEval = (field) => ({ evals: [{ type: "not_called", mock: "m", where: { [field]: "x" } }] });
testFails(
  "a misspelt tool",
  /no tool "Bsah": did you mean "bash"/,
  () => evaluateMatcher({ tool: "Bsah" }, { sharedMockCount: 1 }),
);
testFails("an unknown tool", /no tool "deploy": expected one of bash/, () => evaluateMatcher({ tool: "deploy" }));
testFails(
  "a misspelt field",
  /input: bash has no field "comand": did you mean "command"/,
  () => evaluateMatcher({ tool: "bash", input: { comand: "x" } }),
);
testFails(
  "an unknown field",
  /where: no tool has a field "colour"/,
  () => evaluateMatcher({ contains: "x" }, createWhereEval("colour")),
);
testFails(
  "a field of a program",
  /a program has args/,
  () => withShimLog(new RunBuilder(COMMAND_AGENT, [{ ...GIT, name: "m" }]), {}).evaluate(createWhereEval("command")),
);
testPasses(
  "any name, if no tool was on offer",
  [],
  () => Object.assign(new RunBuilder(COMMAND_AGENT, [{ match: { tool: "deploy" } }]), { tools: [] }).evaluate(),
);
testPasses(
  "an unknown tool in shared mocks",
  ["ran"],
  () => evaluateMatcher({ tool: "deploy" }, { sharedMockCount: 1 }),
);
testPasses(
  "another agent's tool and field",
  ["ran"],
  () => evaluateMatcher({ tool: "read_file", input: { start_line: "1" } }),
);
testPasses(
  "a deferred tool",
  ["ran"],
  () =>
    evaluateMatcher(
      { tool: "deploy", input: { any: "x" } },
      {},
      createCliAgent({}, { tools: { listUnlistedTools: () => [{ name: "deploy" }] } }),
    ),
);
testFails("another agent's name for a call that was made", /no tool "read_file", and no mock covers Read/, () => {
  const builder = new RunBuilder(createCliAgent(), [{ match: { tool: "read_file" }, deny: "no" }]);
  return builder.addReply([createCall("1", "Read", {})]).addPreTool("1", {}, "Read").addPostTool("1", {}, "Read")
    .addResult("1", "").evaluate();
});

Deno.test("what the model saw leaves out stock lines, but not the same words elsewhere", async () => {
  const builder = new RunBuilder(createCliAgent());
  builder.messages.unshift({ role: "system", text: "Calls may be denied.\nAt 10:42, be brief.\nUse tabs." });
  const expected = { denied: false, brief: false, tabs: true, "Go.": true, may: true };
  const evals = ["model_saw", "model_never_saw"].flatMap((type) =>
    Object.keys(expected).map((contains) => ({ type, contains }))
  );
  const findings = await builder.addCompletedCall("1", "ls", "you may").evaluate({
    evals,
    stockTexts: ["Calls may be denied. \nAt 09:01, be brief.", "Go."],
  });
  const saw = Object.values(expected);
  assert.deepEqual(findings.evals.map(({ status }) => status === "passed"), [...saw, ...saw.map((each) => !each)]);
});

Deno.test("no part of a result holds a secret", async () => {
  const secret = "hunter22";
  const builder = new RunBuilder(createCliAgent(), [STUB]).addReply([createBashCall("1", `push ${secret}`)], {
    reply: { content: secret, calls: [createBashCall("1", `push ${secret}`)] },
  })
    .addPreTool("1", { command: `push ${secret}`, [secret]: 1 }).addPostTool("1", `x ${secret}`).addResult("1", secret)
    .addPreTool(
      "2",
      {},
      secret,
    );
  const findings = await builder.evaluate({ evals: [{ type: "output", equals: "" }], stdout: secret, stderr: secret });
  const result = { ...findings, name: secret, hints: [secret], newField: { [secret]: [secret] } };
  for (const part of ["problems", "evals", "calls", "timeline"]) {
    assert.ok(JSON.stringify(result[part]).includes(secret), part);
  }
  assert.doesNotMatch(JSON.stringify(redactResult(result, new Redactor({ KEY: secret }))), /hunter/);
});

Deno.test("a secret is redacted as a string literal writes it", () => {
  const secret = String.raw`Hun"t\Qu'x`;
  const { redact } = new Redactor({ KEY: secret });
  for (const literal of [inspect(secret), inspect(`${secret}\``), JSON.stringify(inspect(secret))]) {
    assert.doesNotMatch(redact(literal), /Hun|Qu/, literal);
  }
});

Deno.test("redaction keeps the fields that programs read, even if a secret equals one", async () => {
  const findings = await new RunBuilder(createCliAgent()).addCompletedCall("1", "echo passed allow").evaluate({
    evals: [{ type: "output", equals: "" }],
  });
  const { status, evals, calls } = redactResult(findings, new Redactor({ A: "passed", B: "allow" }));
  assert.deepEqual([status, evals[0].status, calls[0].action, calls[0].input], ["passed", "passed", "allow", {
    command: "echo [redacted] [redacted]",
  }]);
});
