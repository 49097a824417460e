import type { AgentAdapter } from "../agents/agent.ts";
import { parseHookEvent } from "../agents/hook/codec.ts";
import { REWRITE_REASONS } from "../agents/hook/hook.ts";
import { createMocksHook } from "../agents/hook/mocks_hook.ts";
import type { User } from "../agents/session/user.ts";
import { toToolCall } from "../agents/tool_profile.ts";
import { readBodyBytes } from "../http/body_reader.ts";
import { checkLocalRequest } from "../http/local_only.ts";
import { createInternalErrorResponse, createOkResponse } from "../http/responses.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { toJson } from "../json/to_json.ts";
import { createInterceptor } from "../mocks/engine/interceptor.ts";
import { getEventCall } from "../mocks/formats/hook_event.ts";
import { tryParseJson } from "../json/parse_json.ts";
import type { HttpHandler } from "../platform/http_types.ts";
import type { ShimDirectory } from "../shims/shim_directory.ts";
import { hasFields } from "../trace/correlate_calls.ts";
import type { McpToolNames } from "../trace/mcp_tool_names.ts";
import { createToolCatalog } from "../trace/model_exchanges.ts";
import { listPendingPrerequisites } from "../trace/prerequisites.ts";
import type { Trace } from "../trace/trace.ts";
import { getErrorMessage } from "../util/text.ts";
import type { DeferredStubs } from "./deferred_stubs.ts";

/** The path of our hook on a run's router. */
export const HOOK_PATH = "/_understudy/hook";
/** The path to which shims post. */
export const PROGRAM_PATH = "/_understudy/program";
/** The prefix of an MCP server's path, which ends with the server's name. */
export const MCP_PATH = "/_understudy/mcp/";

/** What the endpoints of one run share. */
export interface EndpointContext {
  agent: AgentAdapter;
  trace: Trace;
  shims: ShimDirectory;
  mcpNames: McpToolNames;
  user: User;
  deferredStubs: DeferredStubs;
}

/** Maps the text of a request's body to the text of the response. */
export type Endpoint = (body: string) => string;

/** Serves `endpoint`. Any error denies the call and fails the run. */
export function serveEndpoint(endpoint: Endpoint, { agent, trace }: EndpointContext): HttpHandler {
  return {
    async fetch(request) {
      const rejection = checkLocalRequest(request);
      if (rejection) return createInternalErrorResponse(403, rejection);
      if (request.method !== "POST") return createInternalErrorResponse(405, "this route accepts only POST");
      try {
        return createOkResponse(endpoint(new TextDecoder().decode(await readBodyBytes(request))));
      } catch (error) {
        const message = `cannot read the hook event: ${getErrorMessage(error)}`;
        trace.append("hook_error", { message });
        return createOkResponse(toJson(agent.hooks.deny(`understudy: ${message}`)));
      }
    },
    close() {},
  };
}

/** The endpoint to which the agent posts an event before and after each tool call. */
export function createHookEndpoint({ agent, trace, shims, mcpNames, user, deferredStubs }: EndpointContext): Endpoint {
  // This interceptor has its own counter, so it does not advance a stub sequence.
  const predictDecision = createInterceptor(shims.interceptions);
  let receiptCount = 0;
  let receipt: string | undefined;
  const issueReceipt = (): string => receipt = `r${receiptCount++}`;
  const hook = createMocksHook(agent, shims.interceptions, {
    getCatalog: () => createToolCatalog(trace, agent.tools, mcpNames),
    formatStub: (action) => shims.createStubCommand(action, issueReceipt()),
    deferStub: (action) => deferredStubs.defer(action, issueReceipt()),
    counter: shims.counter,
    normalizeToolName: mcpNames.normalize,
  });
  return (body) => {
    const event = tryParseJson(body);
    const { phase, id, parentId, cwd, error: toolError } = parseHookEvent(
      isJsonObject(event) ? event : {},
      agent.hooks,
    );
    const { tool: nativeName, input } = getEventCall(event);
    const call = { tool: nativeName && mcpNames.normalize(nativeName), input };
    if (phase === "permission") return toJson({ allow: user.requestPermission(id) });
    if (phase === "post_tool") {
      const response = (event as JsonObject).tool_response;
      return trace.append("post_tool", { ...call, id, error: toolError, response }), "{}";
    }
    // The mocks of such a call apply in our MCP server, after the hooks and the permission rules.
    if (mcpNames.isHosted(call.tool)) {
      return trace.append("pre_tool", { id, cwd, decision: predictDecision(mcpNames.createTarget(call)).record }), "{}";
    }

    // Some agents pass no id to the hook, so a prerequisite is identified by its input.
    if (
      listPendingPrerequisites(trace, agent.tools).some((each) =>
        each.tool === call.tool && hasFields(input, each.input)
      )
    ) {
      const decision = { ...call, action: "allow", rule: null, mock: null } as const;
      return trace.append("pre_tool", { id, parentId, cwd, decision }), "{}";
    }

    receipt = undefined;
    let { record: decision, action, rewritten: replacement, verdict = {}, error } = hook(event, body);
    // An agent that reports no outcomes may send no post-tool event, so a rewritten command writes a receipt.
    const rewrite = action?.kind === "rewrite" && agent.limitations.outcomes &&
      toToolCall({ ...call, input: replacement }, {});
    if (rewrite && rewrite.kind === "shell" && rewrite.command) {
      replacement = { ...replacement, command: shims.addReceipt(rewrite.command, issueReceipt()) };
      verdict = agent.hooks.rewrite!(replacement, REWRITE_REASONS.rewrite);
    }
    trace.append("pre_tool", { id, parentId, cwd, decision, action, replacement, receipt });
    if (error) {
      trace.append("hook_error", { message: decision.mock === null ? error : `\`${decision.mock}\`: ${error}` });
    }
    return toJson(verdict);
  };
}
