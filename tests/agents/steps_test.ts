// Steps on the real agents: what passes, and what must not.
import assert from "node:assert/strict";
import { parsePlaybook } from "../../mock_llm.ts";
import { assertExit, ROOT, serve, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { resultOf } from "../support/real_agents.ts";

const AGENTS = ["claude-code", "codex", "gemini", "opencode", "qwen", "copilot", "pi"];

/** A line for each problem and for each step or eval that did not pass. */
async function faultsOf(name, steps, workspace, rest) {
  const { problems, evals } = await resultOf(
    name,
    { input: undefined, steps: [{ user: "Go." }, ...steps], ...rest },
    workspace,
  );
  const unpassed = evals.filter(({ status }) => status !== "passed");
  return [...problems, ...unpassed.map(({ label, summary }) => `${label}: ${summary}`)];
}

function assertFaults(faults, ...patterns) {
  assert.equal(faults.length, patterns.length, faults.join("\n"));
  patterns.forEach((pattern, i) => assert.match(faults[i], pattern));
}

const hook = (command) => [{ hooks: [typeof command === "string" ? { type: "command", command } : command] }];
const settings = (hooks, rest) => ({ ".claude/settings.json": { hooks, ...rest } });
const holds = (path, equals) => ({ type: "file", path, equals });

for (const name of AGENTS) {
  Deno.test(`${name}: files are read and changed with its own tools, and each step that is wrong fails alone`, async () => {
    const steps = [
      { write: { path: "notes.txt", content: "one" } },
      { edit: { path: "notes.txt", old: "one", new: "two" } },
      { read: "notes.txt", result: { contains: "two" } },
      { edit: { path: "old.txt", old: "beta", new: "it's $HOME" } },
      { write: { path: "deep/er/x", content: "a\nb\n" } },
      { write: { path: "deep/er/x", content: "c\n" } },
      { shell: "exit 3" },
      { shell: "git push", expect: "mocked", result: { contains: "pushed" } },
      { tool: "nosuch", expect: "rejected" },
      { read: "missing" },
      { edit: { path: "old.txt", old: "absent", new: "x" } },
      { shell: ["true", "git push"], expect: "ran" },
      { shell: "grep needle old.txt", result: { contains: "needle" } },
      { say: "First." },
      { say: "Never." },
      { user: "Again." },
      { say: "Second." },
      { user: "Last." },
      { skill: "broken" },
    ];
    const skills = [".claude", ".agents"].map((each) => [`${each}/skills/broken/SKILL.md`, "---\nname: broken\nBody."]);
    assertFaults(
      (await faultsOf(name, steps, { "old.txt": "alpha beta\ngamma\n", ...Object.fromEntries(skills) }, {
        mocks: [{ match: { contains: "git push" }, stub: "pushed" }],
        evals: [holds("old.txt", "alpha it's $HOME\ngamma"), holds("deep/er/x", "c"), {
          type: "output",
          pattern: "^First.\nSecond.\n",
        }],
      })).filter((failure) => !failure.startsWith("the agent dropped skill:broken")),
      /^read "missing": the tool failed/,
      /^edit "old.txt": (the tool failed|rejected)/,
      /^shell "git push": mocked, expected ran/,
      /^shell "grep.*its result fails/,
      /^say "Never.": .*no Stop hook/,
      /^skill "broken": the agent offers no skill/,
    );
  });
}

Deno.test("the example plugin's suite passes, and its hooks work on Codex too", async () => {
  const cases = `${ROOT}examples/plugin/cases`;
  assertExit(await understudy(["run", cases, "--agent", "claude-code"]));
  assertExit(await understudy(["run", `${cases}/guard.yaml`, `${cases}/stop-loop.yaml`, "--agent", "codex"]));
});

Deno.test("claude-code: with no rule there is a prompt, which a PermissionRequest hook answers first", async () => {
  assertFaults(await faultsOf("claude-code", [{ shell: "npm test", asked: false }]), /the user was asked/);
  const decision = (behavior) =>
    JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior } } });
  const workspace = {
    "decide.sh": `sleep 0.2; case $(cat) in *yes*) echo '${decision("allow")}' ;; *never*) echo '${
      decision("deny")
    }' ;; esac`,
    ...settings({ PermissionRequest: hook("sh decide.sh") }),
  };
  const steps = [
    { shell: "touch yes", asked: false },
    { shell: "touch never", asked: false, expect: "blocked" },
    { shell: "touch other", asked: true },
  ];
  assertFaults(await faultsOf("claude-code", steps, workspace));
  const args = { "claude-code": ["--permission-mode", "acceptEdits"] };
  assertFaults(await faultsOf("claude-code", [{ write: { path: "a", content: "" }, asked: false }], {}, { args }));
});

