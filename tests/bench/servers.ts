// The servers, beside aimock.
import assert from "node:assert/strict";
import { atLeast, atMost, everywhere, llmock, mapValues, npm, playbook, report, US } from "./contestants.ts";
import { REPLY, smallRequests, transcript } from "./inputs.ts";
import { exec, file, load, post, race, ROOT, SOURCE, startServer } from "./measure.ts";

const fixtures = file("fixtures.json", {
  fixtures: [{ match: { userMessage: "hello" }, response: { content: REPLY } }],
});

const servers = (script) => ({
  ...mapValues(US, (us) => [...us, "serve", script]),
  ...llmock ? { peer: [llmock, "-f", fixtures] } : {},
  floor: [...SOURCE.slice(0, 3), `${ROOT}tests/bench/bare_server.ts`],
});

export async function startUp() {
  const [path, body] = smallRequests(false)["chat completions"];
  for (const [measure, script, source] of [["built-in script", "final", atLeast(3)], ["playbook", playbook]]) {
    const ms = await race(
      mapValues(servers(script), (command) => async () => {
        await using server = await startServer(command);
        await post(server.url + path, JSON.stringify(body));
        return { ms: performance.now() - server.start };
      }),
      21,
    );
    report(`Spawn to first reply, ${measure}, ms`, ms, (ours) => ms.peer / ours, { source, binary: atLeast(3) });
  }
  if (!npm || !llmock) return;
  const starter = async (...args) => ({
    ms: +await exec(["node", `${ROOT}tests/bench/in_process.mjs`, ...args, JSON.stringify(body)]),
  });
  const aimock = Deno.realPathSync(llmock).replace(/[^/]*$/, "index.js");
  const ms = await race({
    node: () => starter(`${ROOT}dist/npm/esm/mock_llm.js`, playbook),
    peer: () => starter(aimock, fixtures),
  }, 21);
  report("Import to first reply, in a test's process, ms", ms, (ours) => ms.peer / ours, { node: atLeast(2) });
}

export async function throughput() {
  const loads = [false, true].flatMap((stream) =>
    Object.entries(smallRequests(stream)).map((
      [api, [path, body]],
    ) => [`${api}${stream ? ", streamed" : ""}`, path, JSON.stringify(body), 3])
  );
  loads.push(["280 KB transcripts", "/v1/chat/completions", transcript(280_000), 2.5]);
  await using running = new AsyncDisposableStack();
  const started = {};
  for (const [name, command] of Object.entries(servers(playbook))) {
    started[name] = running.use(await startServer(command));
  }
  for (const [measure, path, body, target] of loads) {
    for (const [name, { url }] of Object.entries(started)) {
      assert.match(await post(url + path, body), /refund/, `${name} gave the wrong reply to ${measure}`);
    }
    const each = ({ url }) => async () => ({ ms: 1000 / (await load(url + path, body, 1)).rate });
    const rates = mapValues(await race(mapValues(started, each), 5), (ms) => 1000 / ms);
    const onDeno = atLeast(target);
    report(`Requests a second, ${measure}`, rates, (ours) => ours / rates.peer, { source: onDeno, node: atLeast(2) });
  }
  const peaks = mapValues(started, (server) => server.peak());
  report("Peak memory under those loads, MB", peaks, (ours) => ours / peaks.peer, { source: atMost(0.75) });
}

export async function mcpCalls() {
  const input_schema = { type: "object", properties: { title: { type: "string" } }, required: ["title"] };
  const fake = file("fake.json", { tools: { file: { input_schema, result: REPLY } } });
  const config = file("aimock.json", { mcp: { tools: [{ name: "file", inputSchema: input_schema, result: REPLY }] } });
  const commands = {
    ...mapValues(US, (us) => [...us, "serve", "--mcp", fake]),
    ...llmock ? { peer: [Deno.realPathSync(llmock).replace(/cli\.js$/, "aimock-cli.js"), "--config", config] } : {},
    floor: [...SOURCE.slice(0, 3), `${ROOT}tests/bench/bare_mcp_server.ts`],
  };
  const rpc = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const call = rpc("tools/call", { name: "file", arguments: { title: "NONCE" } });
  await using running = new AsyncDisposableStack();
  const jobs = {};
  for (const [name, command] of Object.entries(commands)) {
    const url = `${running.use(await startServer(command)).url}/mcp`;
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const send = (body) => fetch(url, { method: "POST", headers, body });
    const hello = { protocolVersion: "2025-03-26", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
    const session = (await send(rpc("initialize", hello))).headers.get("mcp-session-id");
    if (session) headers["mcp-session-id"] = session;
    await send('{"jsonrpc":"2.0","method":"notifications/initialized"}');
    assert.match(await (await send(call)).text(), /refund/, `${name} gave the wrong result`);
    jobs[name] = async () => ({ ms: 1000 / (await load(url, call, 1, headers)).rate });
  }
  const rates = mapValues(await race(jobs, 5), (ms) => 1000 / ms);
  report("MCP tool calls a second", rates, (ours) => ours / rates.peer, everywhere(atLeast(2)));
}

export async function sessions() {
  const ms = {};
  for (const [name, us] of Object.entries(US)) {
    await using server = await startServer([...us, "serve"]);
    const body = JSON.stringify({
      replies: [{ tool_calls: [{ name: "look", arguments: { id: 7 } }] }, { content: REPLY }],
    });
    ({ open: ms[name] } = await race({
      async open() {
        const start = performance.now();
        const { url } = JSON.parse(await post(`${server.url}/_understudy/sessions`, body));
        const ms = performance.now() - start;
        await (await fetch(url, { method: "DELETE" })).text();
        return { ms };
      },
    }, 1001));
  }
  report("Opening a session, over HTTP, ms", ms, (ours) => ours, everywhere(atMost(1)));
}

export async function flatMemory() {
  const [path, body] = smallRequests(true).Responses;
  const growth = {};
  for (const [name, us] of Object.entries(US)) {
    await using server = await startServer([...us, "serve", playbook]);
    const send = async (total) => {
      for (let sent = 0; sent < total;) sent += (await load(server.url + path, JSON.stringify(body), 1)).requests;
      return server.memory();
    };
    const full = await send(200_000);
    growth[name] = await send(1_000_000) / full;
  }
  report("Memory after a million more requests, as a multiple", growth, (ours) => ours, everywhere(atMost(1.1)));
}
