import { assertValidData, validate, type ValidationIssue } from "../config/schema/validate.ts";
import type { MockCall } from "../mocks/engine/declarations.ts";
import { createRelativeReader } from "../platform/files.ts";
import { listen } from "../platform/listen.ts";
import type { McpCallRecord } from "./validating_backend.ts";
import type { McpFake } from "./fake/fake.ts";
import { fakeSchema } from "./fake/fake_schema.ts";
import { loadFake, resolveFake } from "./fake/load_fake.ts";
import { FakeServer } from "./serve/fake_server.ts";

/** One call to a tool of a fake server. */
export interface McpCall extends MockCall {
  /** The result, in MCP's format. Absent if the call was rejected. */
  result?: Record<string, unknown>;
}

/** A fake MCP server on a loopback port. */
export interface MockMcpServer extends AsyncDisposable {
  /** `http://127.0.0.1:PORT/mcp`, for Streamable HTTP. */
  readonly url: string;
  /** The calls so far, oldest first. `scoreEval` takes them. */
  readonly calls: McpCall[];
  /** Throws if any request was rejected or had no result, even if the client ignored the error. */
  verify(): void;
  /** Clears the recorded calls and errors, and resets every stub sequence. */
  reset(): void;
  /** Stops the server and drops its connections. */
  close(): Promise<void>;
}

/**
 * Starts a fake MCP server on a free loopback port.
 * @param fake The server's definition, or the path of a file that contains it.
 * @throws {InputError} If the definition is invalid.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
 * import { startMockMcp } from "@understudy/understudy/mock-mcp";
 *
 * await using mcp = await startMockMcp({ tools: { create_issue: { result: { number: 7 } } } });
 * const client = new Client({ name: "test", version: "1" });
 * await client.connect(new StreamableHTTPClientTransport(new URL(mcp.url)));
 * const result = await client.callTool({ name: "create_issue", arguments: { title: "Bug" } });
 * await client.close();
 *
 * assert.deepEqual(result.structuredContent, { number: 7 });
 * assert.deepEqual(mcp.calls.map(({ tool, input }) => [tool, input]), [["create_issue", { title: "Bug" }]]);
 * mcp.verify();
 * ```
 */
export async function startMockMcp(fake: McpFake | string): Promise<MockMcpServer> {
  const calls: McpCallRecord[] = [];
  const problems: string[] = [];
  const server = new FakeServer(await (typeof fake === "string" ? loadFake(fake) : resolveInlineFake(fake)), {
    onCall: (call) => calls.push(call),
    onRequestError: (problem) => problems.push(problem),
  });
  const { url, close } = await listen(
    server.createHttpHandler({ onExchange: ({ problem }) => problem && problems.push(problem) }),
  );
  return {
    url: `${url}/mcp`,
    get calls(): McpCall[] {
      return calls.map(({ record, result }) => ({ ...record, result }));
    },
    verify(): void {
      if (problems.length > 0) throw new Error(`The fake MCP server refused a request:\n${problems.join("\n")}`);
    },
    reset(): void {
      calls.length = problems.length = 0;
      server.load();
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function resolveInlineFake(fake: McpFake): Promise<McpFake> {
  const issues: ValidationIssue[] = [];
  const resolved = await resolveFake(validate(fakeSchema, fake, "fake"), createRelativeReader(""), [], issues);
  assertValidData(fake, issues, "fake");
  return resolved;
}