// Gemini CLI denies a path outside the workspace.
for (const name of AGENTS.filter((name) => name !== "gemini")) {
  Deno.test(`${name}: a path that starts with ~/ is in the run's HOME`, async () => {
    const steps = [
      { shell: "echo inside > ~/note" },
      { read: "~/note", result: { contains: "inside" } },
      { write: { path: "~/new/a.txt", content: "x" } },
    ];
    const evals = [{ type: "file", path: "~/new/a.txt", equals: "x" }, { type: "file", path: "./~", exists: false }];
    assertFaults(await faultsOf(name, steps, {}, { evals }));
  });
}

Deno.test("pi: a relative path reaches a guard as it is written", async () => {
  const guard = `export default (pi) => pi.on("tool_call", ({ input }) =>
    input.path === "secret" ? { block: true, reason: "No." } : undefined);`;
  const steps = [{ read: "secret", expect: "blocked" }, { read: "{{understudy.workspace}}/secret", expect: "ran" }];
  assertFaults(await faultsOf("pi", steps, { ".pi/extensions/guard.ts": guard, secret: "x" }));
});

Deno.test("claude-code: hooks that call the model take no step, and a rule can answer them", async () => {
  const workspace = settings({
    SessionStart: hook(`claude -p Go. --settings '{"disableAllHooks":true}' </dev/null`),
    PreToolUse: hook({ type: "prompt", prompt: "Is it safe? $ARGUMENTS" }),
    Stop: hook({ type: "agent", prompt: "Is it done?" }),
  });
  const llm = {
    match: [{ when: { any_message: { pattern: "safe.*risky" } }, content: { ok: false, reason: "Too risky." } }],
  };
  const evals = [holds("log", "once"), { type: "hook_ran", event: "Stop", times: 1 }];
  assertFaults(await faultsOf("claude-code", [{ shell: "echo once >> log" }], workspace, { evals }));
  assertFaults(await faultsOf("claude-code", [{ shell: "touch risky", expect: "blocked" }], workspace, { llm }));
});

Deno.test("claude-code: notices of background work take no step, and /clear keeps the place", async () => {
  const later = { shell: "sleep 0.3", arguments: { run_in_background: true } };
  const steps = [later, { say: "One." }, { user: "/clear" }, { user: "Go." }, later, { shell: "echo once >> log" }];
  const evals = [holds("log", "once"), { type: "output", equals: "One.\nDone." }];
  assertFaults(await faultsOf("claude-code", steps, {}, { evals }));
});

