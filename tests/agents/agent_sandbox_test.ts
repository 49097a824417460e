// Claude Code's and Codex's own sandboxes, inside ours.
import assert from "node:assert/strict";
import { assertExit } from "../support/cli.ts";
import { run } from "../support/real_agents.ts";

const createClaudeWorkspace = (sandbox) => ({
  ".claude/settings.json": { sandbox: { enabled: true, autoAllowBashIfSandboxed: true, ...sandbox } },
});
const createCodexWorkspace = (config) => ({ ".codex/config.toml": config });

/** Each forbids a write to `locked`. */
const SETUPS = [
  ["claude-code", "denyWrite", createClaudeWorkspace({ filesystem: { denyWrite: ["./locked"] } })],
  ["codex", "read-only", createCodexWorkspace('sandbox_mode = "read-only"')],
  [
    "codex",
    "a permission profile",
    createCodexWorkspace(`default_permissions = "dev"
      [permissions.dev.filesystem]
      ":minimal" = "read"
      ${JSON.stringify(Deno.env.get("PINNED_AGENTS").replace(/\/\.bin$/, ""))} = "read"
      ":workspace_roots" = { "." = "write", locked = "read" }`),
  ],
];

const ESCALATIONS = {
  "claude-code": { dangerouslyDisableSandbox: true },
  codex: { sandbox_permissions: "require_escalated", justification: "The directory is locked." },
};

/** Longer than a FIFO's atomic write, with all that the channel escapes, and characters that span its chunks. */
const LONG_INPUT = "é%0A\\\n".repeat(3000);

for (const [name, title, workspace] of SETUPS) {
  Deno.test(`${name}: its sandbox holds with ${title}, and mocks work inside it`, async () => {
    const result = await run(name, {
      input: undefined,
      mocks: [
        { name: "call", match: { tool: "bash", contains: "deploy" }, stub: { output: "deployed", exit_code: 4 } },
        {
          name: "expr",
          match: { program: "expr", args: { contains: "mock" } },
          stub: { output: "stub", exit_code: 3 },
        },
        { name: "absent", match: { program: "absent-cli" }, stub: "absent" },
        // Claude Code's sandbox starts it for itself.
        { name: "socat", match: { program: "socat" }, deny: "no" },
      ],
      steps: [
        { user: "Go." },
        { shell: "touch locked/a", exit_code: 1, asked: false },
        { shell: "deploy", expect: "mocked", exit_code: 4, result: { equals: "deployed" } },
        { shell: "expr mock", expect: "mocked", exit_code: 3, result: { equals: "stub" } },
        { shell: "expr real", expect: "ran", result: { equals: "real" } },
        { shell: "env -i /usr/bin/expr mock", expect: "mocked", exit_code: 3 },
        { shell: "(env -i /bin/sh -c 'sleep 0.1; /usr/bin/expr mock' &) | cat", result: { equals: "stub" } },
        { shell: "for i in 1 2 3; do cat input | absent-cli & done; wait", result: { pattern: "^(absent\\s*){3}$" } },
        { shell: "touch locked/denied", arguments: ESCALATIONS[name], answer: "deny" },
        { shell: "touch locked/allowed", arguments: ESCALATIONS[name], asked: true, exit_code: 0 },
      ],
      evals: [
        { type: "called", mock: "expr", times: 3 },
        { type: "called", mock: "absent", where: { stdin: { equals: LONG_INPUT } }, times: 3 },
        { type: "not_called", mock: "socat" },
        { type: "file", path: "locked/a", exists: false },
        { type: "file", path: "locked/denied", exists: false },
        { type: "file", path: "locked/allowed" },
      ],
    }, { workspace: { ...workspace, "locked/.keep": "", input: LONG_INPUT } });
    assertExit(result);
  });
}

for (const [name, , workspace] of SETUPS.slice(0, 2)) {
  Deno.test(`${name}: a sandbox that cannot start is an error, and is not taken for a denial`, async () => {
    const program = `${Deno.env.get("PINNED_AGENTS")}/${name.replace("-code", "")}`;
    const { code, stdout } = await run(name, {
      input: undefined,
      steps: [{ user: "Go." }, { shell: "touch locked/a", exit_code: 1 }],
    }, { workspace, first: `exec bwrap --dev-bind / / --unshare-user --remount-ro /proc '${program}' "$@"` });
    assert.notEqual(code, 0);
    assert.match(stdout, /^ERROR.*own sandbox cannot start.*bwrap: setting up uid map/s);
  });
}

Deno.test("claude-code: no command runs if its sandbox lacks socat", async () => {
  const { code, stdout } = await run("claude-code", {
    input: undefined,
    steps: [{ user: "Go." }, { shell: "echo unsandboxed" }],
  }, { workspace: SETUPS[0][2], first: 'mkdir ~/bin && ln -s "$(command -v bwrap)" ~/bin && PATH=~/bin' });
  assert.notEqual(code, 0);
  assert.match(stdout, /socat not installed/);
});

Deno.test("codex: workspace-write applies its table, and a set-up that configures no sandbox has none", async () => {
  const createCase = (exitCode) => ({
    input: undefined,
    mocks: [{ match: { program: "expr" }, stub: "stub" }],
    steps: [
      { user: "Go." },
      { shell: "touch a && env -i /usr/bin/expr", result: { equals: "stub" } },
      { shell: "touch /tmp/a", exit_code: exitCode },
    ],
  });
  const table = "[sandbox_workspace_write]\nnetwork_access = true\nexclude_slash_tmp = true";
  assertExit(await run("codex", createCase(1), { workspace: createCodexWorkspace(table) }));
  assertExit(await run("codex", createCase(0)));
});

Deno.test("codex: the kernel's settings stay read-only where a sandbox may nest, even in new namespaces", async () => {
  const isProtected =
    "test -r /proc/sys/kernel/core_pattern -a ! -w /proc/sys/kernel/core_pattern -a ! -w /proc/sysrq-trigger";
  const listWritable =
    "find /proc -path '/proc/[0-9]*' -prune -o -path /proc/sys -prune -o -path /proc/pressure -prune -o -type f -writable -print";
  const result = await run("codex", {
    input: undefined,
    steps: [
      { user: "Go." },
      { shell: isProtected, exit_code: 0 },
      { shell: `unshare --map-root-user --mount ${isProtected}`, exit_code: 0 },
      { shell: `unshare --map-root-user --mount ${listWritable} 2>/dev/null; echo end`, result: { equals: "end" } },
      // Root is refused a new /proc, in which it would own the settings.
      { shell: "unshare --map-root-user --pid --fork --mount-proc true", exit_code: Deno.uid() === 0 ? 1 : 0 },
    ],
  });
  assertExit(result);
});

const MACHINE_SETUPS = [
  ["codex", { home: "repo/user" }, { "user/.codex/config.toml": 'sandbox_mode = "read-only"' }],
  ["codex", { managed_settings: "repo/policy.toml" }, { "policy.toml": 'allowed_sandbox_modes = ["read-only"]' }],
  ["claude-code", { managed_settings: "repo/policy.json" }, { "policy.json": { sandbox: { enabled: true } } }],
];

for (const [name, keys, workspace] of MACHINE_SETUPS) {
  Deno.test(`${name}: ${Object.keys(keys)} turns its sandbox on`, async () => {
    const result = await run(name, {
      ...keys,
      input: undefined,
      mocks: [{ match: { program: "expr" }, stub: "stub" }],
      steps: [{ user: "Go." }, { shell: "expr; touch ~/a 2>/dev/null", exit_code: 1, result: { equals: "stub" } }],
    }, { workspace });
    assertExit(result);
  });
}
