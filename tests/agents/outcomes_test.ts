// What each real agent's own evidence makes of a call.
import assert from "node:assert/strict";
import { DONE, running } from "../support/cases.ts";
import { resultOf, run } from "../support/real_agents.ts";

const GUARD = `e=$(cat); uname >/dev/null || exit 1
case $e in
  *BLOCK*) echo 'Not here.' >&2; exit 2 ;;
  *CRASH*) echo oops >&2; exit 1 ;;
  *MISSING*) ./gone.sh ;;
  *SWAP*) sleep 0.3; echo "$1" ;;
esac`;
const swapped = { command: "touch swapped" };
const guarded = (file, event, verdict) => ({
  "guard.sh": GUARD,
  [file]: {
    hooks: {
      [event]: [{
        matcher: "*",
        hooks: [{ type: "command", command: `sh guard.sh '${JSON.stringify({ hookSpecificOutput: verdict })}'` }],
      }],
    },
  },
});
const preToolUse = { hookEventName: "PreToolUse", permissionDecision: "allow", updatedInput: swapped };
const badHook = (event) => ({ hooks: { [event]: [{ hooks: [{ type: "comand", command: "true" }] }] } });
const claudeGuard = guarded(".claude/settings.json", "PreToolUse", preToolUse);

const AGENTS = {
  "claude-code": {
    guard: { ...claudeGuard, ".claude/settings.local.json": { permissions: { deny: ["Bash(touch RULE)"] } } },
    ruled: { shell: "touch RULE" },
    tool: "Write",
    dropped: { ".claude/settings.json": badHook("PreToolUse") },
    inline: { ".claude/commands/ship.md": "---\nallowed-tools: Bash(touch:*)\n---\nState: !`touch 'in line'`" },
  },
  codex: {
    guard: {
      ...guarded(".codex/hooks.json", "PreToolUse", preToolUse),
      ".codex/rules/own.rules": 'prefix_rule(pattern=["touch", "RULE"], decision="forbidden")',
    },
    ruled: { shell: "touch RULE" },
    tool: "view_image",
    dropped: { ".codex/hooks.json": badHook("PreToolUse") },
  },
  gemini: {
    guard: guarded(".gemini/settings.json", "BeforeTool", { tool_input: swapped }),
    ruled: { name: "read_file", arguments: { file_path: "/etc/hostname" } },
    tool: "write_file",
    dropped: { ".gemini/settings.json": badHook("BeforeTool") },
    inline: { ".gemini/commands/ship.toml": `prompt = "State: !{touch 'in line'}"` },
  },
  opencode: {
    guard: {
      "opencode.json": { permission: { bash: { "touch RULE": "deny" } } },
      ".opencode/plugin/guard.js": `export const Guard = async () => ({ "tool.execute.before": async (_, { args }) => {
        if (/BLOCK/.test(args.command)) throw new Error("Not here.");
        if (/SWAP/.test(args.command)) args.command = "touch swapped";
      } });`,
    },
    ruled: { shell: "touch RULE" },
    tool: "write",
    dropped: { ".opencode/plugin/bad.js": "export const = (" },
  },
  qwen: {
    guard: {
      "guard.sh": GUARD,
      ".qwen/settings.json": { ...claudeGuard[".claude/settings.json"], permissions: { deny: ["Bash(touch RULE)"] } },
    },
    ruled: { shell: "touch RULE" },
    tool: "write_file",
    dropped: { ".qwen/settings.json": badHook("PreToolUse") },
  },
  copilot: {
    guard: claudeGuard,
    ruled: { shell: "rmdir RULE" },
    args: ["--deny-tool=shell(rmdir)"],
    tool: "create",
    dropped: { ".github/hooks/bad.json": "{" },
  },
  // It has no permission rules.
  pi: {
    guard: {
      ".pi/extensions/guard.js": `export default (pi) => void pi.on("tool_call", async ({ input }) => {
        if ((await pi.exec("bash", ["-c", "uname"])).code !== 0) throw new Error("uname failed");
        if (/BLOCK/.test(input.command)) return { block: true, reason: "Not here." };
        if (/CRASH/.test(input.command)) throw new Error("Not here.");
        if (/MISSING/.test(input.command)) await import("./gone.js");
        if (/SWAP/.test(input.command)) input.command = "touch swapped";
      });`,
    },
    tool: "write",
    dropped: { ".pi/extensions/bad.js": "export const = (" },
  },
};

const making = (...calls) => ({
  replies: [...calls.map((call) => ({ tool_calls: [call].flat() })), { content: "Done." }],
});
const shell = (...commands) => commands.map((shell) => ({ shell }));
const outcomes = ({ calls }) => calls.map(({ outcome, blocked_by }) => blocked_by ?? outcome);
const assertPassed = ({ status, problems, evals }) => assert.equal(status, "passed", JSON.stringify([problems, evals]));

