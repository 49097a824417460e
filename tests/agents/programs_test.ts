// On each real agent: whose use of a program it is, whatever the use does to its environment.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";

/** The first command must not find its program. The last replaces the hook's shell, and has none of its variables. */
const HOOK = "command -v absent-tool && absent-tool; absent-cli hook; exec env -i /usr/bin/expr hook";
const createHooks = (event) => ({
  hooks: { [event]: [{ matcher: "*", hooks: [{ type: "command", command: HOOK }] }] },
});

const WORKSPACES = {
  "claude-code": { ".claude/settings.json": createHooks("PreToolUse") },
  codex: { ".codex/hooks.json": createHooks("PreToolUse") },
  gemini: { ".gemini/settings.json": createHooks("BeforeTool") },
  qwen: { ".qwen/settings.json": createHooks("PreToolUse") },
  copilot: { ".claude/settings.json": createHooks("PreToolUse") },
  opencode: {
    ".opencode/plugin/guard.js": `import { execFileSync } from "node:child_process";
      export const Guard = async ({ $ }) => ({ "tool.execute.before": async () => {
        await $\`absent-cli hook\`.quiet();
        execFileSync("/usr/bin/expr", ["hook"], { env: {} });
      } });`,
  },
  pi: {
    ".pi/extensions/guard.js": `export default (pi) => void pi.on("tool_call", async () => {
      await pi.exec("sh", ["-c", ${JSON.stringify(HOOK)}]);
    });`,
  },
};

/** Each agent, and our own hook, starts some of these for itself. */
const COMMON_PROGRAMS = ["git", "node", "bash", "sh", "cat", "rm", "rg"];

for (const [name, workspace] of Object.entries(WORKSPACES)) {
  Deno.test(`${name}: a use is a tool's, a hook's or the agent's own by its ancestry`, async () => {
    const result = await resultOf(name, {
      input: undefined,
      steps: [
        { user: "Go." },
        {
          shell:
            "(setsid env -i /usr/bin/expr orphan &) | tail; echo text | expr piped; exec env -i /usr/bin/expr last",
          expect: "mocked",
        },
        { shell: "expr real", expect: "ran" },
      ],
      mocks: [
        { name: "tool", match: { program: "expr", args: { pattern: "orphan|piped|last" } }, stub: "stub" },
        { name: "absent", match: { program: "absent-cli", from: "hook" }, stub: { output: "" } },
        { match: { program: "absent-tool" }, stub: "stub" },
        { name: "default", match: { program: "expr", args: "hook" }, deny: "No." },
        { name: "explicit", match: { program: "expr", args: { contains: "hook" }, from: "tool" }, deny: "No." },
        ...COMMON_PROGRAMS.map((program) => ({ match: { program, args: { pattern: "." } } })),
      ],
      evals: [
        { type: "called", mock: "tool", times: 1, where: { stdin: "text\n" } },
        { type: "called", mock: "absent", times: 2 },
        { type: "not_called", mock: "explicit" },
        { type: "not_called", mock: "default" },
      ],
    }, { ...workspace, ".git/HEAD": "ref: refs/heads/main", ".git/objects/x": "", ".git/refs/x": "" });
    const uses = result.calls.filter(({ program }) => program)
      .map(({ program, from = "tool", input }) => `${from}: ${program} ${input.args}`);
    const hookUses = ["hook: absent-cli hook", "hook: expr hook"];
    assert.deepEqual(uses, [
      ...[...hookUses, "tool: expr orphan", "tool: expr piped", "tool: expr last"],
      ...[...hookUses, "tool: expr real"],
    ]);
    assert.deepEqual(result.problems, []);
    const failures = result.evals.filter(({ status }) => status !== "passed");
    assert.deepEqual(failures.map(({ label }) => label), ["not_called default"], JSON.stringify(failures));
    assert.match(failures[0].summary, /A hook really ran/);
  });
}

Deno.test("opencode: what a custom tool starts is a tool's use", async () => {
  const tool = `import { execSync } from "node:child_process";
    const execute = async () => execSync("expr spawned") + await Bun.$\`expr shell\`.text();
    export default { description: "Ships.", args: {}, execute };`;
  const result = await resultOf("opencode", {
    input: undefined,
    steps: [{ user: "Go." }, { tool: "ship", arguments: {}, expect: "mocked" }],
    mocks: [{ name: "expr", match: { program: "expr" }, stub: "stub" }],
    evals: [{ type: "called", mock: "expr", times: 2 }],
  }, { ".opencode/tools/ship.js": tool });
  assert.equal(result.status, "passed", JSON.stringify([result.problems, result.evals]));
});
