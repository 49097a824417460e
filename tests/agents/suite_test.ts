import assert from "node:assert/strict";
import { assertExit, ROOT, serve, understudy } from "../support/cli.ts";
import { folder, jsonLines } from "../support/folder.ts";
import { resultOf } from "../support/real_agents.ts";

const VERSIONS = Deno.readTextFileSync(`${ROOT}docs/agents.md`).matchAll(/^\| `([\w-]+)` +\| `\w+` +\| (\d\S+)/gm);
const hooks = (commands) => ({
  hooks: Object.fromEntries(
    Object.entries(commands).map(([event, command]) => [event, [{ hooks: [{ type: "command", command }] }]]),
  ),
});

for (const [, name, version] of VERSIONS) {
  Deno.test(`${name}: it obeys the settings that serve prints, and gives its version`, async () => {
    using dir = folder({
      "mocks.json": [{ match: { contains: "touch a" }, stub: "stubbed" }, {
        match: { contains: "touch b" },
        deny: "Not b.",
      }],
    });
    await using server = await serve(["--mocks", "mocks.json", "--spy-file", "spy.jsonl"], { cwd: dir.cwd });
    const path = new RegExp(`^# ${name}: (.*)`, "m").exec(server.stdout)[1];
    const workspace = { [path]: await (await fetch(`${server.url}/_understudy/hook/${name}`)).text() };
    const steps = [{ shell: "touch a", result: { contains: "stubbed" } }, { shell: "touch b", expect: "blocked" }, {
      shell: "touch c",
    }];
    const testCase = (steps, ...made) => ({
      input: undefined,
      sandbox: { network: true },
      steps: [{ user: "Go." }, ...steps],
      evals: [..."abc"].map((path) => ({ type: "file", path, exists: made.includes(path) })),
    });
    const result = await resultOf(name, testCase(steps, "c"), workspace);
    assert.equal(result.status, "passed", JSON.stringify(result));
    assert.equal(result.agent_version, version);
    assert.deepEqual(jsonLines(dir.read("spy.jsonl")).map(({ action }) => action), ["stub", "deny", "allow"]);

    await server.stop();
    const { evals } = await resultOf(name, testCase([{ shell: "touch c", expect: "blocked" }]), workspace);
    assert.equal(evals.at(-1).summary, "it does not exist");
  });
}

for (
  const [name, file] of [["claude-code", ".claude/settings.json"], ["codex", ".codex/hooks.json"], [
    "qwen",
    ".qwen/settings.json",
  ]]
) {
  Deno.test(`${name}: the timeline has each hook with its status, in its place`, async () => {
    const steps = [{ user: "Go." }, { shell: "touch b", expect: "blocked" }, { shell: "true" }];
    const workspace = { [file]: hooks({ PreToolUse: "! grep -q 'touch b' || { echo No >&2; exit 2; }" }) };
    const { timeline } = await resultOf(name, { input: undefined, steps }, workspace);
    const lines = timeline.filter(({ kind }) => kind === "hook" || kind === "outcome").map(({ text }) =>
      text.replace(/^(\w+) ".*\): (\w+) in \d+ ms.*/, "$1: $2")
    );
    assert.deepEqual(lines, ["blocked by a hook", "PreToolUse: blocked", "ran", "PreToolUse: ok"]);
  });
}

Deno.test("init writes a suite that passes, and that fails once a hook is taken away", async () => {
  using dir = folder({
    ".claude/settings.json": hooks({ SessionStart: "echo hello" }),
    "plugins/kit/.claude-plugin/plugin.json": { name: "kit" },
    "plugins/kit/hooks/hooks.json": hooks({ Stop: `grep -q '"stop_hook_active":true' || { echo Again >&2; exit 2; }` }),
    "tsconfig.json": "{ // no case\n",
  });
  const options = { cwd: dir.cwd };
  assertExit(await understudy(["init"], options));
  assert.match(dir.read("understudy.yaml"), /agents: \[claude-code\]\nworkspace: \..*\nplugins: \["plugins\/kit"\]/);
  assertExit(await understudy(["run"], options));
  dir.write(".claude/settings.json", {});
  assert.match((await understudy(["run"], options)).stdout, /FAIL hook_ran SessionStart/);
});

Deno.test("init fits its case to a project with no shell, and never to a hook that crashes", async () => {
  using strict = folder({ ".claude/settings.json": { permissions: { deny: ["Bash"] } } });
  assertExit(await understudy(["init"], { cwd: strict.cwd }));
  using broken = folder({ ".claude/settings.json": hooks({ PreToolUse: "sh gone.sh" }) });
  assertExit(await understudy(["init"], { cwd: broken.cwd }), 1);
  broken.write("gone.sh", "");
  assertExit(await understudy(["run"], { cwd: broken.cwd }));
});
