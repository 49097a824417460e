// The floor for MCP: the SDK's own HTTP handler, with one tool that checks nothing.
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { REPLY } from "./inputs.ts";

const handler = createMcpHandler(() => {
  const server = new Server({ name: "floor", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/call", () => ({ content: [{ type: "text", text: REPLY }] }));
  return server;
});
Deno.serve({ hostname: "127.0.0.1", port: Number(Deno.args.at(-1)) }, (request) => handler.fetch(request));
