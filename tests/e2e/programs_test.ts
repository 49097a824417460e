import assert from "node:assert/strict";
import { agent, runIn, running } from "../support/cases.ts";
import { assertExit, assertRefused, SANDBOXED, understudy } from "../support/cli.ts";
import { bashEvent } from "../support/events.ts";
import { folder } from "../support/folder.ts";

/** Runs commands with both of their streams shown, and gives what each printed and the arguments of each use. */
async function run(dir, mocks, commands, { options, ...testCase } = {}) {
  const llm = running(...commands.map((command) => `exec 2>&1; ${command}`));
  const ran = await runIn(dir, { llm, mocks, ...testCase }, options);
  assertExit(ran);
  return [ran.results, ran.result.calls.filter(({ program }) => program).map(({ input }) => input.args)];
}

Deno.test("a program is stubbed, denied and spied on through scripts and pipes, installed or not", async () => {
  using dir = folder({ "repo/ship.sh": "no-such-gh release create | tr v V" });
  const mocks = [
    { match: { program: "no-such-gh", args: { contains: "release" } }, stub: "v1" },
    { name: "push", match: { program: "git" }, stub: [{ stderr: "rejected", exit_code: 3 }, "it's `ok` %s"] },
    { name: "wipe", match: { program: "rm" }, deny: "not in tests" },
  ];
  const evals = [
    { type: "called", mock: "push", times: 1, where: { args: "push é\n -f" } },
    { type: "called_in_order", mocks: ["push", "wipe"] },
    { type: "file", path: "ship.sh" },
  ];
  const commands = [
    "sh ship.sh",
    "git push; echo $?; git push 'é\n' -f",
    "bash -lc 'rm ship.sh'; echo $?",
    "no-such-gh; echo $?",
  ];
  const [results] = await run(dir, mocks, commands, { workspace: "repo", evals });
  assert.deepEqual(results, [
    "V1\n",
    "rejected\n3\nit's `ok` %s\n",
    "not in tests\n1\n",
    "no-such-gh: command not found\n127\n",
  ]);
});

Deno.test("a use that no mock takes runs the real program, with its stdin, name and status", async () => {
  using dir = folder();
  const commands = ["printf 'a\\0b' | cat - '' | od -An -c", "echo x 9>nine | cat; cat /no/file; echo $?"];
  const [spied, uses] = await run(dir, [{ match: { program: "cat" } }], commands);
  assert.deepEqual([spied, uses], [(await run(dir, [], commands))[0], ["- ", "", "/no/file"]]);
});

Deno.test("the workspace's own copy of a program is mocked, and a wrapper that looks it up again is one use", async () => {
  using dir = folder({ "repo/.venv/pyvenv.cfg": "" });
  for (const path of ["node_modules/.bin/lint", ".venv/bin/lint"]) {
    dir.write(`repo/${path}`, `#!/bin/sh\necho ${path}`, 0o755);
  }
  dir.write("bin/uname", '#!/bin/sh\nexec uname "$@"', 0o755);
  const mocks = [{ match: { program: "lint", args: "a" }, stub: "stub" }, { match: { program: "uname" } }];
  const commands = [
    "PATH=$PWD/node_modules/.bin:$PATH; lint a; lint b",
    ".venv/bin/lint a; .venv/bin/lint c",
    "uname -s | wc -l | tr -d ' '",
  ];
  const options = { env: { PATH: `${dir.path("bin")}:${Deno.env.get("PATH")}` } };
  assert.deepEqual(await run(dir, mocks, commands, { workspace: "repo", options }), [
    ["stub\nnode_modules/.bin/lint\n", "stub\n.venv/bin/lint\n", "1\n"],
    ["a", "b", "a", "c", "-s"],
  ]);
  assert.deepEqual(dir.list("repo/.venv/bin"), ["lint"]);
});

Deno.test("a program is mocked by its path too, and whatever a script does to PATH", {
  ignore: !SANDBOXED || Deno.build.os !== "linux",
}, async () => {
  using dir = folder();
  dir.write("repo/bin/ship", '#!/bin/sh\necho "real $1"', 0o755);
  const mocks = [{ match: { program: "uname", args: "-a" }, stub: "stub" }, {
    match: { program: "ship", args: "a" },
    stub: "stub",
  }];
  const commands = [
    "timeout 5 /usr/bin/uname -a; PATH=/usr/bin uname -a; /usr/bin/uname -s",
    "PATH=$PWD/bin:$PATH; ship a; sh bin/ship a; ./bin/ship b",
    "bash -c 'mkdir new; cp bin/ship new/ship; PATH=$PWD/new:$PATH; ship a; (ship c)'",
  ];
  assert.deepEqual(await run(dir, mocks, commands, { workspace: "repo" }), [
    ["stub\nstub\nLinux\n", "stub\nstub\nreal b\n", "stub\nreal c\n"],
    ["-a", "-a", "-s", "a", "a", "b", "a", "c"],
  ]);
});

Deno.test("not_called on a program fails when a call mock took the command that would have started it", async () => {
  using dir = folder();
  const mocks = [{ match: { contains: "git add" }, stub: "ok" }, {
    name: "push",
    match: { program: "git", args: { contains: "push" } },
  }];
  const evals = [{ type: "not_called", mock: "push" }];
  assertExit(await runIn(dir, { llm: running("git add . && git push"), mocks, evals }), 1);
  assertExit(await runIn(dir, { llm: running("git add . && echo 'then; git push'"), mocks, evals }));
});

Deno.test("what the agent runs before the model's first call is its own", async () => {
  using dir = folder();
  const command = ["--", "sh", "-c", 'uname >&2 && exec "$@"', "sh", ...agent().slice(1)];
  assert.deepEqual(
    await run(dir, [{ match: { program: "uname" }, deny: "no" }], ["uname -a"], { options: { command } }),
    [["no\n"], ["-a"]],
  );
});

Deno.test(
  "mocks outlast an agent that wipes its whole directory",
  { ignore: !SANDBOXED || Deno.build.os !== "linux" },
  async () => {
    using dir = folder();
    const mocks = [{ match: { program: "uname" }, stub: "stub" }, { match: { contains: "first" }, stub: "one" }];
    const [results] = await run(dir, mocks, ["first", 'find "${HOME%/home}" -type f -delete 2>/dev/null; uname']);
    assert.deepEqual(results, ["one\n", "stub\n"]);
  },
);

Deno.test("a stub of any size and content reaches the model whole", async () => {
  using dir = folder();
  const output = `'"\x1b[31m\\n$x`.repeat(20_000);
  const mocks = [{ match: { program: "gh" }, stub: output }, { match: { contains: "call" }, stub: output }];
  assert.deepEqual((await run(dir, mocks, ["gh", "call"]))[0], [`${output}\n`, `${output}\n`]);
});

Deno.test("hook, check and --mocks refuse a program mock by name", async () => {
  const mocks = [{ name: "push", match: { program: "git" }, stub: "ok" }];
  using dir = folder({ "case.json": { mocks, evals: [{ type: "not_called", mock: "push" }] }, "spy.jsonl": "" });
  for (const args of [["hook", "codex", "--mocks"], ["check", "--spy-file", "spy.jsonl"], ["--mocks"]]) {
    const result = await understudy([...args, "case.json"], { cwd: dir.cwd, stdin: bashEvent("git push") });
    assertRefused(result, /mock "push": match.program: a program mock works only under understudy run/);
  }
});
