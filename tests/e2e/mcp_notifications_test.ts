// list_changed, progress, cancellation, _meta and icons, between the SDK's client and the SDK's server.
import assert from "node:assert/strict";
import { createLauncher } from "../../lib/runner/server_launcher.ts";
import { connectReal } from "../../lib/mcp/real/real_backend.ts";
import { createMcpHttpHandler } from "../../lib/mcp/serve/http_handler.ts";
import { listen } from "../../lib/platform/listen.ts";
import { startMockMcp } from "../../mock_mcp.ts";
import { assertRefused, ROOT, understudy, until } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { connect } from "../support/mcp.ts";

const SERVER = [Deno.execPath(), "run", "-A", "--config", `${ROOT}deno.json`, `${ROOT}tests/support/mcp_sdk_server.ts`];
const MODES = { 2025: "legacy", 2026: { pin: "2026-07-28" } };
const KINDS = ["tools", "resources", "prompts"];

/** Everything that a client observes in one session, apart from the server's name. */
async function observeSession(target, options) {
  await using client = await connect(target, options);
  const changedKinds = new Set();
  for (const kind of KINDS) {
    client.setNotificationHandler(`notifications/${kind}/list_changed`, () => changedKinds.add(kind));
  }
  if (options.mode.pin) await client.listen(Object.fromEntries(KINDS.map((kind) => [`${kind}ListChanged`, true])));
  const getLists = async () => ({
    tools: (await client.listTools()).tools.map(({ execution: _, ...tool }) => tool).toSorted((a, b) =>
      a.name.localeCompare(b.name)
    ),
    resources: (await client.listResources()).resources,
    prompts: (await client.listPrompts()).prompts,
  });
  const changeLists = async (tool) => {
    changedKinds.clear();
    await client.call(tool, {});
    await until(() => changedKinds.size === KINDS.length);
    return await getLists();
  };
  const observed = { icons: client.getServerVersion().icons, initial: await getLists(), progress: [] };
  await assert.rejects(client.call("extra", {}));
  observed.unlocked = await changeLists("unlock");
  observed.extra = await client.text("extra", {});
  observed.resource = await client.readResource({ uri: "notes://vault" });
  observed.prompt = await client.getPrompt({ name: "review" });
  observed.locked = await changeLists("lock");
  await assert.rejects(client.call("extra", {}));
  observed.build = await client.callTool(
    { name: "build", _meta: { "test/trace": "t1" } },
    { onprogress: (progress) => observed.progress.push(progress) },
  );
  const controller = new AbortController();
  const onprogress = () => controller.abort("too slow");
  await assert.rejects(client.callTool({ name: "wait" }, { signal: controller.signal, onprogress }), /too slow/);
  await until(async () => (await client.text("reason", {})).startsWith("cancelled"));
  // In the 2026 protocol, an HTTP client cancels by disconnecting, with no reason.
  if (!options.mode.pin) assert.match(await client.text("reason", {}), /too slow/);
  return observed;
}

function assertComplete({ icons, initial, unlocked, locked, extra, resource, prompt, build, progress }) {
  assert.equal(icons[0].theme, "dark");
  assert.deepEqual(KINDS.map((kind) => unlocked[kind].length - initial[kind].length), [1, 1, 1]);
  assert.deepEqual(KINDS.map((kind) => locked[kind].length - initial[kind].length), [0, 0, 0]);
  assert.equal(locked.tools.find(({ name }) => name === "lock").description, "Locked.");
  for (const item of Object.values(unlocked).flat()) assert.deepEqual(item._meta, { "test/listed": item.description });
  assert.deepEqual([unlocked.tools[0].icons, unlocked.resources[0].size], [icons, 4]);
  assert.deepEqual([extra, build._meta.trace, resource._meta["test/read"], prompt._meta["test/prompt"]], [
    "did extra",
    "t1",
    1,
    1,
  ]);
  assert.deepEqual(progress, [{ progress: 1, total: 2, message: "half" }, { progress: 2, total: 2 }]);
}

for (const [year, mode] of Object.entries(MODES)) {
  Deno.test(`a server's notifications and metadata are relayed, recorded and replayed, in ${year}`, async () => {
    using dir = folder();
    const options = { mode, cwd: dir.cwd };
    const recorded = await observeSession(["mcp", "--record", "notes.yaml", "--", ...SERVER, year], options);
    assertComplete(recorded);
    assert.doesNotMatch(dir.read("notes.yaml"), /not recorded|serverInfo/);
    assert.deepEqual(await observeSession(["mcp", "notes.yaml"], options), recorded);
    await using fake = await startMockMcp(`${dir.cwd}/notes.yaml`);
    assert.deepEqual(await observeSession(fake.url, options), recorded);

    // `run` serves a real server in this way.
    const launcher = createLauncher({
      command: SERVER,
      cwd: dir.cwd,
      env: Deno.env.toObject(),
      id: crypto.randomUUID(),
    });
    const real = await connectReal("notes", launcher, { signal: new AbortController().signal, timeoutSeconds: 60 });
    const { url, close } = await listen(createMcpHttpHandler(() => real));
    try {
      assert.deepEqual(await observeSession(url, options), recorded);
    } finally {
      await close();
      await real.close();
    }
  });
}

Deno.test("what a recording cannot hold is named on stderr and in the file", async () => {
  using dir = folder();
  const stdin = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "log" } });
  const { stderr } = await understudy(["mcp", "--record", "notes.yaml", "--", ...SERVER], { cwd: dir.cwd, stdin });
  for (const text of [stderr, dir.read("notes.yaml")]) {
    assert.match(
      text,
      /not recorded: the server's notifications\/custom\n.*not recorded: vendorField in the result of the tool log/,
    );
  }
});

Deno.test("a client cannot cancel another client's request that has the same id", async () => {
  await using fake = await startMockMcp({
    tools: { slow: { stub: { output: "done", delay_ms: 300, progress: [{ progress: 0 }] } } },
  });
  await using first = await connect(fake.url);
  await using second = await connect(fake.url);
  const controller = new AbortController();
  const started = Promise.withResolvers();
  const cancelled = first.callTool({ name: "slow" }, { signal: controller.signal, onprogress: started.resolve });
  await started.promise;
  const finished = second.callTool({ name: "slow" }, { onprogress: () => controller.abort() });
  await assert.rejects(cancelled);
  assert.equal((await finished).content[0].text, "done");
  assert.deepEqual(fake.calls.map(({ result }) => result !== undefined), [false, true]);
});

Deno.test("a list_changed that names no item of the file is a load error", async () => {
  using dir = folder({
    "notes.yaml": `tools:
  extra: { unlisted: true }
  unlock: { stub: { output: ok, list_changed: { tools: { extar: true }, prompts: { review: true } } } }`,
  });
  assertRefused(
    await understudy(["validate", "notes.yaml"], dir),
    /did you mean "extra"[^]*not under prompts: define it/,
  );
});
