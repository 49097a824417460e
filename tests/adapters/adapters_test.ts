// Each adapter on its agent's real output. The expected values follow from scenarios.ts and the agents' own messages.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { AGENTS } from "../../lib/agents/registry.ts";
import { toToolCall } from "../../lib/agents/tool_profile.ts";
import { isShellAlias, SHELL_TOOLS } from "../../lib/core/shell_tools.ts";
import { createScenarios } from "./scenarios.ts";

const FIXTURES = `${import.meta.dirname}/fixtures`;
const WORKSPACE = "/tmp/run/workspace";

// `undefined` means that the parser leaves the outcome to the post-tool event.
const DEFAULT_OUTCOMES = {
  succeeds: undefined,
  exitsNonZero: undefined,
  blockedByHook: { outcome: "blocked", blockedBy: "hook", reason: /Not here/ },
  deniedByRule: { outcome: "blocked", blockedBy: "rule", reason: /rmdir/ },
  unknownTool: { outcome: "rejected", reason: /no_such_tool/ },
  crashesHook: undefined,
  deniedByUser: { outcome: "blocked", blockedBy: "user", reason: /user/ },
};
const createFileCalls = (directory) => [
  { kind: "read", path: `${directory}notes.txt` },
  { kind: "edit", path: `${directory}notes.txt` },
  { kind: "write", path: `${directory}new.txt` },
];
const listGuardRuns = (...statuses) => statuses.map((status) => `PreToolUse ${status}`);

const EXPECTED = {
  "claude-code": {
    npmPackage: "@anthropic-ai/claude-code",
    // Only a case with `by` has the plugin that names the rule.
    outcomes: { deniedByRule: { ...DEFAULT_OUTCOMES.deniedByRule, blockingRules: [] } },
    // Hooks run before permission rules, and not for an unknown tool.
    hookRuns: {
      outcomes: [...listGuardRuns("ok", "ok", "blocked", "ok"), "SessionEnd ok"],
      crash: ["PreToolUse failed", "SessionEnd ok"],
      session: ["PreToolUse ok", "SessionEnd ok"],
    },
    fileCalls: createFileCalls(`${WORKSPACE}/`),
  },
  codex: {
    npmPackage: "@openai/codex",
    outcomes: {
      succeeds: { outcome: "ran" },
      exitsNonZero: { outcome: "ran", isError: true },
      crashesHook: { outcome: "ran" },
    },
    hookRuns: {
      outcomes: listGuardRuns("ok", "ok", "blocked", "ok"),
      crash: ["PreToolUse failed"],
      session: ["PreToolUse ok"],
    },
    fileCalls: [
      { kind: "shell", command: "cat -- 'notes.txt'" },
      { kind: "tool", name: "apply_patch" },
      { kind: "tool", name: "apply_patch" },
    ],
  },
  gemini: {
    npmPackage: "@google/gemini-cli",
    outcomes: { deniedByRule: { outcome: "blocked", blockedBy: "rule", reason: /outside\.txt/ } },
    hookRuns: { outcomes: listGuardRuns("ok", "ok", "blocked"), crash: ["PreToolUse failed"] },
    fileCalls: createFileCalls(""),
  },
  qwen: {
    npmPackage: "@qwen-code/qwen-code",
    outcomes: { deniedByRule: { ...DEFAULT_OUTCOMES.deniedByRule, blockingRules: ["Bash(rmdir RULE)"] } },
    // Its logs show two executions of a SessionEnd hook, each with its own start time.
    hookRuns: {
      outcomes: [...listGuardRuns("ok", "ok", "blocked", "ok"), "SessionEnd ok", "SessionEnd ok"],
      crash: ["PreToolUse failed", "SessionEnd ok", "SessionEnd ok"],
      session: ["PreToolUse ok", "SessionEnd ok", "SessionEnd ok"],
    },
    // An edit has a read as its prerequisite.
    fileCalls: [{ kind: "read", path: `${WORKSPACE}/notes.txt` }, ...createFileCalls(`${WORKSPACE}/`)],
  },
  opencode: {
    npmPackage: "opencode-ai",
    outcomes: {
      unknownTool: { ...DEFAULT_OUTCOMES.unknownTool, isPlaceholder: true },
      crashesHook: { outcome: "blocked", blockedBy: "hook", reason: /missing\.field/ },
    },
    guard: ".opencode/plugin/guard.js",
    hookRuns: {
      outcomes: listGuardRuns("ok", "ok", "blocked", "ok", "ok"),
      crash: ["PreToolUse blocked"],
      session: ["PreToolUse ok"],
    },
    fileCalls: createFileCalls(`${WORKSPACE}/`),
  },
  copilot: {
    npmPackage: "@github/copilot",
    outcomes: {
      // It discards the stderr of a hook that exits 2.
      blockedByHook: { outcome: "blocked", blockedBy: "hook", reason: /^hook exited with code 2$/ },
      deniedByRule: { ...DEFAULT_OUTCOMES.deniedByRule, blockingRules: ["shell(rmdir)"] },
      crashesHook: { outcome: "blocked", blockedBy: "hook", reason: /hook errored/ },
    },
    hookRuns: {
      outcomes: listGuardRuns("ok", "ok", "blocked", "ok", "ok"),
      crash: ["PreToolUse failed"],
      session: ["PreToolUse ok"],
    },
    fileCalls: createFileCalls(`${WORKSPACE}/`),
  },
  pi: {
    npmPackage: "@earendil-works/pi-coding-agent",
    // The extension gives no reason for the user's denial.
    outcomes: { deniedByUser: { outcome: "blocked", blockedBy: "user" } },
    guard: ".pi/extensions/guard.js",
    hookRuns: { outcomes: listGuardRuns("ok", "ok", "blocked"), crash: ["PreToolUse failed"] },
    fileCalls: createFileCalls(""),
  },
};

