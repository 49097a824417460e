// The components that an agent renames or converts, and a large installation.
import assert from "node:assert/strict";
import { understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import "../support/real_agents.ts";

const DESCRIBED = "---\ndescription: Notes.\n---\nText.";
const MANIFEST = { "kit/.claude-plugin/plugin.json": { name: "kit" } };

async function runCases(dir, agent, ...cases) {
  const files = cases.map((testCase, index) =>
    dir.write(`${index}.json`, { steps: [{ user: "Go." }, { shell: "true" }], ...testCase })
  );
  const options = ["--agent", agent, "--format", "json", "--jobs", "1"];
  const { stdout, stderr } = await understudy(["run", ...files, ...options], { cwd: dir.cwd });
  return JSON.parse(stdout || assert.fail(stderr)).results;
}

const listStatuses = ({ components }) => components.map(({ id, status }) => `${id} ${status}`).sort();

Deno.test("copilot: a command with its plugin's name is loaded, and args may repeat --plugin-dir", async () => {
  using dir = folder({
    ...MANIFEST,
    "kit/commands/kit.md": DESCRIBED,
    "repo/other/plugin.json": { name: "other" },
    "repo/other/skills/other-notes/SKILL.md": "---\nname: other-notes\ndescription: Notes.\n---\nText.",
  });
  const [result] = await runCases(dir, "copilot", {
    plugins: [{ path: "kit", install: false }],
    workspace: "repo",
    args: { copilot: ["--plugin-dir", "./other"] },
    evals: [{ type: "model_saw", contains: "other-notes" }],
  });
  assert.equal(result.status, "passed", JSON.stringify(result));
  assert.deepEqual(listStatuses(result), ["command:kit/kit loaded"]);
});

Deno.test("codex: converted commands are listed, and each case has its own copy of a large plugin", async () => {
  using dir = folder({
    ...MANIFEST,
    "kit/commands/git/Do_It.md": DESCRIBED,
    "kit/commands/greet.md": `${DESCRIBED} $ARGUMENTS`,
    ...Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`kit/data/${index}`, "original"])),
  });
  const shell = "cd ~/.codex/plugins/cache/*/kit/*/data && cat 0 && echo changed > 0";
  const testCase = { plugins: ["kit"], steps: [{ user: "Go." }, { shell, result: { contains: "original" } }] };
  for (const result of await runCases(dir, "codex", testCase, testCase)) {
    assert.equal(result.status, "passed", JSON.stringify(result));
    assert.deepEqual(listStatuses(result), ["command:kit/git:Do_It loaded", "command:kit/greet inactive"]);
  }
});

Deno.test("pi: a skill may be one Markdown file, and args may repeat -e", async () => {
  using dir = folder({
    "repo/.pi/skills/flat.md": "---\nname: flat\ndescription: Notes.\n---\nText.",
    "repo/.pi/skills/broken.md": "---\ndescription: [\n---\nText.",
    "repo/.pi/skills/README.md": "Text.",
    "repo/.agents/skills/nested/notes.md": DESCRIBED,
    "repo/guard.js":
      `export default (pi) => pi.on("tool_call", ({ input }) => ({ block: input.command === "false" }));`,
  });
  const [result] = await runCases(dir, "pi", {
    workspace: "repo",
    args: { pi: ["-e", "./guard.js"] },
    steps: [{ user: "Go." }, { shell: "true" }, { shell: "false", expect: "blocked" }],
  });
  assert.deepEqual(result.evals.map(({ status }) => status), ["passed", "passed"]);
  assert.deepEqual(listStatuses(result), ["skill:flat loaded", "skill:nested loaded", "skill:skills dropped"]);
});
