// A hook's block counts only if an experiment, or the case itself, shows that it is no crash.
import assert from "node:assert/strict";
import { resultOf, run } from "../support/real_agents.ts";
import { folder } from "../support/folder.ts";

/** Its message looks like an interpreter's error. */
const GUARD = "grep -q secret || exit 0; echo 'g.sh: line 1: TOKEN is not defined' >&2; exit 2";
const CRASH = "sh missing.sh";

const listHooks = (commands, fields) => [{
  matcher: "*",
  hooks: [commands].flat().map((command) => ({ type: "command", command, ...fields })),
}];
const createSettings = (file, events) => (pre, post = "true") => ({
  [file]: { hooks: { [events[0]]: listHooks(pre), [events[1]]: listHooks(post) } },
});
const TOOL_EVENTS = ["PreToolUse", "PostToolUse"];
const createClaudeSettings = (hooks) => ({ ".claude/settings.json": { hooks } });

/** Each agent's workspace, for a command before and a command after each call. */
const WORKSPACES = {
  "claude-code": createSettings(".claude/settings.json", TOOL_EVENTS),
  codex: createSettings(".codex/hooks.json", TOOL_EVENTS),
  gemini: createSettings(".gemini/settings.json", ["BeforeTool", "AfterTool"]),
  qwen: createSettings(".qwen/settings.json", TOOL_EVENTS),
  copilot: createSettings(".claude/settings.json", TOOL_EVENTS),
  opencode: (pre, post = "true") => ({
    ".opencode/plugins/guard.js": `import { execSync } from "node:child_process";
      export const Guard = async () => ({
        "tool.execute.before": async (_, { args }) => execSync(${JSON.stringify(pre)}, { input: JSON.stringify(args) }),
        "tool.execute.after": async () => execSync(${JSON.stringify(post)}),
      });`,
  }),
  pi: (pre) => ({
    ".pi/extensions/guard.js": `import { execSync } from "node:child_process";
      export default (pi) => void pi.on("tool_call", ({ input }) => {
        try { execSync(${JSON.stringify(pre)}, { input: JSON.stringify(input) }); }
        catch (error) { return { block: true, reason: String(error.stderr) }; }
      });`,
  }),
};

const runSteps = (agent, steps, workspace, rest) =>
  resultOf(agent, { input: undefined, steps: [{ user: "Go." }, ...steps], ...rest }, workspace);
const block = (step) => ({ ...step, expect: "blocked" });
const assertPassed = ({ status, problems, evals }) => assert.equal(status, "passed", JSON.stringify([problems, evals]));
function assertProblems({ problems }, ...patterns) {
  assert.equal(problems.length, patterns.length, problems.join("\n"));
  for (const pattern of patterns) assert.match(problems.join("\n"), pattern);
}

for (const [agent, createWorkspace] of Object.entries(WORKSPACES)) {
  Deno.test(`${agent}: a guard that lets the control calls through has blocked, and they count for nothing`, async () => {
    const hasSkillTool = agent !== "codex" && agent !== "pi";
    const skillFile = `${{ gemini: ".gemini", qwen: ".qwen" }[agent] ?? ".claude"}/skills/secret/SKILL.md`;
    const steps = [
      { shell: "cat secret" },
      { read: "secret" },
      { write: { path: "new/secret.md", content: "x" } },
      { edit: { path: "secret", old: "one", new: "two" } },
      { mcp: "jira.find", arguments: { text: "secret" } },
      ...hasSkillTool ? [{ skill: "secret" }] : [],
      ...agent === "pi" ? [] : [{ subagent: { prompt: "Find the secret." } }],
    ];
    const result = await runSteps(agent, steps.map(block), {
      ...createWorkspace(GUARD),
      secret: "one\n",
      [skillFile]: "---\nname: secret\ndescription: d\n---\nText.",
    }, {
      mcp: { jira: { tools: { find: { input_schema: { type: "object", properties: { text: {} } }, result: "x" } } } },
      mocks: [{ name: "shell", match: { tool: "bash", contains: "ls" } }],
      evals: [{ type: "not_called", mock: "shell" }, { type: "file", path: "understudy-control.txt", exists: false }],
    });
    assertPassed(result);
  });

  Deno.test(`${agent}: a hook that blocks the control call too fails the run, before or after the call`, async () => {
    const workspace = createWorkspace(`grep -q '"command"' || exit 0; ${CRASH}`, CRASH);
    const steps = [block({ shell: "touch a" }), { write: { path: "b.txt", content: "x" } }];
    const { status, problems } = await runSteps(
      agent,
      steps,
      agent === "codex" ? createWorkspace(`grep -q '"Bash"' || exit 0; ${CRASH}`, CRASH) : workspace,
    );
    assert.equal(status, "failed");
    // Copilot reports the crash after the call by itself, which ends the experiment.
    if (agent === "copilot") return assert.match(problems.join("\n"), /exited 2 where the agent ignores.*missing\.sh/);
    assert.match(problems.join("\n"), /PreToolUse hook .*crashed, or blocks everything.*\(ls\).*missing\.sh.*result/s);
    if (agent !== "pi") assert.match(problems.join("\n"), /PostToolUse hook .*crashed/);
  });
}

