// Run by scripts/test_installed.sh, in a Node project that has installed the package.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { InputError, MockSet, parseMocks, scoreEval, wrapTools } from "@understudy/understudy";
import { createMockLlm, parsePlaybook, startMockLlm } from "@understudy/understudy/mock-llm";
import { runCase } from "@understudy/understudy/run";

test("both libraries work as ES modules", async () => {
  const set = new MockSet(parseMocks("- { name: push, match: { pattern: 'git\\s+push' }, stub: done }"));
  const { tools, calls } = wrapTools(set, { bash: () => "ran" });
  const llm = await startMockLlm(parsePlaybook("replies: [{ tool_calls: [{ shell: git push }], chunk_delay_ms: 1 }]"));
  const ask = (stream) => {
    const messages = [{ role: "user", content: "Go." }];
    const body = JSON.stringify({
      model: "m",
      max_tokens: 9,
      messages,
      tools: [{ name: "bash", input_schema: { type: "object" } }],
      stream,
    });
    return fetch(`${llm.url}/v1/messages`, { method: "POST", body });
  };

  const { content: [call] } = await (await ask(false)).json();
  expect(await tools[call.name](call.input)).toBe("done");
  expect(scoreEval(set, { type: "called", mock: "push", times: 1 }, calls).passed).toBe(true);
  expect(await (await ask(true)).text()).toMatch(/git push[^]*message_stop/);
  expect(() => parsePlaybook("replys: []")).toThrow(InputError);
  await llm.close();
});

test("an abort in mid-stream survives a garbage collection", async () => {
  const llm = createMockLlm({ replies: [{ content: "one two three", chunk_delay_ms: 60_000 }] });
  const stop = new AbortController();
  const body = JSON.stringify({ model: "m", input: "Go.", stream: true });
  const text = (await llm.fetch("http://mock/responses", { method: "POST", body, signal: stop.signal })).text();
  await new Promise((resolve) => setTimeout(resolve));
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  stop.abort();
  await expect(text).rejects.toThrow(/abort/);
});

test("a fake MCP server", async () => {
  const { startMockMcp } = await import("@understudy/understudy/mock-mcp");
  const mcp = await startMockMcp({ tools: { ping: { result: "pong" } } });
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  expect(await (await fetch(mcp.url, { method: "POST", headers, body })).text()).toContain('"ping"');
  await mcp.close();
});

test("a case", async () => {
  const result = await runCase("demo/case.yaml", { command: ["sh", "-c", "exit 7"] });
  expect(result).toMatchObject({ status: "error", exit_code: 7, sandbox: true });
});