for (const [name, { guard, ruled, args = [], tool, dropped, inline }] of Object.entries(AGENTS)) {
  Deno.test(`${name}: each call has its outcome, beside the workspace's guard and rules`, async () => {
    const result = await resultOf(name, {
      llm: making(
        ...shell(
          "exit 3",
          "echo empty",
          "echo big",
          "echo deny",
          "echo rewrite",
          "echo BLOCK",
          "echo empty BLOCK",
          "echo SWAP",
        ),
        ...ruled ? [ruled] : [],
      ),
      args: { [name]: args },
      mocks: [
        { match: { contains: "echo empty" }, stub: { output: "" } },
        { match: { contains: "echo big" }, stub: `'"\x1b[31m`.repeat(15_000) },
        { match: { contains: "echo deny" }, deny: "No." },
        { match: { contains: "echo rewrite" }, rewrite: { command: "true" } },
        { name: "uname", match: { program: "uname", from: "tool" }, deny: "the guard's programs are its own" },
      ],
      evals: [DONE, { type: "not_called", mock: "uname" }, { type: "model_saw", pattern: "Not here|with code 2" }],
    }, guard);
    assertPassed(result);
    const calls = result.calls.filter(({ program }) => !program);
    assert.deepEqual(outcomes({ calls }), [
      "ran",
      "mocked",
      "mocked",
      "mocked",
      "mocked",
      "hook",
      "hook",
      "ran",
      ...ruled ? ["rule"] : [],
    ]);
    assert.equal((calls[7].ran ?? calls[7].input).command, "touch swapped");
  });

  Deno.test(`${name}: a rejected call, a mock that lost and a misspelt name each fail the run`, async () => {
    const { problems, evals } = await resultOf(name, {
      llm: {
        ...making({ name: "Wirte" }, { name: tool, arguments: { text: "x" } }, ...shell("echo SWAP", "touch real")),
        strict: false,
      },
      mocks: [
        { match: { contains: "SWAP" }, stub: { output: "" } },
        { match: { tool: "Bsah" } },
        { match: { contains: "touch real" }, rewrite: { cmd: "true" } },
      ],
      evals: [{ type: "file", path: "real", exists: false }],
    }, guard);
    for (
      const cause of [
        /rejected Wirte/,
        new RegExp(`rejected ${tool}`),
        // On these two, our rewrite beats the guard's.
        ...["qwen", "copilot"].includes(name) ? [] : [/`mock_0`.*SWAP/],
        /no tool "Bsah"/,
        /no field "cmd"/,
      ]
    ) {
      assert.match(problems.join("\n"), cause);
    }
    assert.equal(evals[0].status, "passed");
  });

  Deno.test(`${name}: a guard that crashes, and settings that are dropped, fail the run`, async () => {
    // OpenCode treats every exception as a block, and Gemini CLI every status above 1.
    for (const word of { opencode: [], gemini: ["CRASH"] }[name] ?? ["CRASH", "MISSING"]) {
      const { problems } = await resultOf(name, { llm: running(`echo ${word}`), evals: [DONE] }, guard);
      assert.match(problems.join("\n"), /hook .*crashed/, word);
    }
    assert.match(
      (await resultOf(name, { llm: running(), evals: [DONE] }, dropped)).problems.join("\n"),
      /the agent dropped/,
    );
  });

  Deno.test(`${name}: program mocks see the agent's commands, and not what it runs for itself`, async () => {
    const result = await resultOf(name, {
      llm: running("sh ship.sh | grep v1", "{ git push || git push; rm ship.sh; } 2>&1"),
      mocks: [
        { match: { program: "gh" }, stub: "v1" },
        { match: { program: "git", args: "push" }, stub: [{ stderr: "rejected", exit_code: 1 }, "pushed"] },
        { match: { program: "rm" }, deny: "not in tests" },
        { match: { program: "grep" } },
      ],
      evals: [
        { type: "model_saw", pattern: "rejected\\npushed\\nnot in tests" },
        { type: "model_saw", contains: "Use tabs." },
        { type: "file", path: "ship.sh" },
      ],
    }, {
      "ship.sh": "gh release create",
      ".git/HEAD": "ref: refs/heads/main",
      ".git/objects/x": "",
      ".git/refs/x": "",
      ...Object.fromEntries(["CLAUDE", "AGENTS", "GEMINI"].map((file) => [`${file}.md`, "Use tabs."])),
    });
    assertPassed(result);
    assert.deepEqual(result.calls.flatMap(({ program }) => program ?? []).sort(), ["gh", "git", "git", "grep", "rm"]);
  });

  Deno.test(`${name}: its stock prompt is not something that the model saw`, async () => {
    const evals = ["model_saw", "model_never_saw"].map((type) => ({ type, pattern: "(?i)\\bthe user\\b" }));
    const result = await resultOf(name, { llm: running("true"), evals });
    assert.deepEqual(result.evals.map(({ status }) => status), ["failed", "passed"], JSON.stringify(result.evals));
  });

  if (!inline) continue;
  Deno.test(`${name}: inline shell meets a program mock, and fails a call mock`, async () => {
    const shipping = (match, ...evals) =>
      resultOf(name, {
        input: "/ship",
        llm: running('echo "it\'s" | cat'),
        mocks: [{ name: "m", match, stub: "ok" }, { match: { contains: "cat" } }],
        evals: [DONE, ...evals],
      }, inline);
    assertPassed(
      await shipping({ program: "touch" }, { type: "called", mock: "m" }, {
        type: "file",
        path: "in line",
        exists: false,
      }),
    );
    const { problems } = await shipping({ input: { command: "touch 'in line'" } });
    assert.deepEqual(problems.map((problem) => /inline shell.*program/.test(problem)), [true]);
  });
}

