/**
 * A fake MCP server, for any client. It speaks the protocols of 2025 and of 2026-07-28.
 *
 * @module
 */

export type { Diagnostic, SourceLocation } from "./lib/core/diagnostic.ts";
export { InputError } from "./lib/core/input_error.ts";
export type {
  FakeAnswer,
  FakeMessages,
  FakePrompt,
  FakeResource,
  FakeStub,
  FakeTool,
  Icon,
  ListChanges,
  Listing,
  McpFake,
  Progress,
  PromptListing,
  ResourceListing,
  ToolListing,
} from "./lib/mcp/fake/fake.ts";
export { type McpCall, type MockMcpServer, startMockMcp } from "./lib/mcp/start_mock_mcp.ts";
export type { MockCall } from "./lib/mocks/engine/declarations.ts";
export type { ContentBlock, StubSpec } from "./lib/mocks/engine/stub.ts";
