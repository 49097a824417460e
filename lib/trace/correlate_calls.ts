import { type ToolProfile, toToolCall } from "../agents/tool_profile.ts";
import type { NativeCall, ToolCall } from "../core/tool_call.ts";
import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import { toSortedJson } from "../json/to_json.ts";
import { getPollId } from "../llm/conversation/call_ids.ts";
import type { Message } from "../llm/conversation/conversation.ts";
import type { ReplyCall } from "../llm/conversation/reply.ts";
import { tryParseObject } from "../json/coerce.ts";
import type { ModelExchange, TraceEvent } from "./events.ts";
import type { TraceReader } from "./trace.ts";

/** The events that belong to one call. Any of them may be missing. */
export interface CallEvents {
  /** The call in the form that the hook receives. */
  call: ToolCall;
  /** The call as the model made it, if the agent converts calls for its hook. */
  modelCall?: NativeCall;
  id?: string;
  /** The exchange whose reply made the call. Absent if the agent made it by itself. */
  exchange?: ModelExchange;
  preTool?: TraceEvent<"pre_tool">;
  postTool?: TraceEvent<"post_tool">;
  mcpCall?: TraceEvent<"mcp_call">;
  programCall?: TraceEvent<"program_call">;
  /** The agent's own message about a nested call that was stopped before our hook. */
  agentMessage?: TraceEvent<"agent_message">;
  /** The last permission prompt for the call. */
  prompt?: TraceEvent<"permission_prompt">;
  /** The result that the model received. */
  output?: string;
}

type PreToolEvent = TraceEvent<"pre_tool">;

/** Joins the model's calls with their results and their pre-tool events. */
export function correlateCalls(trace: TraceReader, profile: ToolProfile): CallEvents[] {
  const exchanges = trace.list("model_exchange");
  const calls = listModelCalls(trace, profile);
  if (profile.commandWait) joinPolledResults(calls, profile.commandWait.joinResults);
  const unmatched = new Set(trace.list("pre_tool"));
  const hasSameId = ({ id }: CallEvents, event: PreToolEvent): boolean => id === event.id;
  const hasSameTool = ({ call }: CallEvents, { decision }: PreToolEvent): boolean =>
    isSameTool(call.native.tool, decision.tool);
  const hasSameInput = ({ call }: CallEvents, { decision }: PreToolEvent): boolean =>
    hasFields(decision.input, call.native.input);
  // Ids restart in each conversation and some agents send none, so the strongest evidence is tried first.
  const criteria: ((call: CallEvents, event: PreToolEvent) => boolean)[] = [
    (call, event) => hasSameId(call, event) && hasSameTool(call, event) && hasSameInput(call, event),
    (call, event) => hasSameId(call, event) && hasSameTool(call, event),
    (call, event) => hasSameTool(call, event) && hasSameInput(call, event),
    // An agent may give its hook another name for the tool.
    (call, event) =>
      hasSameId(call, event) ||
      Object.keys(call.call.native.input as JsonObject).length > 0 && hasSameInput(call, event),
    (call, event) =>
      hasSameTool(call, event) && call.exchange === exchanges.findLast(({ sequence }) => sequence < event.sequence),
  ];
  for (const matches of criteria) {
    for (const call of calls.filter(({ preTool }) => !preTool)) {
      call.preTool = unmatched.values().find((event) => matches(call, event));
      unmatched.delete(call.preTool!);
    }
  }
  // A call with no event and no result is not a tool call if it answers an aside, or if its reply was sent again.
  const isToolCall = (call: CallEvents): boolean =>
    call.preTool !== undefined || call.output !== undefined ||
    !call.exchange!.aside && !calls.some((other) => isRetryOf(call, other));
  return [
    ...calls.filter(isToolCall),
    ...Array.from(unmatched, (preTool) => {
      const { tool, input } = preTool.decision;
      return { call: toToolCall({ tool, input }, profile), id: preTool.id, preTool };
    }),
  ];
}

/** The sequence number of the pre-tool event of a call, or else of its first event. */
export function getSequence({ preTool, exchange, mcpCall, programCall, agentMessage }: CallEvents): number {
  return (preTool ?? exchange ?? programCall ?? agentMessage)?.sequence ?? mcpCall!.request;
}

/** Sets `mcpCall` on `calls`. Returns a new entry for each event that matches none, such as a hook's call. */
export function correlateMcpCalls(
  calls: readonly CallEvents[],
  trace: TraceReader,
  mayHaveRun: (call: CallEvents) => boolean,
): CallEvents[] {
  return trace.list("mcp_call").flatMap((mcpCall) => {
    const { tool, input } = mcpCall.record;
    const candidates = calls.filter((events) =>
      events.call.native.tool === tool && !events.mcpCall && getSequence(events) < mcpCall.request
    );
    const latest = candidates.filter(({ exchange }) => exchange === candidates.at(-1)!.exchange);
    const hasSameInput = ({ call }: CallEvents): boolean =>
      hasFields(input, call.native.input) && hasFields(call.native.input, input);
    // Another hook may have changed the arguments.
    const match = latest.find((call) => hasSameInput(call) && mayHaveRun(call)) ?? candidates.findLast(hasSameInput) ??
      latest.find(mayHaveRun);
    if (match) match.mcpCall = mcpCall;
    return match ? [] : { call: toToolCall({ tool, input }, {}), mcpCall };
  });
}