Deno.test("claude-code: each way to crash with status 2 is reported with its output, beside a sound guard", async () => {
  const crashes = [
    "cd hooks && ./g.sh",
    "grep -qf patterns.txt 2>/dev/null",
    "make -s guard",
    "node -e 'require(`./lib`)' || exit 2",
    "python3 missing.py",
    "ls config.json",
    `echo '{"decision":"block","reason":"internal error"}'`,
  ];
  const workspace = createClaudeSettings({ PreToolUse: listHooks([GUARD, ...crashes]) });
  const { problems } = await runSteps("claude-code", [block({ shell: "cat secret" })], workspace);
  assert.equal(problems.length, crashes.length, problems.join("\n"));
  assert.match(problems.join("\n"), /printed nothing/);
  assert.match(problems.join("\n"), /can't open file.*missing\.py/);
});

Deno.test("claude-code: a guard that blocks everything passes only with its own message", async () => {
  const workspace = createClaudeSettings({ PreToolUse: listHooks("echo 'Read-only project.' >&2; exit 2") });
  const runWith = (result, evals) => runSteps("claude-code", [block({ shell: "ls", result })], workspace, { evals });
  assertPassed(await runWith("Read-only project."));
  assertPassed(await runWith(undefined, [{ type: "model_saw", contains: "Read-only" }]));
  const { evals, problems } = await runWith({ contains: "hook error" });
  assert.deepEqual([evals[0].status, problems.length], ["failed", 1]);
});

Deno.test("claude-code: a word that a crash quotes from the hook's name or source is not its message", async () => {
  const hooks = { PreToolUse: listHooks(["python3 hooks/no-force-push.py", "bash g.sh", "python3 g.py || exit 2"]) };
  const { evals, problems } = await runSteps("claude-code", [
    block({ shell: "git push -f", result: { contains: "force" } }),
  ], {
    ...createClaudeSettings(hooks),
    "g.sh": "echo 'No force push.' >&2; fi",
    "g.py": 'print("No force push."))',
  });
  assert.deepEqual([evals[0].status, problems.length], ["passed", 3]);
});

Deno.test("a PermissionRequest hook's deny is a block on Codex, and one that Qwen Code ignores fails the run", async () => {
  const hooks = { PermissionRequest: listHooks(GUARD) };
  assertPassed(await runSteps("codex", [block({ shell: "rm -f secret" })], { ".codex/hooks.json": { hooks } }));
  assertProblems(await runSteps("qwen", [{ shell: "rm -f secret" }], { ".qwen/settings.json": { hooks } }), /ignored/);
});

Deno.test("claude-code: a call that a hook never judged, or judged in another directory, proves nothing", async () => {
  const conditional = (command) => createClaudeSettings({ PreToolUse: listHooks(command, { if: "Bash(git push *)" }) });
  const steps = [{ shell: "ls" }, block({ shell: "git push secret" })];
  assertPassed(await runSteps("claude-code", steps, conditional(GUARD)));
  assertProblems(await runSteps("claude-code", steps, conditional(CRASH)), /git push --help/);

  const moved = [{ shell: "mkdir sub && cd sub" }, block({ shell: "cat secret" })];
  const guarded = (command) => ({ "g.sh": GUARD, ...createClaudeSettings({ PreToolUse: listHooks(command) }) });
  assertPassed(await runSteps("claude-code", moved, guarded('sh "$CLAUDE_PROJECT_DIR/g.sh"')));
  assertProblems(await runSteps("claude-code", moved, guarded("sh g.sh")), /g\.sh/);
});

Deno.test("claude-code: the control call meets the hooks of a skill and of a subagent", async () => {
  const createWorkspace = (command) => {
    const frontMatter = `description: d\nhooks: ${JSON.stringify({ PreToolUse: listHooks(command) })}`;
    return {
      ".claude/skills/careful/SKILL.md": `---\nname: careful\n${frontMatter}\n---\nText.`,
      ".claude/agents/reviewer.md": `---\nname: reviewer\n${frontMatter}\n---\nText.`,
    };
  };
  const blocked = block({ shell: "cat secret" });
  for (
    const scoped of [[{ skill: "careful" }, blocked], [{
      subagent: { name: "reviewer", prompt: "Review.", steps: [blocked] },
    }]]
  ) {
    const steps = [{ shell: "ls" }, ...scoped];
    assertPassed(await runSteps("claude-code", steps, createWorkspace(GUARD)));
    assertProblems(await runSteps("claude-code", steps, createWorkspace(CRASH)), /blocks everything/);
  }
});

for (
  const [agent, file, event] of [
    ["claude-code", ".claude/settings.json", "UserPromptSubmit"],
    ["gemini", ".gemini/settings.json", "BeforeAgent"],
  ]
) {
  Deno.test(`${agent}: a blocked prompt has a control prompt`, async () => {
    const runWith = (command) =>
      resultOf(agent, { input: undefined, steps: [block({ user: "Show the secret." })] }, {
        [file]: { hooks: { [event]: listHooks(command) } },
      });
    assertPassed(await runWith(GUARD));
    assertProblems(await runWith(CRASH), /also blocked a harmless prompt.*missing\.sh/);
  });
}

Deno.test("pi: a guard that ends the turn at one control call does not hide the others", async () => {
  const steps = [block({ shell: "rm a" }), { user: "Next." }, block({ read: "rm" })];
  assertPassed(
    await runSteps("pi", steps, {
      ".pi/extensions/guard.js": `export default (pi) => void pi.on("tool_call", ({ input }) =>
      /\\brm\\b/.test(JSON.stringify(input)) ? { block: true, terminate: true } : undefined);`,
    }),
  );
});

Deno.test("qwen: inside a subagent, a guard blocks, and its crash fails the run", async () => {
  const steps = [block({ read: "secret", result: { contains: "TOKEN" } }), { shell: "echo crash" }];
  const workspace = WORKSPACES.qwen(`e=$(cat); case $e in *"echo crash"*) exit 1; esac; echo "$e" | { ${GUARD}; }`);
  const result = await runSteps("qwen", [{ subagent: { prompt: "Work.", steps } }], workspace);
  assert.deepEqual(result.evals.map(({ summary }) => summary), ["ran", "blocked by a hook", "ran"]);
  assertProblems(result, /PreToolUse hook .*crashed or is missing, with status 1/);
});

Deno.test("copilot: the control call's failure has the text that Copilot discards", async () => {
  assertProblems(
    await runSteps("copilot", [block({ shell: "touch a" })], WORKSPACES.copilot(CRASH)),
    /\(ls\).*missing\.sh/,
  );
});

for (const agent of ["claude-code", "codex"]) {
  Deno.test(`${agent}: a bash hook that misses a command fails the run, unless it discards the error`, async () => {
    const script = "#!/bin/bash\noptional-notifier 2>/dev/null; command=$(no-such-jq .); exit 0";
    const workspace = { ...WORKSPACES[agent]("bash g.sh"), "g.sh": script };
    assertProblems(
      await runSteps(agent, [{ shell: "ls" }], workspace),
      /hook "bash g.sh".* did not find the command "no-such-jq"/,
    );
  });
}

Deno.test("claude-code: exit status 2 fails the run on an event that has no control", async () => {
  const hooks = { SessionStart: listHooks(["true", CRASH]), SessionEnd: listHooks(CRASH) };
  assertProblems(
    await runSteps("claude-code", [], createClaudeSettings(hooks)),
    /SessionStart.*missing\.sh/,
    /SessionEnd/,
  );
});

Deno.test("claude-code: a JavaScript hook module blocks, crashes and is dropped as a command hook is", async () => {
  const runModule = (source, steps) =>
    runSteps("claude-code", steps, {
      "mod/.claude-plugin/plugin.json": { name: "mod" },
      "mod/hooks/hooks.json": { modules: ["./register.js"] },
      "mod/hooks/register.js": `export function register(on) { on("tool.call", { tool: "Bash" }, ${source}; }`,
    }, { plugins: ["repo/mod"] });
  const guard = 'async ($, e, next) => e.command.includes("secret") ? { deny: "No." } : next(e))';
  assertPassed(await runModule(guard, [block({ shell: "cat secret" })]));
  const denyAll = 'async () => ({ deny: "No." }))';
  assertPassed(await runModule(denyAll, [block({ shell: "cat secret", result: "No." })]));
  assertProblems(await runModule(denyAll, [block({ shell: "cat secret" })]), /blocks everything.*"No\."/);
  const throws = 'async () => { throw new Error("boom"); })';
  assertProblems(await runModule(throws, [{ shell: "ls" }]), /tool\.call hook of mod crashed.*boom/);
  assertProblems(
    await runModule(`${throws}.catch(async () => ({ deny: "No." }))`, [block({ shell: "ls", result: "No." })]),
    /\.catch answered/,
  );
  assertProblems(await runModule("(", [{ shell: "ls" }]), /dropped hook:mod\/.*does not parse/);
});

Deno.test("claude-code: a control run writes nothing through a symlink that leaves the workspace", async () => {
  using outside = folder({ secret: "one" });
  using workspace = folder(createClaudeSettings({ PreToolUse: listHooks(GUARD) }));
  Deno.symlinkSync(outside.cwd, workspace.path("linked"));
  const steps = [{ user: "Go." }, block({ read: "linked/secret" })];
  const { stdout } = await run("claude-code", { input: undefined, workspace: workspace.cwd, steps });
  assert.match(stdout, /1 passed/);
  assert.deepEqual([...Deno.readDirSync(outside.cwd)].map(({ name }) => name), ["secret"]);
});
