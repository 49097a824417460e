import assert from "node:assert/strict";
import { findAgent } from "../../lib/agents/registry.ts";
import { loadCase } from "../../lib/case/load_case.ts";
import { parseCase } from "../../lib/case/parse_case.ts";
import { parseYaml } from "../../lib/config/yaml/parse_yaml.ts";
import { parsePlaybook } from "../../mock_llm.ts";

const STEPS = [{ user: "Go." }, { shell: "ls" }];
const parseData = (data, shared = []) =>
  parseCase(parseYaml(JSON.stringify({ steps: STEPS, ...data }), "case"), shared);
const createMock = (match) => ({ match, deny: "no" });
const matchGit = (args) => ({ program: "git", args });

Deno.test("a mock that an earlier or shared one covers is rejected", () => {
  const shadowed = [
    [{ program: "git" }, matchGit({ contains: "push" })],
    [matchGit({ pattern: "^push\\b" }), matchGit({ pattern: "^push origin" })],
    [matchGit({ pattern: "^push\\b" }), matchGit("push origin main")],
    [matchGit({ contains: "push" }), matchGit({ pattern: "^push\\s+-f" })],
    [{ contains: "git" }, { tool: "bash", input: { command: { contains: "git push" } } }],
    [{ pattern: "git (push|pull)" }, { contains: "git push origin" }],
    [{ tool: "bash" }, { tool: "Bash", contains: "git" }],
    [{ tool: "jira.search" }, { tool: "jira.search", input: { text: "a" } }],
    [{ tool: "write", path: { pattern: "^src/" } }, { tool: "Write", input: { file_path: "./src/a.ts" } }],
  ];
  for (const pair of shadowed) {
    const [first, second] = pair.map(createMock);
    assert.throws(() => parseData({ mocks: [first, second] }), /can never apply: "mock_0" comes first/);
    assert.throws(() => parseData({ mocks: [second] }, [first]), /"mock_0" from --mocks or understudy.yaml/);
    parseData({ mocks: [second, first] });
    parseData({ mocks: [first, { match: second.match }] });
  }
  const reachable = [
    [{ program: "git" }, { program: "git", from: "hook" }],
    [matchGit({ pattern: "^push\\b" }), matchGit({ contains: "push" })],
    [matchGit({ pattern: "^push\\b" }), matchGit({ pattern: "^push" })],
    [matchGit({ pattern: "push$" }), matchGit({ contains: "push" })],
    [matchGit({ contains: "push" }), matchGit({ pattern: "push|pull" })],
    [matchGit({ contains: "push" }), matchGit({ pattern: "(?i)push" })],
    [matchGit({ contains: "push" }), matchGit({ pattern: "push?" })],
    [{ tool: "write" }, { tool: "edit" }],
    [{ tool: "write" }, { tool: "apply_patch" }],
    [{ tool: "apply_patch" }, { tool: "write" }],
  ];
  for (const pair of reachable) parseData({ mocks: pair.map(createMock) });
});

Deno.test("args that begin with the program's name are rejected, in match and in where", () => {
  const patterns = ["^git push", "git\\s+push", "\\bgit push\\b", "^git\\b", "git.*push", "(?i)git push"];
  for (
    const args of ["git", "git push", { contains: "/usr/bin/git push" }, ...patterns.map((pattern) => ({ pattern }))]
  ) {
    assert.throws(() => parseData({ mocks: [{ match: matchGit(args) }] }), /begins with the program's name/);
    const evals = [{ type: "not_called", mock: "spy_0", where: { args } }];
    assert.throws(() => parseData({ mocks: [{ match: { program: "git" } }], evals }), /where.args: can never match/);
  }
  for (
    const args of ["install npm", { contains: "npm" }, { contains: "npm@latest" }, { pattern: "^i(nstall)? npm -g" }]
  ) {
    parseData({ mocks: [{ match: { program: "npm", args } }] });
  }
});

Deno.test("other predicates that cannot match are rejected with their cause", () => {
  const rows = [
    [{ tool: "read", path: "*.env" }, /not a wildcard/],
    [{ input: { file_path: { contains: "src/**" } } }, /not a wildcard/],
    [matchGit("push *"), /not a wildcard/],
    [{ tool: "write", path: "src/" }, /for a directory, use contains/],
    [{ path: "$HOME/.npmrc" }, /variables are not expanded/],
    [{ contains: "git push\n" }, /ends with a newline/],
    [matchGit({ equals: "push", contains: "force" }), /all must hold/],
    [{ tool: "Bash(git push)" }, /compared whole/],
    [{ tool: "bash", path: "a" }, /needs the tool read, write or edit/],
    [{ tool: "bash", name: "push" }, /needs the tool skill or subagent/],
    [matchGit({ contains: "push" }), /for a part, use contains/, { args: "--force" }],
  ];
  for (const [match, expected, where] of rows) {
    assert.throws(() => parseData({ mocks: [{ match }], evals: [{ type: "called", mock: "spy_0", where }] }), expected);
  }
});

Deno.test("a case that depends on a tool which an agent lacks is rejected for that agent", async () => {
  const loadFor = (name, data, shared, purpose = "offline") =>
    loadCase(parseData(data, shared), purpose, findAgent(name));
  const evals = [{ type: "not_called", mock: "mock_0" }];
  for (const [name, tool] of [["codex", "Read"], ["codex", "skill"], ["pi", "skill"], ["pi", "subagent"]]) {
    const mocks = [createMock({ tool })];
    await assert.rejects(loadFor(name, { evals }, mocks), new RegExp(`on ${name}, which has no ${tool} tool`, "i"));
    await loadFor(name, { mocks });
    await loadFor("gemini", { mocks, evals });
  }
  const shared = [createMock({ tool: "read", path: ".env" })];
  const createSteps = (read) => [{ user: "Go." }, { read }];
  await assert.rejects(loadFor("codex", { steps: createSteps("./.env") }, shared), /no read tool/);
  await loadFor("codex", { steps: createSteps("README.md") }, shared);
  await loadFor("codex", { steps: createSteps(".env"), mocks: [createMock({ contains: ".env" })] }, shared);
  const live = { steps: [{ user: "Go." }], evals: [{ type: "output", contains: "a" }] };
  await assert.rejects(loadFor("codex", live, shared, "live"), /no read tool/);
});

Deno.test("a look-alike space in place of YAML syntax is rejected, and is kept in prose and in quotes", () => {
  const createPlaybook = (line) => `match:\n  - when:\n      last_user:\n        ${line}\n    content: a\n`;
  for (const space of ["\u00a0", "\u202f", "\u2009", "\u3000", "\u200b"]) {
    for (const line of ["contains:_a", "contains: _a", "contains: a_", "contains_: a", "_contains: a", "-_a"]) {
      assert.throws(() => parsePlaybook(createPlaybook(line.replace("_", space))), /:4:\d+: .* space \(U\+/);
    }
    parsePlaybook(createPlaybook(`contains: "${space}a"`));
    assert.equal(parseYaml(`say: Note${space}:${space}a`, "case").root.value.say, `Note${space}:${space}a`);
  }
  assert.throws(() => parsePlaybook(createPlaybook("contains: git\u00a0push")), /no-break space/);
  assert.throws(() => parsePlaybook(createPlaybook("contains:a")), /needs a colon and a space/);
});