/** Sets `postTool` on `calls`: by id, else by input, else on the latest call to the same tool that `mayHaveRun`. */
export function correlatePostToolEvents(
  calls: readonly CallEvents[],
  trace: TraceReader,
  mayHaveRun: (call: CallEvents) => boolean,
): void {
  const criteria: ((call: CallEvents, event: TraceEvent<"post_tool">) => boolean)[] = [
    (call, { id }) => id !== undefined && id === (call.preTool?.id ?? call.id),
    (call, { id, input }) =>
      id === undefined && mayHaveRun(call) &&
      hasFields(input, call.preTool?.replacement ?? call.preTool?.decision.input ?? call.call.native.input),
    (call, { id }) => id === undefined && mayHaveRun(call),
  ];
  const sorted = calls.toSorted((a, b) => getSequence(a) - getSequence(b));
  const unmatched = new Set(trace.list("post_tool"));
  for (const matches of criteria) {
    for (const event of unmatched) {
      const match = sorted.findLast((call) =>
        !call.postTool && getSequence(call) < event.sequence &&
        isSameTool(call.preTool?.decision.tool ?? call.call.native.tool, event.tool) && matches(call, event)
      );
      if (match) unmatched.delete(match.postTool = event);
    }
  }
}

/** A call of a reply as the model made it, and as the hook receives it. */
export function parseReplyCall(
  { name, arguments: text, freeform }: ReplyCall,
  profile: ToolProfile,
): { modelCall: NativeCall; hookCall: NativeCall } {
  const modelCall = { tool: name, input: !freeform && tryParseObject(text || "{}") || { input: text } };
  return { modelCall, hookCall: profile.toHookCall?.(name, modelCall.input) ?? modelCall };
}

function listModelCalls(trace: TraceReader, profile: ToolProfile): CallEvents[] {
  const exchanges = trace.list("model_exchange");
  const claimedResults = new Set<Message>();
  return exchanges.flatMap((exchange, index) => {
    const calls = exchange.reply?.calls ?? [];
    const results = calls.length > 0 ? claimResults(exchanges, index, claimedResults) : [];
    return calls.map((replyCall, position): CallEvents => {
      const { id } = replyCall;
      const { modelCall, hookCall } = parseReplyCall(replyCall, profile);
      const isPositionTaken = calls.some((call) => call.id !== "" && call.id === results[position]?.callId);
      return {
        call: toToolCall(hookCall, profile),
        modelCall: profile.toHookCall && modelCall,
        id,
        exchange,
        prompt: trace.list("permission_prompt").findLast((prompt) =>
          prompt.exchange === exchange.sequence && prompt.id === id
        ),
        output: (results.find(({ callId }) => callId === id) ?? (isPositionTaken ? undefined : results[position]))
          ?.text,
      };
    });
  });
}

/** Replaces the output of each command that was polled with all of its output. */
function joinPolledResults(calls: readonly CallEvents[], joinResults: (results: string[]) => string): void {
  const outputsById = new Map(calls.map(({ id, output }) => [id, output]));
  for (const call of calls.filter(({ call }) => call.kind === "shell")) {
    const results: string[] = [];
    for (let id = call.id!; outputsById.get(id) !== undefined; id = getPollId(id)) results.push(outputsById.get(id)!);
    if (results.length > 1) call.output = joinResults(results);
  }
}

/** Returns the first batch of results after `exchanges[index]` that belongs to its reply, and adds it to `claimed`. */
function claimResults(exchanges: readonly ModelExchange[], index: number, claimed: Set<Message>): Message[] {
  const { prompt, reply } = exchanges[index];
  const ids = new Set(reply!.calls.map(({ id }) => id));
  const findBatch = (accepts: (exchange: ModelExchange, results: Message[]) => boolean): Message[] | undefined => {
    for (let later = index + 1; later < exchanges.length; later++) {
      const results = exchanges[later].newMessages.filter(({ role }) => role === "tool");
      if (results.length > 0 && !claimed.has(results[0]) && accepts(exchanges[later], results)) return results;
    }
  };
  const hasId = (_: ModelExchange, results: Message[]): boolean =>
    results.some(({ callId }) => callId && ids.has(callId));
  const hasPrompt = (exchange: ModelExchange): boolean => exchange.prompt === undefined || exchange.prompt === prompt;
  const batch = findBatch((exchange, results) => hasPrompt(exchange) && hasId(exchange, results)) ?? findBatch(hasId) ??
    findBatch((exchange) => hasPrompt(exchange) && exchange.reply !== undefined) ?? findBatch(hasPrompt) ?? [];
  claimed.add(batch[0]);
  return batch;
}

/** Whether `retry` repeats `original` in a second copy of the reply, and is the copy that the agent acted on. */
function isRetryOf(original: CallEvents, retry: CallEvents): boolean {
  const [first, second] = [original.call.native, retry.call.native];
  return retry.preTool !== undefined && retry.id === original.id &&
    retry.exchange!.prompt === original.exchange!.prompt &&
    first.tool === second.tool && hasFields(second.input, first.input);
}

function isSameTool(a: string | null, b: string | null): boolean {
  return a?.toLowerCase() === b?.toLowerCase();
}

/** Whether `actual` has every field of `expected`. It may have more, since agents add defaults. */
export function hasFields(actual: unknown, expected: unknown): boolean {
  return isJsonObject(actual) &&
    Object.entries(expected as JsonObject ?? {})
      .every(([key, value]) =>
        typeof value === "object" ? toSortedJson(value) === toSortedJson(actual[key]) : value === actual[key]
      );
}
