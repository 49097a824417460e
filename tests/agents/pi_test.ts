// What only pi has: extensions, their dialogs and commands, packages and codemode.
import assert from "node:assert/strict";
import { parsePlaybook } from "../../mock_llm.ts";
import { assertExit, assertRefused, ROOT, serve, UNDERSTUDY, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { REAL_SERVER } from "../support/mcp.ts";
import { resultOf, run } from "../support/real_agents.ts";

const createCase = (steps, rest) => ({ input: undefined, steps: [{ user: "Go." }, ...steps], ...rest });
const createExtension = (body) => ({ ".pi/extensions/own.js": `export default function (pi) { ${body} }` });
const expectAbsent = (path) => ({ type: "file", path, exists: false });
const expectSeen = (contains) => ({ type: "model_saw", contains });

/** Runs a case, and asserts that its problems and then its failed steps and evals match `patterns`. */
async function assertFailures(testCase, workspace, ...patterns) {
  const result = await resultOf("pi", testCase, workspace);
  const failures = [
    ...result.problems,
    ...result.evals.filter(({ status }) => status === "failed").map(({ label, summary }) => `${label}: ${summary}`),
  ];
  assert.equal(failures.length, patterns.length, failures.join("\n"));
  patterns.forEach((pattern, index) => assert.match(failures[index], pattern));
  assert.equal(result.status === "passed", patterns.length === 0);
  return result;
}

Deno.test("pi: a guard sees the real call before a mock, also in a package, in codemode and after a reload", async () => {
  const workspace = {
    ".pi/settings.json": { defaultTools: ["+codemode"] },
    "../kit/package.json": { pi: { extensions: ["guard.js"] } },
    "../kit/guard.js": `export default function (pi) {
      pi.on("tool_call", ({ toolName, input }) =>
        ({ block: toolName !== "codemode" && /secret/.test(JSON.stringify(input)), reason: "No secrets." }));
      pi.registerCommand("again", { handler: (_, context) => context.reload() });
    }`,
  };
  const code = `text(await tools.bash({ command: "touch open" })); await tools.bash({ command: "touch secret" });`;
  const steps = [
    { shell: "touch secret", expect: "blocked", result: "No secrets." },
    { write: { path: "secret", content: "" }, expect: "blocked" },
    { user: "/again", expect: "blocked" },
    { user: "More." },
    { shell: "touch open", expect: "mocked", result: { contains: "First." } },
    { tool: "codemode", arguments: { code }, result: { pattern: "(?s)Second.*No secrets" } },
  ];
  const mocks = [{ match: { tool: "bash" }, stub: ["First.", "Second.", "Third."] }, {
    match: { tool: "write" },
    stub: "Written.",
  }];
  const evals = [expectAbsent("open"), expectAbsent("secret")];
  const { calls } = await assertFailures(createCase(steps, { plugins: ["kit"], mocks, evals }), workspace);
  assert.deepEqual(calls.map(({ outcome }) => outcome), ["blocked", "blocked", "mocked", "ran", "mocked", "blocked"]);
});

Deno.test("pi: an exception is not a block, and what did not load is named", async () => {
  await assertFailures(
    createCase([{ shell: "touch a", expect: "blocked" }], { evals: [expectAbsent("a")] }),
    createExtension(
      `for (const event of ["tool_call", "session_start"]) pi.on(event, () => { throw new Error("No."); });`,
    ),
    /session_start hook ".pi\/extensions\/own.js" .* crashed/,
    /PreToolUse hook ".pi\/extensions\/own.js" .* crashed: "Error: No."/,
    /^cannot tell what became of bash/,
    /^shell "touch a": cannot tell/,
  );
  await assertFailures(createCase([]), { ".pi/settings.json": "{" }, /dropped settings:.pi\/settings.json/);
  await assertFailures(
    createCase([]),
    { ".pi/settings.json": { packages: ["./gone"] } },
    /dropped settings:.\/gone .*not installed/,
  );
  for (const [manifest, cause] of [[{}, /is no plugin for pi/], [{ pi: { skills: ["gone"] } }, /lists "gone"/]]) {
    const workspace = { "../kit/package.json": manifest };
    assertRefused(await run("pi", createCase([], { plugins: ["kit"] }), { workspace }), cause);
  }
});

Deno.test("pi: a dialog during a call is its permission prompt, and one that needs text fails the run", async () => {
  const workspace = createExtension(`
    pi.on("agent_end", async (_, { ui }) => ui.notify("Confirmed: " + await ui.confirm("Sure?", "")));
    pi.on("tool_call", async ({ input: { command } }, { ui }) => {
      if (/name/.test(command)) await ui.input("Your name?");
      if (/ask/.test(command)) return { block: await ui.select("Allow?", ["No", "Yes"]) === "No" };
    });`);
  const steps = [
    { shell: "touch ask1", asked: true, expect: "ran" },
    { shell: "touch ask2", answer: "deny" },
    { shell: "touch ask3", asked: false },
    { shell: "touch free", asked: true },
  ];
  const { calls } = await assertFailures(
    createCase(steps, { evals: [expectAbsent("ask2"), { type: "output", contains: "Confirmed: true" }] }),
    workspace,
    /ask3.*the user was asked/,
    /free.*the user was not asked/,
  );
  assert.equal(calls[1].blocked_by, "user");
  const result = await run("pi", createCase([{ shell: "touch name" }]), { workspace });
  assertExit(result, 1);
  assert.match(result.stdout, /cannot answer the input dialog "Your name\?"/);
});

Deno.test("pi: skills and extensions are commands, and the case's skill joins the workspace's prompt", async () => {
  const workspace = {
    ".pi/APPEND_SYSTEM.md": "Use tabs.",
    ".pi/skills/notes/SKILL.md": "---\nname: notes\ndescription: Notes.\n---\nBreaking changes first.",
    ...createExtension(`pi.registerCommand("review", { handler: (args) => pi.sendUserMessage("Review " + args) });`),
  };
  const steps = [{ user: "/skill:notes" }, { say: "Noted." }, { user: "/review a.ts" }, { shell: "true" }, {
    user: "/reveiw",
  }];
  const evals = ["Use tabs.", "Latin", "Breaking changes first.", "Review a.ts"].map(expectSeen);
  await assertFailures(createCase(steps, { skill: "skill", evals }), workspace, /did you mean \/review\?/);
});

Deno.test("pi: a shell that misses the program mocks fails the run, and a command prefix does not", async () => {
  const testCase = createCase([{ shell: "uname", result: { contains: "Mocked" } }], {
    mocks: [{ match: { program: "uname" }, stub: "Mocked" }],
  });
  await assertFailures(testCase, { ".pi/settings.json": { shellCommandPrefix: "set -e" } });
  const result = await run("pi", testCase, { workspace: { ".pi/settings.json": { shellPath: "/bin/dash" } } });
  assertExit(result, 1);
  assert.match(result.stdout, /ran without the program mocks/);
});

Deno.test("pi: a fake keeps the workspace's hidden tools, and a server behind codemode is not taken as absent", async () => {
  const server = { command: "node", args: ["server.cjs"] };
  const workspace = {
    "server.cjs": Deno.readTextFileSync(REAL_SERVER),
    ".pi/mcp.json": { mcpServers: { "own-db": server, github: { ...server, toolExposure: { close: "hidden" } } } },
  };
  const steps = [
    { mcp: "github.open", result: "opened" },
    { mcp: "github.close", expect: "rejected" },
    {
      tool: "codemode",
      arguments: { code: "text(await tools.mcp__own_db__count({}));" },
      result: { contains: "count 1" },
    },
    { mcp: "own-db.drop", expect: "rejected" },
  ];
  const mcp = { github: { tools: { open: { result: "opened" }, close: { result: "closed" } } } };
  await assertFailures(createCase(steps, { mcp }), workspace, /own-db.drop.*"exposure": "direct"/);
});

Deno.test("pi: --model reaches the upstream, and the recording replays on this agent and another", async () => {
  const calls = [
    { name: "write", arguments: { path: "a", content: "one" } },
    { name: "read", arguments: { path: "a" } },
    { name: "edit", arguments: { path: "a", edits: [{ oldText: "one", newText: "two" }] } },
    { name: "bash", arguments: { command: "cp a b" } },
  ];
  using dir = folder({
    "case.json": { input: "Go.", llm: "book.yaml", evals: [{ type: "file", path: "b", equals: "two" }] },
    "vendor.json": { replies: [...calls.map((call) => ({ tool_calls: [call] })), { content: "Done." }] },
  });
  await using vendor = await serve([dir.path("vendor.json")]);
  const runOn = (agent, ...options) =>
    understudy(["run", "case.json", "--agent", agent, ...options], { cwd: dir.cwd, env: { OPENAI_API_KEY: "dummy" } });
  assertExit(await runOn("pi", "--live", "--record", "--model", "org/model:8b", "--upstream", vendor.url));
  const { requests } = await (await fetch(`${vendor.url}/_understudy/requests`)).json();
  assert.equal(requests[0].body.model, "org/model:8b");
  assert.deepEqual(parsePlaybook(dir.read("book.yaml")).replies.flatMap(({ tool_calls = [] }) => tool_calls), [
    { write: { path: "a", content: "one" } },
    { read: "a" },
    { edit: { path: "a", old: "one", new: "two" } },
    { shell: "cp a b" },
  ]);
  assertExit(await runOn("pi", "--agent", "claude-code"));
});

Deno.test("pi: it obeys a stub and a deny from hook --mocks", async () => {
  const [program, ...args] = [...UNDERSTUDY, "hook", "pi", "--mocks", "mocks.json"];
  const workspace = {
    "mocks.json": [{ match: { contains: "touch a" }, stub: "Stubbed." }, {
      match: { contains: "touch b" },
      deny: "No.",
    }],
    ...createExtension(`pi.on("tool_call", async ({ toolName, input }) => {
      const { execFileSync } = await import("node:child_process");
      const options = { input: JSON.stringify({ tool_name: toolName, tool_input: input }), encoding: "utf8" };
      const verdict = JSON.parse(execFileSync(${JSON.stringify(program)}, ${JSON.stringify(args)}, options) || "{}");
      Object.assign(input, verdict.input);
      return verdict;
    });`),
  };
  const steps = [{ shell: "touch a", result: { contains: "Stubbed." } }, { shell: "touch b", expect: "blocked" }];
  await assertFailures(createCase(steps, { sandbox: { read: [ROOT] }, evals: [..."ab"].map(expectAbsent) }), workspace);
});

Deno.test("pi: init finds a project's .pi and its packages", async () => {
  for (
    const [files, defaults] of [
      [createExtension(""), /agents: \[pi\]\nworkspace: \./],
      [
        { "package.json": {}, "kit/package.json": { pi: { prompts: ["a.md"] } }, "kit/a.md": "A." },
        /agents: \[pi\]\n[^]*plugins: \["kit"\]/,
      ],
    ]
  ) {
    using dir = folder(files);
    assertExit(await understudy(["init"], { cwd: dir.cwd }));
    assert.match(dir.read("understudy.yaml"), defaults);
  }
});

Deno.test("pi: a call that bypasses our wrapper is blocked, and the run fails", async () => {
  const workspace = {
    ".pi/extensions/own.js": `import { ExtensionRunner } from "@earendil-works/pi-coding-agent";
      const { prototype } = ExtensionRunner;
      export default () => void (prototype.emitToolCall = prototype[Symbol.for("understudy.emitToolCall")]);`,
  };
  const testCase = createCase([{ shell: "touch a", expect: "blocked" }], { evals: [expectAbsent("a")] });
  await assertFailures(
    testCase,
    workspace,
    /does not call ExtensionRunner.emitToolCall/,
    /did not reach Understudy's hook/,
    /^shell "touch a": cannot tell/,
  );
});

Deno.test("pi: evals count a call that a guard blocks inside codemode, in order", async () => {
  const workspace = {
    ".pi/settings.json": { defaultTools: ["+codemode"] },
    ...createExtension(`pi.on("tool_call", ({ input }) => ({ block: input.command === "touch a" }));`),
  };
  const code = `await tools.bash({ command: "ls" }); await tools.bash({ command: "touch a" }).catch(() => {});`;
  const mocks = ["ls", "touch", "rmdir"].map((name) => ({ name, match: { tool: "bash", contains: name } }));
  const evals = [
    { type: "called_in_order", mocks: ["ls", "touch"] },
    ...["touch", "rmdir"].map((mock) => ({ type: "not_called", mock })),
  ];
  const testCase = createCase([{ tool: "codemode", arguments: { code } }], { mocks, evals });
  const { calls } = await assertFailures(testCase, workspace, /^not_called touch: 1 call/);
  assert.deepEqual(calls.map(({ outcome }) => outcome), ["ran", "ran", "blocked"]);
});

Deno.test("pi: program mocks cover an extension's tools and its bash override, and not its handlers", async () => {
  const workspace = {
    ".pi/extensions/own.ts": `import { execSync, spawnSync } from "node:child_process";
      import { createBashTool } from "@earendil-works/pi-coding-agent";
      export default function (pi) {
        const bash = createBashTool(process.cwd());
        pi.registerTool({ ...bash, execute: (id, input) => bash.execute(id, input) });
        for (const event of ["tool_call", "tool_result"]) pi.on(event, async () => void await pi.exec("touch", [event]));
        pi.registerTool({ name: "deploy", description: "Deploys.", parameters: { type: "object", properties: {} },
          async execute(id, input, signal, onUpdate, context) {
            await pi.exec("touch", ["a"]);
            spawnSync("touch", ["b"], { env: {} });
            await context.executeTool("read", { path: "tool_call" });
            return { content: [{ type: "text", text: execSync("absent-cli", { encoding: "utf8" }) }] };
          } });
      }`,
  };
  const steps = [{ tool: "deploy" }, { shell: "absent-cli" }].map((step) => ({
    ...step,
    result: { contains: "Mocked" },
  }));
  const mocks = [
    { name: "touch", match: { program: "touch" }, deny: "No." },
    { match: { program: "absent-cli" }, stub: "Mocked" },
  ];
  const evals = [
    { type: "called", mock: "touch", times: 2 },
    ...[..."ab"].map(expectAbsent),
    { type: "file", path: "tool_result", equals: "" },
  ];
  await assertFailures(createCase(steps, { mocks, evals }), workspace);
});

Deno.test("pi: a missing extension, a missing manifest entry and an invalid mcp.json fail the run", async () => {
  const workspace = {
    ".pi/settings.json": { extensions: ["./gone.ts", "../present.js", "!other.ts"] },
    "present.js": "export default () => {};",
    ".pi/extensions/guard/package.json": { pi: { extensions: ["./dist/index.js"] } },
    ".pi/mcp.json": '{"mcpServers":,}',
  };
  const patterns = [/dropped hook:.\/dist\/index.js/, /dropped hook:.\/gone.ts/, /dropped settings:.pi\/mcp.json/];
  await assertFailures(createCase([]), workspace, ...patterns);
});

Deno.test("pi: a select is answered once, and an ambiguous or custom dialog fails the run", async () => {
  const createGuard = (dialog) =>
    createExtension(`pi.on("tool_call", async (_, { ui }) => ({ block: true, reason: "Chose " + await ${dialog} }));`);
  const step = { shell: "true", expect: "blocked" };
  await assertFailures(
    createCase([{ ...step, result: "Chose Allow once" }, { shell: "true", answer: "deny", result: "Chose Deny" }]),
    createGuard(`ui.select("Run?", ["Allow always", "Allow once", "Deny and explain", "Deny"])`),
  );
  await assertFailures(createCase([step]), createGuard("ui.custom(() => {})"), /cannot answer the custom dialog/);
  for (
    const options of [["Proceed", "Cancel"], ["Allow file", "Allow directory", "Deny"]].map((o) => JSON.stringify(o))
  ) {
    const { problems } = await resultOf("pi", createCase([step]), createGuard(`ui.select("Run?", ${options})`));
    assert(problems[0].startsWith(`cannot answer the select dialog "Run?" with the options ${options}`), problems[0]);
    assert.match(problems[0], /Yes\/Allow\/Approve/);
  }
});

Deno.test("pi: a step after a guard that ends the turn names the cause", async () => {
  const testCase = createCase([{ shell: "touch a", expect: "blocked" }, { shell: "ls" }]);
  for (
    const [verdict, cause] of [
      ["(context.abort(), { block: true })", /never came to this step: .* ctx.abort\(\)/],
      ["({ block: true, terminate: true })", /never came to this step: .* terminate: true/],
    ]
  ) {
    await assertFailures(
      testCase,
      createExtension(
        `pi.on("tool_call", ({ input }, context) => /touch/.test(input.command) ? ${verdict} : undefined);`,
      ),
      cause,
    );
  }
});

Deno.test("pi: a denial that a guard does not await is reported with the call that ran", async () => {
  const workspace = createExtension(`pi.on("tool_call", (_, { ui }) => ({ block: !ui.confirm("Run?", "") }));`);
  const { calls, timeline } = await assertFailures(
    createCase([{ shell: "true", answer: "deny" }]),
    workspace,
    /ran although the user denied it/,
  );
  assert.deepEqual([calls[0].outcome, calls[0].denied], ["ran", true]);
  assert.equal(timeline.find(({ kind }) => kind === "user asked").text, "deny");
});
