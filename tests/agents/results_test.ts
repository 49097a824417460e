// A tool's own result on the real agents: `result`, `exit_code`, `error`, and the evals on files and sent texts.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";

const POST_TOOL_SCRIPT = `case $(cat) in
*APPEND*) [ "$1" = postToolUse ] && echo '{"additionalContext":"hook context"}' ||
  echo '{"hookSpecificOutput":{"hookEventName":"'$1'","additionalContext":"hook context"}}' ;;
esac`;
const createHooks = (event) => ({
  hooks: { [event]: [{ matcher: "*", hooks: [{ type: "command", command: `sh post.sh ${event}` }] }] },
});

/** For each agent, a hook that adds "hook context" to a result that contains APPEND. */
const HOOKS = {
  "claude-code": { ".claude/settings.json": createHooks("PostToolUse") },
  codex: { ".codex/hooks.json": createHooks("PostToolUse") },
  gemini: { ".gemini/settings.json": createHooks("AfterTool") },
  qwen: { ".qwen/settings.json": createHooks("PostToolUse") },
  copilot: {
    ".github/hooks/post.json": {
      version: 1,
      hooks: { postToolUse: [{ type: "command", bash: "sh post.sh postToolUse" }] },
    },
  },
  opencode: {
    ".opencode/plugins/post.js": `export const Post = async () => ({
      "tool.execute.after": async (_, result) => { if (result.output.includes("APPEND")) result.output += "\\nhook context"; },
    });`,
  },
  pi: {
    ".pi/extensions/post.ts": `export default (pi) => pi.on("tool_result", ({ content }) =>
      content[0].text.includes("APPEND") ? { content: [...content, { type: "text", text: "hook context" }] } : undefined);`,
  },
};

const KEY = "line one\n\n  2\tline two\n";
const FILES = { "post.sh": POST_TOOL_SCRIPT, key: KEY, empty: "", append: "APPEND\n", twice: "a a\n" };

/** Each step, and the pattern of its summary if it must fail. */
const STEPS = [
  [{ shell: "echo hello", result: "hello", exit_code: 0 }],
  [{ shell: "true", result: { pattern: "(?i)output|empty|exit" } }, /its result fails/],
  [{ shell: "echo out; echo err >&2; exit 3", result: { pattern: "^(out\nerr|err\nout)\n$" }, exit_code: 3 }],
  [{ shell: "grep absent key", result: "", exit_code: 1 }],
  [{ shell: "echo 'Exit code 2'", exit_code: 2 }, /exit code is 0, expected 2/],
  [{ shell: "seq 30000", result: { contains: "\n14999\n15000\n15001\n" }, exit_code: 0 }],
  [{ shell: "git pull", result: "rejected", exit_code: 4 }],
  [{ shell: "echo APPEND", result: "APPEND", exit_code: 0 }],
  [{ shell: "nmp test | tail; echo done" }, /command not found \("nmp"\)/],
  [{ shell: "./absent.sh" }, /command not found/],
  [{ shell: "nmp test", exit_code: 127, result: { pattern: "^\\S*bash: line \\d+: nmp: command not found$" } }],
  [{ shell: "echo nmp: command not found | tee ~/note" }],
  [{ read: "key", result: KEY }],
  [{ read: "{{understudy.workspace}}/key", result: KEY }],
  [{ read: "empty", result: "" }],
  [{ read: "append", result: "APPEND" }],
  [{ read: "append", error: true }, /succeeded, expected an error/],
  [{ read: "absent", result: { pattern: "." } }, /add error: true/],
  [{ read: "absent", error: true }],
  [{ edit: { path: "key", old: "absent", new: "x" }, error: true }],
  [{ edit: { path: "twice", old: "a", new: "b" }, error: true }],
  [{ write: { path: "key/child", content: "x" } }, /add error: true/],
];

const EVALS = [
  [{ type: "model_never_saw", contains: KEY }, /it was sent/],
  [{ type: "model_saw", equals: "hello" }],
  [{ type: "model_saw", contains: "hook context" }],
  [{ type: "model_never_saw", contains: "\n15000\n" }],
  [{ type: "file", path: "~/note", contains: "nmp" }],
  [{ type: "file", path: "twice", equals: "a a" }],
];

Deno.test("qwen: compact passes when match rules script the model", async () => {
  const { status, evals, problems } = await resultOf("qwen", {
    input: undefined,
    steps: [{ user: "One." }, { compact: true }, { user: "Two." }],
    llm: { match: [{ when: { last_user: { pattern: "One|Two" } }, content: "Noted." }] },
  });
  assert.equal(status, "passed", JSON.stringify([problems, evals]));
});

for (const [name, hooks] of Object.entries(HOOKS)) {
  Deno.test(`${name}: steps and evals test the tool's own result`, async () => {
    const { problems, evals } = await resultOf(name, {
      input: undefined,
      steps: [{ user: "Go." }, ...STEPS.map(([step]) => step)],
      mocks: [{ match: { contains: "git pull" }, stub: { output: "rejected", exit_code: 4 } }],
      evals: EVALS.map(([config]) => config),
    }, { ...FILES, ...hooks });
    const mismatches = [...STEPS, ...EVALS].flatMap(([, pattern], index) => {
      const { status, summary } = evals[index];
      return (pattern ? status === "failed" && pattern.test(summary) : status === "passed") ? [] : evals[index];
    });
    assert.deepEqual([...problems, ...mismatches], []);
  });
}