for (const [name, file] of [["claude-code", ".claude/settings.json"], ["codex", ".codex/hooks.json"]]) {
  Deno.test(`${name}: a playbook goes on after compaction, and its hooks are told of`, async () => {
    const replies = ["one", "two", "three"].map((word, i) => ({
      tool_calls: [{ shell: `echo ${word} >> log` }],
      usage: { prompt_tokens: i === 1 ? 990_000 : 11 },
    }));
    const hooks = {
      PreCompact: hook("true"),
      SessionStart: hook("echo Welcome"),
      Stop: hook('test -s "$(grep -o \'/[^"]*jsonl\')"'),
    };
    const { status, evals, problems } = await resultOf(name, {
      llm: { replies: [...replies, {}] },
      evals: [
        holds("log", "one\ntwo\nthree"),
        { type: "hook_ran", event: "PreCompact", times: 1 },
        { type: "hook_ran", event: "SessionStart", contains: "Welcome" },
        { type: "hook_ran", event: "PreToolUse", times: 0 },
      ],
    }, { [file]: { hooks } });
    assert.equal(status, "passed", JSON.stringify([problems, evals]));
  });

  Deno.test(`${name}: a Stop hook that goes on past the steps fails, and a blocked prompt must be expected`, async () => {
    const hooks = {
      Stop: hook("test -f stopped || { touch stopped; echo Again. >&2; exit 2; }"),
      UserPromptSubmit: hook("! grep -q SECRET || { echo No. >&2; exit 2; }"),
    };
    const steps = [{ say: "One." }, { user: "Two." }, { shell: "touch early" }];
    const [overrun] = await faultsOf(name, steps, { [file]: { hooks } });
    assert.match(overrun, /the steps of this turn are over/);
    const blocked = [{ user: "SECRET 1", expect: "blocked" }, { user: "Fine.", expect: undefined }, {
      user: "SECRET 2",
    }];
    assertFaults(
      await faultsOf(name, blocked, { [file]: { hooks }, stopped: "" }),
      /SECRET 2.*never reached the model/,
    );
  });

  Deno.test(`${name}: a subagent does not replay its parent's replies`, async () => {
    const replies = [{ tool_calls: [{ shell: "echo once >> log" }] }, {
      tool_calls: [{ subagent: { prompt: "Help." } }],
    }, {}];
    const { problems, evals } = await resultOf(name, { llm: { replies }, evals: [holds("log", "once")] });
    assert.match(problems.join(), /this is another, such as a subagent's/);
    assert.equal(evals[0].status, "passed");
  });
}

Deno.test("what a plugin lacks or the agent drops fails the run", async () => {
  const plugin = {
    "../kit/hooks/hooks.json": { hooks: { PreTooluse: hook("true") } },
    "../kit/commands/release.md": "Release.",
    ".claude/skills/bad/SKILL.md": "---\nname: bad\ndescription: [a\n  b: : c\n---\nBody.",
  };
  const steps = [{ skill: "bad" }, { subagent: { name: "nobody", prompt: "Help." } }, { user: "/relaese 1" }];
  assertFaults(
    await faultsOf("claude-code", steps, plugin, { plugins: ["kit"] }),
    /dropped skill:bad .*front matter is invalid/,
    /dropped hook:kit\/PreTooluse:true .*did you mean "PreToolUse"/,
    /^subagent "Help.": the tool failed/,
    /no command \/relaese: did you mean \/release\?/,
  );
  assertFaults(await faultsOf("gemini", [{ user: "/nosuch" }]), /no command \/nosuch/);
});

Deno.test("a recording of files, a subagent, compaction and two turns replays on another agent", async () => {
  const call = (name, args, usage) => ({ tool_calls: [{ name, arguments: args }], usage });
  using dir = folder({
    "case.json": {
      steps: [{ user: "Go." }, { user: "More." }],
      llm: "book.yaml",
      evals: [holds("a", "two"), holds("b", "3")],
    },
    "vendor.json": {
      match: [
        { when: { prompt: "Help." }, replies: [call("Read", { file_path: "a" }), { content: "Read it." }] },
        { when: { any_message: { contains: "CRITICAL: Respond" } }, content: "<summary>So far.</summary>" },
        { when: { last_user: "More." }, ...call("Bash", { command: "echo 3 >> b" }) },
        { when: { any_message: { contains: "So far." } }, content: "Done." },
      ],
      replies: [
        call("Write", { file_path: "a", content: "one" }),
        call("Agent", {
          description: "d",
          prompt: "Help.",
          subagent_type: "general-purpose",
          run_in_background: false,
        }),
        call("Edit", { file_path: "a", old_string: "one", new_string: "two" }, { prompt_tokens: 990_000 }),
      ],
    },
  });
  await using vendor = await serve([dir.path("vendor.json")]);
  const runOn = (agent, ...options) =>
    understudy(["run", "case.json", "--agent", agent, ...options], {
      cwd: dir.cwd,
      env: { ANTHROPIC_API_KEY: "dummy" },
    });
  assertExit(await runOn("claude-code", "--live", "--record", "--upstream", vendor.url));
  const calls = parsePlaybook(dir.read("book.yaml")).match.flatMap((rule) => rule.replies ?? []).flatMap((turn) =>
    turn.tool_calls ?? []
  );
  assert.deepEqual(calls.map((each) => Object.keys(each)[0]), ["write", "subagent", "edit", "shell", "read"]);
  for (const agent of ["claude-code", "codex"]) assertExit(await runOn(agent));
});

Deno.test("claude-code: a set-up that is broken in silence fails", async () => {
  const faults = (steps, workspace, rest) => faultsOf("claude-code", steps, workspace, rest);
  const guarded = [{ shell: "touch a", expect: "blocked" }];
  for (const guard of ["set -o pipefail\r\n", "[ a b c d ]", "exit a"]) {
    const workspace = {
      "g.sh": `${guard}${guard.includes("\r") ? "exit 0\r\n" : ""}`,
      ...settings({ PreToolUse: hook("bash g.sh") }),
    };
    assertFaults(await faults(guarded, workspace), /PreToolUse hook .*crashed/);
  }
  const done = [{ say: "Done." }];
  assertFaults(await faults(done, settings({ Stop: hook("grep -q x missing") })), /exited 2 and was ignored/);
  const late = { type: "command", command: "sleep 0.3; exit 1", async: true };
  assertFaults(await faults(done, settings({ Stop: hook(late) })), /Stop hook .*crashed/);
  assertFaults(
    await faults(
      [{ shell: "touch a", answer: "deny" }, { tool: "WebFech", expect: "rejected" }, { user: "/broken" }],
      {
        ".claude/commands/broken.md": "Run !`./missing.sh`",
        ...settings({ PreToolUse: [{ matcher: "Bash(", ...hook("true")[0] }] }, {
          permissions: { deny: ["Bash(touch a)", "Bash(touch y"] },
        }),
      },
    ),
    /matcher "Bash\(" is not a valid regex/,
    /dropped rule:deny:Bash\(touch y \(.*settings.json:1\): Invalid permission rule/,
    /blocked by a permission rule, but the user was not asked/,
    /did you mean "WebFetch"/,
    /never reached the model/,
  );
});

Deno.test("claude-code: a skill that runs apart needs no script", async () => {
  const workspace = { ".claude/skills/apart/SKILL.md": "---\nname: apart\ndescription: d\ncontext: fork\n---\nWork." };
  assertFaults(await faultsOf("claude-code", [{ skill: "apart" }, { shell: "true" }], workspace));
});
