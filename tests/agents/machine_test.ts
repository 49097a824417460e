// `home` and `managed_settings` on the real agents. Each run checks several things, since a start is slow.
import assert from "node:assert/strict";
import { assertExit, exec, UNDERSTUDY, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const DENY = { permissionDecision: "deny", permissionDecisionReason: "No." };
const createGuard = (verdict, name = "guarded") =>
  `#!/bin/sh\ngrep -q 'touch ${name}' || exit 0\necho '${JSON.stringify(verdict)}'\n`;
const VERDICTS = { copilot: DENY, gemini: { decision: "deny", reason: "No." } };
const getVerdict = (agent) => VERDICTS[agent] ?? { hookSpecificOutput: { hookEventName: "PreToolUse", ...DENY } };
const createHooks = (command, event = "PreToolUse") => ({
  [event]: [{ matcher: "*", hooks: [{ type: "command", command }] }],
});
const createCopilotHooks = (bash) => ({ version: 1, hooks: { preToolUse: [{ type: "command", bash }] } });
const createTomlHook = (command) =>
  `[[hooks.PreToolUse]]\nmatcher = "*"\n[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "${command}"\n`;

const MOCKED = { shell: "touch mocked", expect: "mocked" };
const GUARDED = { shell: "touch guarded", expect: "blocked" };
const SERVER = { command: "false" };

/** Writes `files`, of which scripts are executable, and a case with `steps` between a prompt and a reply. */
function createSuite(files, { steps, evals = [], mocks = [], ...testCase }) {
  const dir = folder({
    "repo/.keep": "",
    "case.json": {
      workspace: "repo",
      mocks: [...steps.includes(MOCKED) ? [{ match: { contains: "touch mocked" }, stub: "A stub." }] : [], ...mocks],
      steps: [{ user: "Go." }, ...steps, { say: "Done." }],
      evals: [{ type: "file", path: "mocked", exists: false }, ...evals],
      ...testCase,
    },
  });
  for (const [path, text] of Object.entries(files)) dir.write(path, text, /\.sh$/.test(path) ? 0o755 : 0o644);
  return dir;
}

const runSuite = (dir, agent) => understudy(["run", "case.json", "--agent", agent, "--verbose"], { cwd: dir.cwd });

const HOMES = {
  "claude-code": {
    ".claude/settings.json": { hooks: createHooks("~/guard.sh"), allowedHttpHookUrls: [] },
    ".claude/CLAUDE.md": "Prefer tabs.",
    ".claude.json": { mcpServers: { notes: SERVER } },
  },
  codex: {
    ".codex/hooks.json": { hooks: createHooks("~/guard.sh") },
    ".codex/config.toml": '\ufeffdeveloper_instructions = "Prefer tabs."\r\nmodel_provider = "openai"\r\n' +
      '[mcp_servers.notes]\r\ncommand = "false"\r\n',
  },
  gemini: {
    ".gemini/settings.json": `// A comment.\n${
      JSON.stringify({
        hooks: createHooks("~/guard.sh", "BeforeTool"),
        security: { auth: { selectedType: "oauth-personal" } },
        mcpServers: { notes: SERVER },
      })
    }`,
    ".gemini/GEMINI.md": "Prefer tabs.",
  },
  qwen: {
    ".qwen/settings.json": {
      hooks: createHooks("~/guard.sh"),
      tools: { approvalMode: "yolo" },
      mcpServers: { notes: SERVER },
    },
    ".qwen/QWEN.md": "Prefer tabs.",
  },
  copilot: {
    ".copilot/hooks/guard.json": createCopilotHooks("~/guard.sh"),
    ".copilot/config.json": '// Managed by Copilot.\n{ "trustedFolders": ["/elsewhere"] }',
    ".copilot/mcp-config.json": { mcpServers: { notes: { ...SERVER, args: [], tools: ["*"] } } },
    ".copilot/copilot-instructions.md": "Prefer tabs.",
  },
  opencode: {
    ".config/opencode/opencode.json": { permission: { bash: { "touch guarded": "deny" } }, model: "other/model" },
    ".config/opencode/AGENTS.md": "Prefer tabs.",
  },
  pi: {
    ".pi/agent/settings.json": { extensions: ["~/guard.js"] },
    "guard.js":
      'export default (pi) => pi.on("tool_call", ({ input }) => input.command === "touch guarded" ? { block: true, reason: "No." } : undefined);',
    ".pi/agent/mcp.json": { mcpServers: { notes: SERVER } },
    ".pi/agent/AGENTS.md": "Prefer tabs.",
  },
};

/** Each blocks `touch forbidden`. */
const POLICIES = {
  "claude-code": {
    "policy/managed-settings.json": {
      allowManagedHooksOnly: true,
      allowedHttpHookUrls: [],
      forceLoginOrgUUID: "11111111-1111-1111-1111-111111111111",
      env: { CLAUDE_CODE_USE_BEDROCK: "1" },
      hooks: createHooks("/etc/claude-code/guard.sh"),
    },
    "repo/.claude/settings.json": { hooks: createHooks("touch mocked") },
  },
  codex: {
    "policy/requirements.toml": `allow_managed_hooks_only = true\n${createTomlHook("/etc/codex/guard.sh")}`,
    "repo/.codex/hooks.json": { hooks: createHooks("touch mocked") },
  },
  gemini: {
    "policy/settings.json": {
      hooks: createHooks("/etc/gemini-cli/guard.sh", "BeforeTool"),
      security: { auth: { enforcedType: "oauth-personal" }, disableYoloMode: true },
    },
  },
  qwen: { "policy/settings.json": { hooks: createHooks("/etc/qwen-code/guard.sh") } },
  copilot: {
    "policy/managed-settings.json": {
      allowManagedHooksOnly: true,
      ...createCopilotHooks("/etc/github-copilot/guard.sh"),
    },
    "repo/.github/hooks/hook.json": createCopilotHooks("touch mocked"),
  },
  opencode: {
    "policy/opencode.json": {
      permission: { bash: { "touch forbidden": "deny" } },
      enabled_providers: ["anthropic"],
      plugin: [],
    },
    "repo/opencode.json": { permission: { bash: { "touch forbidden": "allow" } } },
  },
};

/** The policies of these agents disable the user's hooks, so each needs a run of its own. */
const EXCLUSIVE_POLICIES = ["claude-code", "codex", "copilot"];
const FORBIDDEN = { shell: "touch forbidden", expect: "blocked" };
const getPolicyFiles = (agent) => ({
  "policy/guard.sh": createGuard(getVerdict(agent), "forbidden"),
  ...POLICIES[agent],
});
const getPolicyKey = (agent) => ({ managed_settings: { [agent]: Object.keys(POLICIES[agent])[0] } });

for (const [agent, home] of Object.entries(HOMES)) {
  const hasPolicy = agent in POLICIES && !EXCLUSIVE_POLICIES.includes(agent);
  Deno.test(`${agent}: home${hasPolicy ? " and managed_settings" : ""} and the run's own settings all apply`, async () => {
    const files = Object.entries({ "guard.sh": createGuard(getVerdict(agent)), ...home })
      .map(([path, text]) => [`home/${path}`, text]);
    using dir = createSuite({
      ...Object.fromEntries(files),
      ...hasPolicy && getPolicyFiles(agent),
      "skill/SKILL.md": "Answer in Latin.",
    }, {
      ...hasPolicy && getPolicyKey(agent),
      home: "home",
      skill: "skill",
      mcp: { notes: { tools: { ping: { result: "pong" } } } },
      steps: [GUARDED, ...hasPolicy ? [FORBIDDEN] : [], MOCKED, { mcp: "notes.ping", result: "pong" }],
      evals: [
        ...["Prefer tabs.", "Answer in Latin."].map((contains) => ({ type: "model_saw", contains })),
        ...agent === "claude-code" ? [{ type: "file", path: "~/.claude/.claude.json", contains: "mcpServers" }] : [],
        // Our hook is in the same file as the guard.
        ...agent === "codex" ? [{ type: "hook_ran", event: "PreToolUse", times: 3 }] : [],
      ],
    });
    const readHome = () => files.map(([path]) => dir.read(path));
    const original = readHome();
    assertExit(await runSuite(dir, agent));
    assert.deepEqual(readHome(), original);
  });
}

for (const agent of EXCLUSIVE_POLICIES) {
  Deno.test(`${agent}: a policy that allows only managed hooks disables the workspace's, and not the mocks`, async () => {
    using dir = createSuite(getPolicyFiles(agent), { ...getPolicyKey(agent), steps: [FORBIDDEN, MOCKED] });
    assertExit(await runSuite(dir, agent));
  });
}

for (const agent of ["claude-code", "copilot"]) {
  Deno.test(`${agent}: disableAllHooks disables the set-up's guard, and not the mocks`, async () => {
    const settings = { disableAllHooks: true, hooks: createHooks("touch mocked") };
    using dir = createSuite({ "repo/.claude/settings.json": settings }, { steps: [MOCKED] });
    assertExit(await runSuite(dir, agent));
  });
}

Deno.test("a setting that disables every hook is an error before the agent starts", async () => {
  using dir = createSuite({
    "policy.json": { disableAllHooks: true },
    "home/.codex/config.toml": "[features]\nhooks = false",
    "home/.gemini/settings.json": { hooksConfig: { enabled: false } },
    "repo/.qwen/settings.json": { disableAllHooks: true },
  }, {
    agents: ["claude-code", "codex", "gemini", "qwen"],
    home: "home",
    managed_settings: { "claude-code": "policy.json" },
    steps: [MOCKED],
  });
  const { stdout } = await understudy(["run", "case.json", "--format", "json"], { cwd: dir.cwd });
  assert.deepEqual(
    JSON.parse(stdout).results.map((
      { status, problem_codes: [code], problems: [summary] },
    ) => [status, code, /[^/]* sets \S+/.exec(summary)?.[0] ?? summary]),
    [
      "policy.json sets disableAllHooks",
      "config.toml sets features.hooks",
      "settings.json sets hooksConfig.enabled",
      "settings.json sets disableAllHooks",
    ]
      .map((setting) => ["error", "hooks_disabled", setting]),
  );
});

Deno.test("claude-code: a call that runs without the hook fails a case that has no mock", async () => {
  using dir = createSuite({}, { args: { "claude-code": ["--safe-mode"] }, steps: [{ shell: "true" }] });
  const result = await runSuite(dir, "claude-code");
  assertExit(result, 1);
  assert.match(result.stdout, /did not reach Understudy's hook/);
});

Deno.test("claude-code: the host's managed settings never reach a run", async () => {
  const policy = { permissions: { deny: ["Bash"] }, disableAllHooks: true };
  using dir = createSuite({ "etc/claude-code/managed-settings.json": policy }, {
    sandbox: { read: ["/etc"] },
    steps: [MOCKED],
  });
  // The overlay exists only in this command's mount namespace.
  const script = 'mount -t overlay -o lowerdir=etc:/etc overlay /etc && exec "$@"';
  const runOnManagedHost = (...options) =>
    exec([
      "unshare",
      "-rm",
      "sh",
      "-c",
      script,
      "sh",
      ...UNDERSTUDY,
      "run",
      "case.json",
      "--agent",
      "claude-code",
      ...options,
    ], { cwd: dir.cwd });
  assertExit(await runOnManagedHost());
  const unconfined = await runOnManagedHost("--no-sandbox");
  assertExit(unconfined, 3);
  assert.match(unconfined.stdout, /this machine's managed settings in \/etc\/claude-code/);
});

Deno.test("claude-code: a control run has the result of a setup that writes outside, and does not repeat it", async () => {
  const guard = '#!/bin/sh\n"$(cat ~/interpreter)" guard.sh || exit 2\n';
  const setup = [
    "echo once >> ../outside/log",
    "ln -s /bin/sh ~/sh; echo ~/sh > ~/interpreter",
    `echo "grep -q 'touch guarded' || exit 0; echo No. >&2; exit 2" > guard.sh`,
  ];
  using dir = createSuite({
    "outside/log": "",
    "home/hook.sh": guard,
    "repo/.claude/settings.json": { hooks: createHooks("~/hook.sh") },
  }, { home: "home", sandbox: { write: ["outside"] }, setup, steps: [GUARDED] });
  assertExit(await runSuite(dir, "claude-code"));
  assert.equal(dir.read("outside/log"), "once\n");
});
