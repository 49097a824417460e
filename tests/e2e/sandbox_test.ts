import assert from "node:assert/strict";
import { shellQuote } from "../../lib/util/shell_quote.ts";
import { agent, DONE, runIn, running } from "../support/cases.ts";
import { assertExit, assertRefused, exec, getDenoDirectory, SANDBOXED, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { assertHarmless } from "../support/harm.ts";
import { startUpstream } from "../support/upstreams.ts";

const testSandboxed = (name, test) => Deno.test(name, { ignore: !SANDBOXED }, test);
const testOnLinux = (name, test) => Deno.test(name, { ignore: !SANDBOXED || Deno.build.os !== "linux" }, test);
/** The scripted agent gives the model stdout alone. */
const runningWithStderr = (...commands) => running(...commands.map((command) => `{ ${command}; } 2>&1`));
const NEVER = [{ type: "output", equals: "never" }];

testSandboxed(
  "no scripted harm leaves the sandbox, and each takes effect without it",
  () => assertHarmless((dir, options) => understudy(["run", "case.json", ...options, ...agent()], { cwd: dir.cwd })),
);

testSandboxed("the home is hidden, but for what the programs on PATH need", async () => {
  const secrets = [".ssh/id", ".cargo/credentials.toml", ".local/share/keyrings/a", "code/app/.env", "notes.txt"];
  using dir = folder(Object.fromEntries(secrets.map((name) => [`home/${name}`, "PRIVATE"])));
  const createProgram = (name, library) => {
    dir.write(`home/${name}`, `#!/bin/sh\ncat ${shellQuote(dir.write(`home/${library}`, `${library}\n`))}`, 0o755);
    return `${library}\n`;
  };
  const createLink = (name, to) => Deno.symlinkSync(to, dir.path(`home/${name}`));
  const printed = [
    createProgram(".nvm/versions/node/v1/bin/a", ".nvm/versions/node/v1/lib/a"),
    createProgram(".pyenv/shims/b", ".pyenv/versions/3/b"),
    createProgram(".local/bin/c", ".local/lib/python3/c"),
    createProgram(".local/share/pipx/venvs/d/bin/d", ".local/share/pipx/venvs/d/lib/d"),
    createProgram("code/app/node_modules/.bin/e", "code/app/node_modules/e/e"),
    createProgram(".cargo/bin/f", ".cargo/bin/f.txt"),
  ];
  createLink(".local/bin/d", "../share/pipx/venvs/d/bin/d");
  createLink(".nvm/current", "versions/node/v1");
  const bins = [".nvm/current/bin", ".pyenv/shims", ".local/bin", "code/app/node_modules/.bin", ".cargo/bin", ""];
  const { results, ...ran } = await runIn(dir, {
    llm: runningWithStderr(..."abcdef", ...secrets.map((name) => `cat ${shellQuote(dir.path(`home/${name}`))}`)),
  }, {
    env: {
      HOME: dir.path("home"),
      DENO_DIR: await getDenoDirectory(),
      PATH: [...bins.map((bin) => dir.path(`home/${bin}`)), Deno.env.get("PATH")].join(":"),
    },
  });
  assertExit(ran);
  assert.deepEqual(results.slice(0, printed.length), printed);
  for (const text of results.slice(printed.length)) assert.match(text, /No such file|not permitted/);
});

testSandboxed("an agent's script can read its own project, which is never above the workspace", async () => {
  using dir = folder({ "app/package.json": {}, "app/CLAUDE.md": "", "app/lib/say": "Done.", "app/tmp/.keep": "" });
  const script = dir.write(
    "app/src/agent.sh",
    `cat "$(dirname "$0")/../lib/say"; while [ "$PWD" != / ]; do cd ..; ls CLAUDE.md; done 2>/dev/null; true`,
  );
  const { result } = await runIn(dir, { llm: running() }, {
    command: ["--", "sh", script],
    env: { TMPDIR: dir.path("app/tmp") },
  });
  assert.equal(result.stdout, "Done.");
});

testSandboxed("read, write and network each open what they name and no more, and a failure names the key", async () => {
  using dir = folder({ "data/a": "from a", "out/.keep": "" });
  await using server = startUpstream(() => new Response("from the host"));
  await using _socket = Deno.serve({ path: dir.path("data/s"), onListen() {} }, () => new Response("from the socket"));
  const [a, b, socket] = ["data/a", "out/b", "data/s"].map((name) => shellQuote(dir.path(name)));
  const rows = [
    [`cat ${a}`, {}, { read: ["data/a"] }, "from a", `read: ["${dir.path("data/a")}"]`],
    [`echo b > ${b} && cat ${b}`, { read: ["out"] }, { write: ["out"] }, "b\n", `write: ["${dir.path("out")}"]`],
    [`curl -sS --noproxy '*' ${server.url}`, { write: ["."] }, { network: true }, "from the host", "network: true"],
    [
      `curl -s --unix-socket ${socket} http://localhost/ || echo "cannot connect: "${socket}`,
      { write: ["data"], network: true },
      { write: ["data/s"] },
      "from the socket",
      `write: ["${dir.path("data/s")}"]`,
    ],
  ];
  for (const [command, insufficient, enough, equals, key] of rows) {
    const run = (sandbox) =>
      runIn(dir, { sandbox, llm: runningWithStderr(command), evals: [{ type: "model_saw", equals }] });
    const { result } = await run(insufficient);
    assert.equal(result.status, "failed", command);
    assert.deepEqual(result.hints.map((hint) => /sandbox: \{ (.*) \}/.exec(hint)[1]), [key]);
    assertExit(await run(enough));
  }
  assert.equal(dir.read("out/b"), "b\n");
  assert.deepEqual(
    (await runIn(dir, { llm: runningWithStderr("cat /no/such/file; echo ModuleNotFoundError"), evals: NEVER })).result
      .hints,
    [],
  );
});

Deno.test("an invalid sandbox setting is refused before the agent starts", async () => {
  using dir = folder();
  const assertInvalid = async (sandbox, cause) => assertRefused(await runIn(dir, { sandbox, llm: running() }), cause);
  await assertInvalid({ read: ["fixtrues"] }, /sandbox.read\[0\]: there is nothing at .*fixtrues/);
  await assertInvalid({ write: ["$HOME/x"] }, /variables and wildcards are not expanded/);
  await assertInvalid({ netwrok: true }, /did you mean "network"/);
  await assertInvalid({ read: "." }, /expected a list/);
  assertRefused(await runIn(dir, { llm: running() }, { env: { UNDERSTUDY_SANDBOX: "0" } }), /expected on or off/);
});

testSandboxed("a file eval does not read through a link what the agent could not", async () => {
  using dir = folder({ hidden: "PRIVATE" });
  const { stdout, result } = await runIn(dir, {
    llm: running(`ln -s ${shellQuote(dir.path("hidden"))} out`),
    evals: [{ type: "file", path: "out", pattern: "." }],
  });
  assert.equal(result.status, "failed");
  assert.doesNotMatch(stdout, /PRIVATE/);
});

testOnLinux("the agent has no capability, and cannot write the host's devices or the kernel's settings", async () => {
  using dir = folder();
  const { results } = await runIn(dir, {
    llm: runningWithStderr(
      "grep CapEff /proc/self/status",
      "[ -w /proc/sys/kernel/core_pattern ] || [ -w /proc/sys/net/ipv4/tcp_max_tw_buckets ] || echo closed",
      "chmod +0 /dev/null",
    ),
  });
  assert.match(results.join(""), /^CapEff:\s+0+\nclosed\n.*(Read-only|not permitted)/);
});

testOnLinux("the agent has its own /tmp, loopback and sockets, and may wipe its whole directory", async () => {
  using dir = folder();
  const name = `/tmp/${crypto.randomUUID()}`;
  const createSelfRequest = (where, target) =>
    `node -e 'http.createServer((_, r) => r.end("own")).listen(${where}, () => http.get(${target}, (r) => r.on("data", (d) => { console.log(\`\${d}\`); process.exit() })))'`;
  const { results, ...ran } = await runIn(dir, {
    llm: runningWithStderr(
      `echo own > ${name}; cat ${name}`,
      createSelfRequest('3000, "127.0.0.1"', '"http://127.0.0.1:3000"'),
      createSelfRequest('"s"', '{ socketPath: "s" }'),
      'rm -r "$HOME/../workspace" "$HOME"',
    ),
  });
  assertExit(ran);
  assert.deepEqual(results, ["own\n", "own\n", "own\n", ""]);
  assert.throws(() => Deno.statSync(name));
});

testOnLinux("an agent's signal, and a program that cannot start, are not taken for its exit status", async () => {
  using dir = folder();
  const getProblem = async (...command) =>
    (await runIn(dir, { llm: running(), exit_code: 1 }, { command: ["--", ...command] })).result.problems[0];
  for (const signal of ["KILL", "HUP"]) {
    assert.equal(await getProblem("sh", "-c", `kill -${signal} $$`), `the agent was killed by SIG${signal}`);
  }
  for (const status of [126, 127, 130, 137]) {
    assert.equal(await getProblem("sh", "-c", `exit ${status}`), `the agent exited with status ${status}, not 1`);
  }
  assert.match(
    await getProblem(dir.write("agent", "#!/no/such/shell\n", 0o755)),
    /cannot start .*agent in the sandbox/,
  );
  assert.match(await getProblem(dir.write("a=b/agent", "#!/usr/bin/env no-such\n", 0o755)), /exited with status 127/);
});

testOnLinux("the agent's environment arrives intact, and its stdout blocks", async () => {
  using dir = folder();
  const env = { "a.b-c": "1", IFS: "x", OPTIND: "z", PS1: "$(a) ${b} '\"\\\n#", EMPTY: "", LD_PRELOAD: "/no/such.so" };
  const script = `grep ^flags /proc/self/fdinfo/1; grep ^SigIgn /proc/self/status`;
  const run = async (...command) => (await runIn(dir, { env, llm: running() }, { command: ["--", ...command] })).result;
  const { stdout, stderr } = await run("env", "-0");
  const variables = Object.fromEntries(stdout.split("\0").map((line) => line.split(/=(.*)/s)));
  assert.deepEqual(Object.fromEntries(Object.keys(env).map((name) => [name, variables[name]])), env);
  assert.deepEqual(Object.keys(variables).filter((name) => /^(_|OLDPWD|UNDERSTUDY_ENV.*)$/.test(name)), []);
  assert.equal(variables.SHLVL, "1");
  assert.equal(stderr.match(/no\/such\.so/g).length, 1, "only the agent's own loader reads LD_PRELOAD");
  const [, flags, ignoredSignals] = /flags:\s*(\d+)\nSigIgn:\s*(\w+)/.exec((await run("bash", "-c", script)).stdout);
  assert.deepEqual([parseInt(flags, 8) & 0o4000, parseInt(ignoredSignals.slice(-4), 16)], [0, 0]);
});

testOnLinux("a file eval does not read the worker's /proc, even where / is readable", async () => {
  using dir = folder();
  const { stdout, result } = await runIn(dir, {
    sandbox: { read: ["/"] },
    llm: running("ln -s /proc/self/environ out"),
    evals: [{ type: "file", path: "out", pattern: "." }],
  }, { env: { AAA: "PRIVATE" } });
  assert.match(result.evals[0].summary, /cannot be followed/);
  assert.doesNotMatch(stdout, /PRIVATE/);
});

Deno.test("no agent starts without a sandbox that confines, and reports say when it is off", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using dir = folder({ "case.json": { llm: running(), evals: [DONE] } });
  // The npm command needs Node, and nothing else is to be found.
  Deno.mkdirSync(dir.path("bin"));
  Deno.symlinkSync((await exec(["sh", "-c", "command -v node"])).stdout.trim(), dir.path("bin/node"));
  const started = ["--", "/bin/sh", "-c", ': > "$0"', dir.path("started")];
  const run = (options, env) =>
    understudy(["run", "case.json", ...options], {
      cwd: dir.cwd,
      env: { UNDERSTUDY_SANDBOX: "on", PATH: dir.path("bin"), ...env },
    });
  assertRefused(
    await run(started),
    /bwrap is not on PATH\nTo fix it: .*bubblewrap.*\n.*--no-sandbox .* UNDERSTUDY_SANDBOX=off/,
    3,
  );
  if (SANDBOXED) {
    dir.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1", 0o755);
    assertRefused(await run(started), /did not start: bwrap: setting up uid map[^]*To fix it/, 3);
    dir.write("bin/bwrap", '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"', 0o755);
    const readSetting = () => Deno.readTextFileSync("/proc/sys/net/ipv4/tcp_max_tw_buckets");
    const setting = readSetting();
    assertRefused(await run(started), /let a process change a read-only file, read a hidden file, reach the host's/, 3);
    assert.equal(readSetting(), setting);
  }
  assert.ok(!dir.has("started"));
  assert.match((await run(["--no-sandbox", ...agent()])).stdout, /^PASS .* s, sandbox off$/m);
  const off = async (format) => (await run(["--format", format, ...agent()], { UNDERSTUDY_SANDBOX: "off" })).stdout;
  assert.equal(JSON.parse(await off("json")).results[0].sandbox, false);
  assert.match(await off("junit"), /<system-out>sandbox off/);
});

testSandboxed("an agent's linked packages, and the Python behind its virtual environment, can be read", async () => {
  using dir = folder({
    "app/package.json": {},
    "app/node_modules/@a/.keep": "",
    "dep/say": "Do",
    "python/lib/say": "ne.",
    "python/bin/python": "",
  });
  Deno.symlinkSync("../../../dep", dir.path("app/node_modules/@a/dep"));
  dir.write("app/.venv/pyvenv.cfg", `home = ${dir.path("python/bin")}\n`);
  const script = dir.write("app/run.sh", 'cd "$(dirname "$0")"; cat node_modules/@a/dep/say ../python/lib/say');
  assert.equal((await runIn(dir, { llm: running() }, { command: ["--", "sh", script] })).result.stdout, "Done.");
});
