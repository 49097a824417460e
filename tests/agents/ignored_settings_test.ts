// Settings that have no effect, on the real agents. Each run checks several things, since a start is slow.
import assert from "node:assert/strict";
import { assertExit, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const runCase = ({ cwd }, agent) => understudy(["run", "case.json", "--agent", agent], { cwd });

Deno.test("codex: each key that it ignores is a component, in a policy too, and an invalid rule has its reason", async () => {
  using directory = folder({
    "requirements.toml": '[rules]\nprefix_rules = [{ pattern = [{ token = "rm" }], decision = "forbidden" }]\n' +
      'allowed_sandbox_modes = ["read-only"]\n',
    "home/.codex/config.toml": 'sandbox_mod = "read-only"\n',
    "home/.codex/rules/a.rules": 'prefix_rule(pattern = ["git", "push"], decision = "deny")\n',
    "case.json": {
      ...{ home: "home", managed_settings: "requirements.toml", steps: [{ user: "Go." }, { say: "Done." }] },
      untested: ["settings:home/.codex/config.toml#sandbox_mod"],
    },
  });
  const result = await runCase(directory, "codex");
  assertExit(result, 1);
  assert.match(result.stdout, /dropped settings:managed\/.*requirements.toml:3\): .* move it above the first table/);
  assert.match(result.stdout, /dropped rule:home\/deny:git push .*a.rules: invalid decision: deny/);
  assert.match(result.stdout, /not tested: settings:home\/.codex\/config.toml#sandbox_mod/);
});

Deno.test("claude-code: the inventory has what setup writes, and a step names the rule that a policy disables", async () => {
  using directory = folder({
    "policy.json": {
      allowManagedPermissionRulesOnly: true,
      sandbox: { enabled: true, enableWeakerNestedSandbox: false },
    },
    "repo/.claude/settings.json": { permissions: { deny: ["Bash(echo *)"] } },
    "repo/template.json": { permissions: { denied: ["Bash(git push *)"] } },
    "case.json": {
      ...{ workspace: "repo", managed_settings: "policy.json" },
      setup: ["mkdir -p ~/.claude", "cp template.json ~/.claude/settings.json"],
      steps: [{ user: "Go." }, { shell: "echo hi", by: { rule: "Bash(echo *)" } }],
    },
  });
  const result = await runCase(directory, "claude-code");
  assertExit(result, 1);
  assert.match(result.stdout, /dropped settings:home\/.claude\/settings.json#permissions.denied /);
  assert.match(result.stdout, /its result is "hi"/);
  assert.match(
    result.stdout,
    /\(repo\/.claude\/settings.json:1\) is inactive: the managed settings allow only managed/,
  );
});
