import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { assertExit, assertRefused, exec, ROOT, UNDERSTUDY, understudy } from "../support/cli.ts";
import { bashEvent, spyLine } from "../support/events.ts";
import { folder, jsonLines } from "../support/folder.ts";

const hook = (dir, stdin, harness = "claude-code", spyFile = "spy.jsonl") =>
  understudy(["hook", harness, "--mocks", "mocks.yaml", "--spy-file", spyFile], { cwd: dir.cwd, stdin });
const check = (dir) => understudy(["check", "mocks.yaml", "--spy-file", "spy.jsonl"], { cwd: dir.cwd });
const verdictOf = ({ stdout }) => JSON.parse(stdout).hookSpecificOutput;

Deno.test("--mocks searches the call alone, and keeps the input's other fields", async () => {
  using dir = folder({
    "mocks.yaml": "- { match: { contains: project }, deny: no }\n- { match: { tool: bash }, rewrite: { command: ls } }",
  });
  const event = bashEvent("pwd", { timeout: 5 }).replace(":5", ":9007199254740993");
  assert.match((await hook(dir, event)).stdout, /"updatedInput":\{"command":"ls","timeout":9007199254740993\}/);
});

Deno.test("gemini gets verdicts in its own form", async () => {
  using dir = folder({
    "mocks.yaml": "- { match: { contains: rm }, deny: no }\n- { match: { contains: push }, stub: ok }",
  });
  assert.deepEqual(JSON.parse((await hook(dir, bashEvent("rm x"), "gemini")).stdout), {
    decision: "deny",
    reason: "no",
  });
  assert.deepEqual(verdictOf(await hook(dir, bashEvent("git push", { dir_path: "a" }), "gemini")), {
    tool_input: { command: "printf '%s\\n' 'ok'", dir_path: "a" },
  });
});

Deno.test("the hook fails closed", async () => {
  using dir = folder({ "mocks.yaml": "- { match: { contains: file_path }, stub: text }" });
  assertRefused(await hook(dir, bashEvent("ls"), "codex", "no/such/spy.jsonl"), /cannot write the spy file/);
  assertRefused(await hook(dir, '{"tool_name":"Bash","tool_inp'), /not JSON/);
  assertRefused(await hook(dir, "", "goose"), /goose can only deny/);
  const stubbedRead = verdictOf(await hook(dir, '{"tool_name":"Read","tool_input":{"file_path":"a"}}'));
  assert.equal(stubbedRead.permissionDecision, "deny");
  assert.match(stubbedRead.permissionDecisionReason, /a hook can stub only a shell command/);
});

Deno.test("ONEHARNESS_SPY_FILE stands in for the flag", async () => {
  using dir = folder();
  assertExit(
    await understudy(["mock", "claude-code"], {
      stdin: bashEvent("ls"),
      env: { ONEHARNESS_SPY_FILE: dir.path("spy") },
    }),
  );
  assert.equal(dir.read("spy"), spyLine("ls"));
});

Deno.test("50 hooks at once leave 50 whole lines, and each takes its own item of a sequence", async () => {
  const items = Array.from({ length: 50 }, (_, i) => `item ${i}`);
  using dir = folder({ "mocks.yaml": [{ match: { tool: "bash" }, stub: items }] });
  const results = await Promise.all(items.map((item) => hook(dir, bashEvent(item.padEnd(200_000, "é")))));
  assert.deepEqual(
    results.map((each) => /item \d+/.exec(verdictOf(each).updatedInput.command)[0]).sort(),
    items.toSorted(),
  );
  assert.deepEqual(
    jsonLines(dir.read("spy.jsonl")).map(({ event }) => event.tool_input.command).sort(),
    items.map((item) => item.padEnd(200_000, "é")).sort(),
  );
  assert.match((await hook(dir, bashEvent("again"))).stdout, /item 49/);
});

Deno.test("a sequence is refused where nothing can count it", async () => {
  using dir = folder({ "mocks.yaml": "- match: { tool: bash }\n  stub: [a, b]" });
  const { cwd } = dir;
  assertRefused(
    await understudy(["--mocks", "mocks.yaml"], { cwd }),
    /mocks.yaml:2:3: .*a ruleset cannot express a stub sequence/,
  );
  assertRefused(await understudy(["hook", "codex", "--mocks", "mocks.yaml"], { cwd }), /pass --spy-file/);
});

Deno.test("check scores what the hook recorded, with the calls under each failure", async () => {
  using dir = folder({
    "mocks.yaml": `
      mocks: [{ name: push, match: { contains: git push }, stub: ok }, { name: ls, match: { contains: ls } }]
      evals:
        - { type: called, mock: push, times: 1 }
        - { type: not_called, mock: ls }
        - { type: boolean, criterion: It is polite }`,
  });
  assertRefused(await check(dir), /cannot read spy.jsonl/);
  await hook(dir, bashEvent("git push"));
  assertExit(await check(dir));
  await hook(dir, bashEvent("ls"));
  assert.deepEqual(await check(dir), {
    code: 1,
    stderr: "",
    stdout: `PASS called push: 1 call
FAIL not_called ls: 1 call, expected none
     observed: Bash(git push) [stub], Bash(ls)
SKIP boolean "It is polite": needs a judging model
1 passed, 1 failed, 1 skipped
`,
  });
  dir.write("spy.jsonl", dir.read("spy.jsonl").slice(0, -9));
  assertRefused(await check(dir), /spy.jsonl:2: cannot read line 2/);
});

