// Run by scripts/test_installed.sh, in a Node project that has installed the package.
const { writeFileSync } = require("node:fs");
const { InputError, MockSet, wrapTools } = require("@understudy/understudy");
const { startMockLlm } = require("@understudy/understudy/mock-llm");
const { runCase } = require("@understudy/understudy/run");

test("both libraries work as CommonJS", async () => {
  writeFileSync("book.yaml", "replies: [{ tool_calls: [{ name: refund, arguments: { order: 7 } }] }]");
  const llm = await startMockLlm("file:book.yaml");
  const ask = async (content) => {
    const body = JSON.stringify({
      model: "m",
      messages: [{ role: "user", content }],
      tools: [{ type: "function", function: { name: "refund" } }],
    });
    return await (await fetch(`${llm.url}/v1/chat/completions`, { method: "POST", body })).json();
  };
  const set = new MockSet([{ match: { input: { order: "7" } }, stub: "Refunded." }]);
  const { tools } = wrapTools(set, { refund: () => "Really refunded." });

  const { name, arguments: input } = (await ask("Go.")).choices[0].message.tool_calls[0].function;
  expect(await tools[name](JSON.parse(input))).toBe("Refunded.");
  expect(llm.requests[0].body.messages).toEqual([{ role: "user", content: "Go." }]);
  // Bodies this large make the server collect garbage, which must not need import().
  for (let i = 0; i < 3; i++) expect((await ask("x".repeat(40e6))).choices).toHaveLength(1);
  await expect(startMockLlm("finl")).rejects.toThrow(InputError);
  await llm.close();
}, 30_000);

test("a fake MCP server", async () => {
  const { startMockMcp } = require("@understudy/understudy/mock-mcp");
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
