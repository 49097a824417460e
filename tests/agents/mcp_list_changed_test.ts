// A real MCP server that changes its tools, or whose call is cancelled, on the real agents.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";

const SERVER = `
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const names = ["unlock", "wait", "status"];
let status = "running";
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const capabilities = { tools: { listChanged: true } };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities, serverInfo: { name: "notes", version: "1" } } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: names.map((name) => ({ name, description: name, inputSchema: { type: "object" } })) } });
  } else if (method === "notifications/cancelled") {
    status = "cancelled";
  } else if (method === "tools/call" && params.name !== "wait") {
    const progressToken = params._meta?.progressToken;
    if (progressToken !== undefined) send({ method: "notifications/progress", params: { progressToken, progress: 1 } });
    if (params.name === "unlock") names.push("extra"), send({ method: "notifications/tools/list_changed" });
    send({ id, result: { content: [{ type: "text", text: params.name === "status" ? status : "did " + params.name }] } });
  }
});`;

// Codex does not list the tools again, and Qwen Code does not offer the new ones to the model.
for (const name of ["claude-code", "gemini", "opencode", "copilot", "pi"]) {
  Deno.test(`${name}: a tool that a real server adds can be called`, async () => {
    const { problems, evals } = await resultOf(name, {
      input: undefined,
      mcp: { notes: { command: ["node", "-e", SERVER] } },
      steps: [{ user: "Go." }, { mcp: "notes.unlock", result: "did unlock" }, {
        mcp: "notes.extra",
        result: "did extra",
      }],
    });
    assert.deepEqual([problems, evals.filter(({ status }) => status !== "passed")], [[], []]);
  });
}

Deno.test("claude-code: the cancellation of a call that timed out reaches a real server", async () => {
  const { problems, evals } = await resultOf("claude-code", {
    input: undefined,
    env: { MCP_TOOL_TIMEOUT: "1000" },
    mcp: { notes: { command: ["node", "-e", SERVER] } },
    steps: [{ user: "Go." }, { mcp: "notes.wait", error: true }, { mcp: "notes.status", result: "cancelled" }],
  });
  assert.deepEqual([problems, evals.filter(({ status }) => status !== "passed")], [[], []]);
});
