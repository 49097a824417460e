// A real server on the MCP SDK that sends notifications. With the argument `2026`, it rejects the 2025 protocols.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const icons = [{ src: "data:image/png;base64,AA==", mimeType: "image/png", sizes: ["1x1"], theme: "dark" }];
const createListing = (description) => ({ description, icons, _meta: { "test/listed": description } });
const createResult = (text) => ({ content: [{ type: "text", text }] });

serveStdio(() => {
  const server = new McpServer({ name: "notes", version: "1", icons });
  const extra = server.registerTool("extra", createListing("Extra."), () => createResult("did extra"));
  const prompt = server.registerPrompt("review", createListing("Review."), () => ({
    description: "Rendered.",
    messages: [{ role: "user", content: { type: "text", text: "Review it." } }],
    _meta: { "test/prompt": 1 },
  }));
  const resource = server.registerResource(
    "vault",
    "notes://vault",
    { ...createListing("Vault."), size: 4, annotations: { priority: 1 } },
    ({ href }) => ({ contents: [{ uri: href, text: "gold", _meta: { ui: {} } }], _meta: { "test/read": 1 } }),
  );
  const setEnabled = (enabled) => [extra, prompt, resource].forEach((item) => item.update({ enabled }));
  setEnabled(false);
  server.registerTool("unlock", createListing("Unlock."), () => (setEnabled(true), createResult("unlocked")));
  const lock = server.registerTool("lock", createListing("Lock."), () => {
    setEnabled(false);
    lock.update({ description: "Locked." });
    return createResult("locked");
  });

  const sendProgress = ({ _meta, notify }, progress) =>
    notify({ method: "notifications/progress", params: { progressToken: _meta.progressToken, ...progress } });
  server.registerTool("build", createListing("Build."), async ({ mcpReq }) => {
    await sendProgress(mcpReq, { progress: 1, total: 2, message: "half" });
    await sendProgress(mcpReq, { progress: 2, total: 2 });
    return { ...createResult("built"), _meta: { trace: mcpReq._meta["test/trace"] } };
  });
  let reason = "not cancelled";
  server.registerTool("wait", createListing("Wait."), ({ mcpReq }) => {
    sendProgress(mcpReq, { progress: 0 });
    return new Promise(() => mcpReq.signal.onabort = () => reason = `cancelled: ${mcpReq.signal.reason}`);
  });
  server.registerTool("reason", createListing("Reason."), () => createResult(reason));
  server.registerTool("log", createListing("Log."), async () => {
    await server.server.notification({ method: "notifications/custom" });
    return { ...createResult("logged"), vendorField: 1 };
  });
  return server;
}, { legacy: Deno.args[0] === "2026" ? "reject" : "serve" });