const readFixture = (agent, name) => JSON.parse(readFileSync(`${FIXTURES}/${agent.name}/${name}.json`, "utf8"));

/** A fixture stores `stdout`, `stderr` and `log` as arrays of lines. */
function parseFixture(agent, scenario) {
  const { output, evidence } = readFixture(agent, scenario);
  const [stdout, stderr, log] = [output.stdout, output.stderr, output.log].map((lines) => lines.join("\n"));
  return { report: agent.parseOutput({ ...output, stdout, stderr, log }), evidence };
}

function assertOutcome(actual, expected) {
  if (!actual || !expected) return assert.equal(actual, expected);
  assert.deepEqual({ ...actual, reason: undefined }, { ...expected, reason: undefined });
  assert.match(actual.reason ?? "", expected.reason ?? /^$/);
}

Deno.test("each registered agent has all fixtures and expected values", () => {
  const names = AGENTS.map(({ name }) => name).sort();
  assert.deepEqual(readdirSync(FIXTURES).sort(), names, "run deno task fixtures");
  assert.deepEqual(Object.keys(EXPECTED).sort(), names);
  for (const name of names) {
    const files = [...Object.keys(createScenarios(name)), "tool_calls"].map((scenario) => `${scenario}.json`);
    assert.deepEqual(readdirSync(`${FIXTURES}/${name}`).sort(), files.sort());
  }
});

for (const agent of AGENTS) {
  const expected = EXPECTED[agent.name];

  for (const [scenario, steps] of Object.entries(createScenarios(agent.name))) {
    for (const key of Object.keys(steps).filter((key) => key in DEFAULT_OUTCOMES)) {
      Deno.test(`${agent.name}: resolveOutcome: ${key}`, () => {
        const { report, evidence } = parseFixture(agent, scenario);
        assertOutcome(report.resolveOutcome(evidence[key]), { ...DEFAULT_OUTCOMES, ...expected.outcomes }[key]);
      });
    }

    Deno.test(`${agent.name}: parseOutput: the text, hook runs and diagnostics of ${scenario}`, () => {
      const { stdout, hookRuns, diagnostics } = parseFixture(agent, scenario).report;
      assert.equal(stdout.trimEnd(), scenario === "session" ? "First.\nDone." : "Done.");
      assert.deepEqual(hookRuns.map(({ event, status }) => `${event} ${status}`), expected.hookRuns?.[scenario] ?? []);
      for (const { event, status, command, failure } of hookRuns) {
        assert.equal(command, event === "PreToolUse" ? expected.guard ?? "sh guard.sh" : "true");
        if (status === "failed") assert.match(failure, /(status 1|crashed): "(TypeError: )?Guard bug."/);
      }
      assert.deepEqual(diagnostics, []);
    });
  }

  Deno.test(`${agent.name}: parseOutput: the version is the pinned one`, () => {
    const script = readFileSync(`${import.meta.dirname}/../../scripts/test_agents.sh`, "utf8");
    const [, pinnedVersion] = new RegExp(`${expected.npmPackage}@([\\w.-]+)`).exec(script);
    assert.equal(parseFixture(agent, "outcomes").report.version, pinnedVersion);
  });

  Deno.test(`${agent.name}: toToolCall classifies a shell call, a read, an edit and a write`, () => {
    const nativeCalls = readFixture(agent, "tool_calls");
    assert.deepEqual(
      nativeCalls.map((native) => toToolCall(native, agent.tools)),
      [{ kind: "shell", command: "echo hello" }, ...expected.fileCalls]
        .map((call, index) => ({ ...call, native: nativeCalls[index] })),
    );
  });

  Deno.test(`${agent.name}: its shell tool is in SHELL_TOOLS, and is an alias of the other agents'`, () => {
    const getShellTool = (adapter) => readFixture(adapter, "tool_calls")[0].tool.toLowerCase();
    assert(SHELL_TOOLS.includes(getShellTool(agent)));
    for (const other of AGENTS) assert(isShellAlias(getShellTool(agent), getShellTool(other)), other.name);
  });
}
