import type { TimerGroup } from "../http/timer_group.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { compileSchema, type SchemaCheck } from "../config/schema/json_schema.ts";
import { getErrorMessage } from "../util/text.ts";
import { getDenyMessage, type MockCall } from "../mocks/engine/declarations.ts";
import { createInterceptor, type Interceptor } from "../mocks/engine/interceptor.ts";
import { MatchTarget } from "../mocks/engine/matcher.ts";
import { checkRewriteFields } from "../mocks/engine/name_matching.ts";
import {
  type Backend,
  createStubResult,
  getTool,
  McpRequestError,
  type McpToolResult,
  type RequestContext,
  type ServerCatalog,
} from "./backend.ts";

/** A tool call that a server received. */
export interface McpCallRecord {
  /** The call, with the mocks' decision. */
  record: MockCall;
  /** The arguments after a rewrite. */
  rewrittenInput?: JsonObject;
  /** Absent while the call runs, and if it was rejected or the server failed. */
  result?: McpToolResult;
  error?: McpRequestError;
  /** The client cancelled the call before its result. */
  isCancelled?: boolean;
}

/** Options for `createValidatingBackend`. */
export interface ValidationOptions {
  /** Prepended to each tool's name, for mocks and in `onCall`. */
  prefix?: string;
  intercept?: Interceptor;
  timers: TimerGroup;
  /** Called when a call arrives. The record's other fields are set later. */
  onCall?(call: McpCallRecord): void;
  /** Called for each `McpRequestError`. `call` is set for a tool call. */
  onRequestError?(problem: string, call?: McpCallRecord): void;
}

/** Wraps `backend` to validate calls against its tools' schemas and to apply mocks. */
export function createValidatingBackend(backend: Backend, options: ValidationOptions): Backend {
  const { prefix = "", intercept = createInterceptor([]), timers, onCall, onRequestError } = options;
  const compiled = new WeakMap<JsonObject, SchemaCheck>();

  function assertMatchesSchema(
    schema: JsonObject,
    value: unknown,
    name: "arguments" | "result",
    kind: McpRequestError["kind"],
  ): void {
    let issue: string | undefined;
    try {
      if (!compiled.has(schema)) compiled.set(schema, compileSchema(schema));
      issue = value === undefined ? "it has no JSON" : compiled.get(schema)!(value, name);
    } catch (error) {
      throw new McpRequestError(`the tool's schema ${getErrorMessage(error)}`, "unanswered");
    }
    const summary = name === "result" ? "the result breaks output_schema" : "the call breaks input_schema";
    if (issue) throw new McpRequestError(`${summary}: ${issue}`, kind);
  }

  async function handleCall(
    call: McpCallRecord,
    name: string,
    args: JsonObject,
    context?: RequestContext,
  ): Promise<McpToolResult> {
    const tool = getTool(backend.catalog, name);
    assertMatchesSchema(tool.inputSchema, args, "arguments", "rejected");
    const { record, action, rewritten } = intercept(new MatchTarget(call.record));
    call.record = record;
    if (action?.kind === "deny") return createErrorResult(getDenyMessage(action.message));
    if (action?.kind === "rewrite") {
      const { properties } = tool.inputSchema;
      const rewriteIssue = checkRewriteFields(
        action.input,
        args,
        isJsonObject(properties) ? Object.keys(properties) : undefined,
      );
      if (rewriteIssue) throw new McpRequestError(`\`${record.mock}\`: ${rewriteIssue}`, "unanswered");
      assertMatchesSchema(tool.inputSchema, call.rewrittenInput = rewritten, "arguments", "unanswered");
    }
    const result =
      await (action?.kind === "stub"
        ? createStubResult(action, tool, timers, context?.signal)
        : backend.call(name, rewritten ?? args, context));
    if (tool.outputSchema && !result.isError) {
      assertMatchesSchema(tool.outputSchema, result.structuredContent, "result", "unanswered");
    }
    return result;
  }

  const reportAndRethrow = (error: unknown): never => {
    if (error instanceof McpRequestError) onRequestError?.(error.message);
    throw error;
  };

  return {
    get catalog(): ServerCatalog {
      return backend.catalog;
    },
    listeners: backend.listeners,
    async call(name, input, context) {
      const call: McpCallRecord = { record: { tool: prefix + name, input, action: "allow", rule: null, mock: null } };
      onCall?.(call);
      try {
        return call.result = await handleCall(call, name, input, context);
      } catch (error) {
        if (context?.signal?.aborted) call.isCancelled = true;
        if (!(error instanceof McpRequestError)) throw error;
        call.error = error;
        onRequestError?.(`${prefix}${name}: ${error.message}`, call);
        // In MCP, an unknown tool is a protocol error, and invalid arguments are a result that the model reads.
        if (error.kind === "unknown") throw error;
        return createErrorResult(`understudy: ${error.message}`);
      }
    },
    read: (uri, context) => backend.read(uri, context).catch(reportAndRethrow),
    prompt: (name, args, context) => backend.prompt(name, args, context).catch(reportAndRethrow),
  };
}

function createErrorResult(text: string): McpToolResult {
  return { content: [{ type: "text", text }], isError: true };
}