Deno.test("check refuses a case with nothing that it can score", async () => {
  using dir = folder({ "mocks.yaml": "evals: [{ type: boolean, criterion: It is polite }]", "spy.jsonl": "" });
  assertRefused(await check(dir), /has no eval that a spy log can score/);
});

Deno.test("a hook that cannot load one of its modules still exits 2", async () => {
  for (const lost of ["cli/main.ts", "platform/runtime.ts", "mocks/engine/matcher.ts", "config/yaml/parse_yaml.ts"]) {
    using dir = folder({ "mocks.yaml": "- match: { tool: bash }" });
    for (const name of ["cli.ts", "lib", "deno.json", "deno.lock"]) {
      cpSync(ROOT + name, dir.path(name), { recursive: true });
    }
    Deno.removeSync(dir.path(`lib/${lost}`));
    const command = [Deno.execPath(), "run", "-A", "cli.ts", "hook", "goose", "--mocks", "mocks.yaml"];
    const { code, stderr } = await exec(command, { cwd: dir.cwd, stdin: bashEvent("ls") });
    assert.equal(code, 2, stderr);
    assert.ok(stderr.includes(lost), stderr);
  }
});

Deno.test("tool: bash stops each harness's shell, and Cursor and Copilot get their own forms", async () => {
  using dir = folder({ "mocks.yaml": "- { match: { tool: bash, contains: rm }, deny: not here }" });
  const event = (tool_name, command) => JSON.stringify({ tool_name, tool_input: { command } });
  const shells = { gemini: "run_shell_command", qwen: "run_shell_command", cursor: "Shell", goose: "developer__shell" };
  for (const [harness, tool] of Object.entries(shells)) {
    assert.match((await hook(dir, event(tool, "rm x"), harness)).stdout, /not here/);
  }
  assert.match((await hook(dir, '{"command":"rm x","cwd":"/"}', "cursor")).stdout, /"permission":"deny".*not here/);
  assert.equal((await hook(dir, event("Shell", "ls"), "cursor")).stdout, '{"permission":"allow"}\n');

  dir.write("mocks.yaml", "- { match: { tool: bash }, rewrite: { command: ls } }");
  assert.match((await hook(dir, '{"command":"rm x"}', "cursor")).stdout, /"deny".*use the preToolUse hook/);
  const copilot = await hook(
    dir,
    JSON.stringify({ toolName: "bash", toolArgs: '{"command":"rm x","mode":"sync"}' }),
    "copilot",
  );
  assert.deepEqual(JSON.parse(copilot.stdout), {
    modifiedArgs: { command: "ls", mode: "sync" },
  });
});

Deno.test("a slip in the mocks blocks the call", async () => {
  const slips = {
    "# nothing yet": /is empty/,
    "- { match: { tool: Bsah }, deny: no }": /did you mean "Bash"/,
    "- { match: { input: { comand: ls } }, deny: no }": /did you mean "command"/,
  };
  for (const [mocks, cause] of Object.entries(slips)) {
    using dir = folder({ "mocks.yaml": mocks });
    assertRefused(await hook(dir, bashEvent("ls")), cause);
  }
  using dir = folder({ "mocks.yaml": "- { match: { tool: bash }, rewrite: { cmd: safe } }" });
  assert.match(verdictOf(await hook(dir, bashEvent("ls"))).permissionDecisionReason, /no field "cmd" to rewrite/);
});

Deno.test("hook and check fill the workspace in", async () => {
  const mocks = [{ name: "m", match: { contains: "{{understudy.workspace}}/x" }, deny: "no" }];
  const evals = [{ type: "called", mock: "m", where: { command: "rm {{understudy.workspace}}/x" } }];
  using dir = folder({ "mocks.yaml": { mocks, evals } });
  const stdin = JSON.stringify({ cwd: "/project", tool_name: "Bash", tool_input: { command: "rm /project/x" } });
  const args = ["hook", "claude-code", "--mocks", "mocks.yaml", "--spy-file", "spy.jsonl"];
  const hooked = await understudy(args, { cwd: dir.cwd, stdin, env: { CLAUDE_PROJECT_DIR: "/project" } });
  assert.equal(verdictOf(hooked).permissionDecision, "deny");
  assertExit(await check(dir));
});

Deno.test("check loses no call of a spy log that comes through a pipe", async () => {
  const testCase = { mocks: [{ name: "m", match: { contains: "rm" } }], evals: [{ type: "not_called", mock: "m" }] };
  const line = `{"harness":"codex","event":${bashEvent("rm x")},"action":"allow","rule":null}\n`;
  using dir = folder({ "case.json": testCase, "spy.jsonl": line });
  const script = 'cat spy.jsonl | "$@" check case.json --spy-file /dev/stdin';
  const result = await exec(["sh", "-c", script, "sh", ...UNDERSTUDY], { cwd: dir.cwd });
  assertExit(result, 1);
  assert.match(result.stdout, /1 call, expected none/);
});