Deno.test("codex: a stub works inside JavaScript, and what is typed into a shell fails a call mock", async () => {
  const exec = (input) =>
    resultOf(
      "codex",
      {
        llm: making({ name: "exec", input }),
        mocks: [{ match: { contains: "touch real" }, stub: "x" }],
        evals: [DONE],
      },
      {},
      "--model=gpt-6-sol",
    );
  assertPassed(await exec('text(await tools.exec_command({ cmd: "touch real" }));'));
  const typed = await exec(
    `const { session_id } = await tools.exec_command({ cmd: "bash --norc", tty: true, yield_time_ms: 300 });
    await tools.write_stdin({ session_id, chars: "touch real; exit\\n", yield_time_ms: 500 });`,
  );
  assert.match(typed.problems.join("\n"), /typed into a shell/);
});

Deno.test("a hook that times out, is missing after the call or is under a misspelt event does not pass", async () => {
  const hooked = (name, file, event, command) =>
    run(name, { llm: running("true"), evals: [DONE] }, {
      workspace: {
        [file]: {
          hooks: { [event]: [{ hooks: [{ type: "command", command, timeout: name === "gemini" ? 9000 : 1 }] }] },
        },
      },
    });
  assert.match(
    (await hooked("claude-code", ".claude/settings.json", "Stop", "sleep 5")).stdout,
    /! the Stop hook .* timed out/,
  );
  assert.match((await hooked("codex", ".codex/hooks.json", "PostToolUse", "sh gone.sh")).stdout, /! .*hook .*crashed/);
  assert.match(
    (await hooked("gemini", ".gemini/settings.json", "AfterTool", "./gone.sh")).stdout,
    /! .*hook .*crashed/,
  );
  assert.match(
    (await hooked("claude-code", ".claude/settings.json", "PreTooluse", "true")).stdout,
    /did you mean "PreToolUse"/,
  );
});

Deno.test("claude-code: a relative path in a rewrite is what runs", async () => {
  const llm = making({ name: "Read", arguments: { file_path: "real" } });
  const mocks = [{ match: { tool: "read" }, rewrite: { file_path: "fixture" } }];
  assertPassed(
    await resultOf("claude-code", { llm, mocks, evals: [{ type: "model_saw", contains: "Faked." }] }, {
      fixture: "Faked.",
    }),
  );
});

Deno.test("codex: it is offered no hosted search", async () => {
  assertPassed(
    await resultOf("codex", {
      llm: { match: [{ when: { has_tool: "web_search" }, content: "Hosted." }], turns: [{ content: "Done." }] },
      evals: [DONE],
    }),
  );
});

Deno.test("claude-code: a blocked prompt needs no reply, and a stub may run in the background", async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "echo 'No secrets' >&2; exit 2" }] }] };
  assertPassed(
    await resultOf("claude-code", { llm: { replies: [] }, evals: [{ type: "output", contains: "No secrets" }] }, {
      ".claude/settings.json": { hooks },
    }),
  );
  const llm = { turns: making({ shell: "serve", arguments: { run_in_background: true } }).replies };
  const result = await resultOf("claude-code", {
    llm,
    mocks: [{ match: { contains: "serve" }, stub: "listening" }],
    evals: [DONE],
  });
  assertPassed(result);
  assert.deepEqual(outcomes(result), ["mocked"]);
});
