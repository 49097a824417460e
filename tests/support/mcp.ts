import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ROOT, UNDERSTUDY } from "./cli.ts";

export const REAL_SERVER = `${ROOT}tests/support/mcp_server.cjs`;
export const realServer = (...flaw) => [Deno.execPath(), "run", "-A", "--no-config", REAL_SERVER, ...flaw];

/** One red pixel. */
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
export const PNG_BYTES = Uint8Array.from(atob(PNG), (char) => char.charCodeAt(0));

/** The official client, on a URL or on the arguments of our command. `mode` is `legacy` or `{ pin }`. */
export async function connect(target, { mode = "legacy", cwd, env } = {}) {
  const [command, ...args] = [...UNDERSTUDY, ...target];
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(
    typeof target === "string"
      ? new StreamableHTTPClientTransport(new URL(target))
      : new StdioClientTransport({ command, args, cwd, env: { ...Deno.env.toObject(), ...env }, stderr: "ignore" }),
  );
  const call = (name, args) => client.callTool({ name, arguments: args });
  const text = async (name, args) => (await call(name, args)).content[0].text;
  return Object.assign(client, { call, text, [Symbol.asyncDispose]: () => client.close() });
}
