import assert from "node:assert/strict";
import { shellQuote } from "../../lib/util/shell_quote.ts";
import { agent, DONE, running } from "../support/cases.ts";
import { assertExit, exec, start, UNDERSTUDY, understudy, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { startUpstream } from "../support/upstreams.ts";
import { enlargeWorkspace, HAS_NAMESPACES } from "../support/workspaces.ts";

const testOnLinux = (name, test) => Deno.test(name, { ignore: !HAS_NAMESPACES }, test);
const createCase = (commands, fields) => ({
  llm: running(...commands.map((command) => `{ ${command}; } 2>&1`)),
  evals: [DONE],
  ...fields,
});
const createArguments = (jobCount) => ["run", "cases", "--jobs", `${jobCount}`, "--format", "json", ...agent()];
const parseToolResults = (stdout) =>
  JSON.parse(stdout).results.map(({ timeline }) =>
    timeline.filter(({ kind }) => kind === "result").map(({ text }) => JSON.parse(text))
  );
const listRunDirectories = (dir) => dir.list("tmp").filter((name) => name.startsWith("understudy-"));

/** The live descendants of `rootPid`, parents first. */
async function listDescendants(rootPid) {
  const { stdout } = await exec(["ps", "axww", "-o", "pid=,ppid=,stat=,command="]);
  const all = Array.from(stdout.matchAll(/^ *(\d+) +(\d+) ([^Z]\S*) +(.*)$/gm))
    .map(([, pid, parent, , command]) => ({ pid: +pid, parent: +parent, command }));
  const found = [{ pid: rootPid }];
  for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
  return found.slice(1);
}

/** Waits until the agent of `run` executes `sleep`, and returns all of the run's processes. */
const waitForSleep = (run) =>
  until(async () => {
    const processes = await listDescendants(run.pid);
    return processes.some(({ command }) => /^sleep \d/.test(command)) && processes;
  });
const findWorker = (processes) =>
  processes.find(({ command }) => /(worker\/main\.ts|--internal-worker)$/.test(command) && !/^bwrap/.test(command));
const isAlive = async ({ pid }) => /^[^Z\s]/.test((await exec(["ps", "-o", "stat=", "-p", `${pid}`])).stdout);

/** Binds a TCP port without SO_REUSEADDR, leaves a connection in TIME_WAIT, and then holds an abstract socket. */
const BIND_SCRIPT = `use Socket; $| = 1; $address = sockaddr_in(3000, INADDR_LOOPBACK);
  socket(SERVER, AF_INET, SOCK_STREAM, 0); bind(SERVER, $address) or die "port: $!"; listen(SERVER, 1);
  socket(CLIENT, AF_INET, SOCK_STREAM, 0); connect(CLIENT, $address); accept(PEER, SERVER); close(PEER); close(CLIENT);
  socket(UNIX, AF_UNIX, SOCK_STREAM, 0); bind(UNIX, sockaddr_un("\\0name")) or die "socket: $!";
  print "bound"; fork and exit; close(STDOUT); close(STDERR); sleep 60`;
const BIND = `perl -e ${shellQuote(BIND_SCRIPT)}`;

testOnLinux("no file, process, port, socket or mount of one case reaches the next on its worker", async () => {
  const paths = 'left /tmp/left /var/tmp/left /dev/shm/left "$HOME/left"';
  const testCase = createCase([
    "readlink /proc/self/ns/net; wc -l </proc/self/mountinfo",
    `ls ${paths} 2>/dev/null; cat a; touch ${paths}; echo changed > a; pgrep perl`,
    BIND,
  ], { workspace: "../repo" });
  using dir = folder({ "repo/a": "original", "cases/1.json": testCase, "cases/2.json": testCase, "tmp/.keep": "" });
  enlargeWorkspace(dir.path("repo"));
  const exit = await understudy(createArguments(1), { cwd: dir.cwd, env: { TMPDIR: dir.path("tmp") } });
  assertExit(exit);
  const [first, second] = parseToolResults(exit.stdout);
  assert.deepEqual(first.slice(1), ["original", "bound"]);
  assert.deepEqual([second, listRunDirectories(dir)], [first, []]);
});

testOnLinux("a case that times out frees its ports for the next", async () => {
  using dir = folder({ "cases/1.json": createCase([BIND, "sleep 60"]), "cases/2.json": createCase([BIND]) });
  const { stdout } = await understudy(["run", "--timeout", "4", ...createArguments(1).slice(1)], { cwd: dir.cwd });
  assert.deepEqual(JSON.parse(stdout).results.map(({ status }) => status), ["error", "passed"]);
  assert.deepEqual(parseToolResults(stdout), [["bound"], ["bound"]]);
});

testOnLinux("concurrent jobs share no port and no file", async () => {
  using dir = folder({ "barrier/.keep": "", "repo/.keep": "" });
  enlargeWorkspace(dir.path("repo"));
  const barrier = shellQuote(dir.path("barrier"));
  for (const [own, other] of ["12", "21"]) {
    const wait = `touch ${own} /tmp/${own} ${barrier}/${own}; until [ -e ${barrier}/${other} ]; do sleep 0.02; done`;
    const commands = [BIND, `${wait}; ls; ls /tmp/[12]; ls -d /tmp/understudy-* | wc -l`];
    dir.write(`cases/${own}.json`, createCase(commands, { workspace: "../repo", sandbox: { write: ["../barrier"] } }));
  }
  const { stdout } = await understudy(createArguments(2), { cwd: dir.cwd, env: { TMPDIR: "/tmp" } });
  assert.deepEqual(parseToolResults(stdout), [["bound", "1\n/tmp/1\n1\n"], ["bound", "2\n/tmp/2\n1\n"]]);
});

testOnLinux("only the case that asks for the network has it", async () => {
  await using server = startUpstream(() => new Response("reached"));
  const commands = [`curl -s --noproxy '*' ${server.url}`];
  using dir = folder({
    "cases/1.json": createCase(commands),
    "cases/2.json": createCase(commands, { sandbox: { network: true } }),
    "cases/3.json": createCase(commands),
  });
  const { stdout } = await understudy(createArguments(1), { cwd: dir.cwd });
  assert.deepEqual(parseToolResults(stdout), [[""], ["reached"], [""]]);
});

testOnLinux("a crashed worker gives its case an error, is cleaned up after, and is replaced", async () => {
  using dir = folder({
    "cases/1.json": createCase(["sleep 60"], { workspace: "../repo" }),
    "cases/2.json": createCase(["echo next"]),
    "tmp/.keep": "",
  });
  enlargeWorkspace(dir.path("repo"));
  await using run = start([...UNDERSTUDY, ...createArguments(1)], { cwd: dir.cwd, env: { TMPDIR: dir.path("tmp") } });
  const processes = await waitForSleep(run);
  Deno.kill(findWorker(processes).pid, "SIGKILL");
  const exit = await run.ended;
  assertExit(exit, 3);
  const [crashed, next] = JSON.parse(exit.stdout).results;
  assert.deepEqual([crashed.status, next.status], ["error", "passed"]);
  assert.match(crashed.problems[0], /the worker process/);
  for (const process of processes) await until(async () => !await isAlive(process));
  assert.deepEqual(listRunDirectories(dir), []);
});

for (const target of ["process", "process group"]) {
  testOnLinux(`a SIGKILL of the ${target} ends even a stopped worker, and removes an overlay`, async () => {
    using dir = folder({ "cases/1.json": createCase(["sleep 60"], { workspace: "../repo" }), "tmp/.keep": "" });
    enlargeWorkspace(dir.path("repo"));
    const options = { cwd: dir.cwd, env: { TMPDIR: dir.path("tmp") }, detached: true };
    await using run = start([...UNDERSTUDY, ...createArguments(1)], options);
    const processes = await waitForSleep(run);
    assert.equal(listRunDirectories(dir).length, 2);
    Deno.kill(findWorker(processes).pid, "SIGSTOP");
    Deno.kill(target === "process" ? run.pid : -run.pid, "SIGKILL");
    for (const process of processes) await until(async () => !await isAlive(process));
    assert.deepEqual([listRunDirectories(dir), dir.list("repo/.filler").length], [[], 401]);
  });
}

testOnLinux("a live run streams through the parent, keeps secrets out of reach, and aborts its request", async () => {
  const [key, secret] = [crypto.randomUUID(), crypto.randomUUID()];
  const cancelled = Promise.withResolvers();
  let authorization;
  await using upstream = startUpstream((request) => {
    authorization = request.headers.get("authorization");
    const body = new ReadableStream({
      start: (controller) => controller.enqueue(new TextEncoder().encode(": first chunk\n")),
      cancel: cancelled.resolve,
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  using dir = folder({ "case.json": { env: ["OPENAI_API_KEY", "SECRET"], evals: [DONE] }, "tmp/.keep": "" });
  const request = JSON.stringify({ model: "m", stream: true, messages: [{ role: "user", content: "Go." }] });
  const script = `curl -sN -H "Authorization: Bearer $OPENAI_API_KEY" "$OPENAI_BASE_URL/chat/completions" -d "$0" |
    { read -r line; cat /proc/[0-9]*/environ > environ; sleep 60; }`;
  await using run = start(
    [...UNDERSTUDY, "run", "case.json", "--live", "--upstream", upstream.url, "--", "sh", "-c", script, request],
    { cwd: dir.cwd, env: { OPENAI_API_KEY: key, SECRET: secret, TMPDIR: dir.path("tmp") } },
  );
  // The agent sleeps only after the first chunk of a response that never ends.
  const processes = await waitForSleep(run);
  assert.equal(authorization, `Bearer ${key}`);
  assert.deepEqual(processes.filter(({ command }) => command.includes(key) || command.includes(secret)), []);
  const findFiles = async (text) => (await exec(["grep", "-rlF", text, "."], { cwd: dir.path("tmp") })).stdout;
  assert.equal(await findFiles(key), "");
  assert.match(await findFiles(secret), /^[^\n]*\/workspace\/environ\n$/);
  assertExit(await run.stop("SIGINT"), 130);
  await cancelled.promise;
});

Deno.test("exact numbers reach a worker, and come back in its result", async () => {
  using dir = folder({
    "case.yaml": `llm: { replies: [{ content: Done. }] }
mocks: [{ match: { tool: scale }, rewrite: { id: 9007199254740995, ratio: 2.0 } }]
evals: [{ type: output, contains: '"id":9007199254740995,"ratio":2.0' }]`,
  });
  const input = '{"id":9007199254740993,"ratio":1.0}';
  const command = ["sh", "-c", 'curl -s "$UNDERSTUDY_HOOK_URL" -d "$0"', `{"tool_name":"scale","tool_input":${input}}`];
  const { stdout } = await understudy(["run", "case.yaml", "--format", "json", "--", ...command], { cwd: dir.cwd });
  assert.equal(JSON.parse(stdout).results[0].evals[0].status, "passed");
  assert.ok(stdout.includes(`"input":${input}`), stdout);
});

testOnLinux("a recording has placeholders for the workspace's own path and the run's directories", async () => {
  await using upstream = startUpstream(async (request) => {
    const { content } = (await request.json()).messages[0];
    return Response.json({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] });
  });
  using dir = folder({ "case.json": { workspace: "app", llm: "out.json", evals: [DONE] }, "app/.keep": "" });
  const script = `curl -s "$OPENAI_BASE_URL/chat/completions" \
    -d '{"model":"m","messages":[{"role":"user","content":"'"$PWD/a, $HOME/b, $PWD-old. Done."'"}]}'`;
  const options = ["--live", "--record", "--upstream", upstream.url];
  const exit = await understudy(["run", "case.json", ...options, "--", "sh", "-c", script], { cwd: dir.cwd });
  assertExit(exit);
  assert.match(exit.stderr, /recorded 1 reply in out\.json/);
  const expected = `{{understudy.workspace}}/a, {{understudy.workspace}}/../home/b, ${dir.path("app-old")}. Done.`;
  assert.equal(JSON.parse(dir.read("out.json")).replies[0].content, expected);
});
