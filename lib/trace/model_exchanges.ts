// Writes requests to the model into a trace, and reads back what they contained.
import { listToolFields, type ToolProfile } from "../agents/tool_profile.ts";
import { getProperties, type ToolDefinition } from "../core/tool_call.ts";
import { isJsonObject } from "../json/json_object.ts";
import { collectStrings } from "../json/map_strings.ts";
import { RequestFields } from "../llm/conversation/request_fields.ts";
import { getFullToolName } from "../llm/portable/mcp_tool.ts";
import type { Exchange } from "../llm/service/service.ts";
import { mergeCatalogs, type ToolCatalog } from "../mocks/evals/unknown_names.ts";
import type { McpToolNames } from "./mcp_tool_names.ts";
import type { Trace, TraceReader } from "./trace.ts";

/** Whether `exchange` belongs in a trace. Agents probe for routes and websockets, and continue without them. */
export function isModelRequest({ conversation, api, status }: Exchange): boolean {
  return conversation !== undefined || api !== null && status !== 200;
}

/**
 * Returns a function that appends an exchange to `trace`. Each request repeats the last, so only additions are kept.
 * `readSavedOutput` returns the path and the text of the temporary file that has all of a long result.
 */
export function createExchangeWriter(
  trace: Trace,
  mcpNames: McpToolNames,
  readSavedOutput?: (result: string) => [path: string, text: string] | undefined,
): (exchange: Exchange) => void {
  const [seenTools, seenTexts, seenResults] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const addNew = (seen: Set<string>, text: string): boolean => seen.size < seen.add(text).size;
  // A tool of a server that the case does not mention keeps the model's name for it.
  const normalize = <Tool extends ToolDefinition>(tool: Tool): Tool => {
    const name = mcpNames.normalize(getFullToolName(tool));
    return name === getFullToolName(tool) ? tool : { ...tool, name };
  };
  // Gemini's API wraps an error in a JSON object, whose strings count too.
  const listTexts = ({ text, wrapper }: { text: string; wrapper?: unknown }): string[] =>
    collectStrings(wrapper, [text]);

  return ({ conversation, position, reply, status, entry, problem, problemCode, miss, unobservedReason }) => {
    const { messages = [], tools = [] } = conversation ?? {};
    const replyIndex = messages.findLastIndex(({ role }) => role === "model");
    const texts = [
      ...messages.filter(({ role }) => role !== "model").flatMap(listTexts),
      ...tools.flatMap(({ name, description }) => typeof description === "string" ? [name, description] : name),
    ];
    const newResults = messages.filter(({ role }) => role === "tool").flatMap(listTexts)
      .filter((text) => addNew(seenResults, text));
    trace.append("model_exchange", {
      ...{ status, entry, problem, problemCode, miss, unobservedReason },
      turn: trace.list("user_turn").length,
      aside: position?.aside?.kind,
      prompt: conversation && conversation.previous === undefined
        ? new RequestFields(conversation, position).prompt[0]
        : undefined,
      newMessages: messages.slice(replyIndex + 1),
      openCallIds: messages[replyIndex]?.calls?.map(({ id }) => id),
      newTools: tools.map(normalize).filter(({ name }) => addNew(seenTools, name)),
      newTexts: texts.filter((text) => addNew(seenTexts, text)),
      newResults,
      savedOutputs: Object.fromEntries(
        newResults.map((text) => readSavedOutput?.(text)).filter((entry) => entry !== undefined),
      ),
      reply: reply && { ...reply, calls: reply.calls.map(normalize) },
    });
  };
}

/** Every distinct text that was sent to the model. */
export function listSentTexts(trace: TraceReader): string[] {
  return trace.list("model_exchange").flatMap(({ newTexts }) => newTexts);
}

/** Every tool that a request offered. */
export function listOfferedTools(trace: TraceReader): ToolDefinition[] {
  return trace.list("model_exchange").flatMap(({ newTools }) => newTools);
}

/** The tools that an agent has in one run, with their input fields, as its hook sees them. */
export function createToolCatalog(trace: TraceReader, profile: ToolProfile, mcpNames: McpToolNames): ToolCatalog {
  const messages = listSentTexts(trace).map((text) => ({ role: "user", text }));
  const unlisted = profile.listUnlistedTools?.({ tools: [], messages }) ?? [];
  return mergeCatalogs([
    unlisted.map(({ name }) => [name, undefined] as const),
    listToolFields(profile),
    [...listOfferedTools(trace), ...mcpNames.listHostedTools()].map(({ name, parameters }) => {
      const properties = isJsonObject(parameters) && isJsonObject(parameters.properties)
        ? parameters.properties
        : undefined;
      const { tool, input } = profile.toHookCall?.(name, getProperties(parameters)) ??
        { tool: name, input: properties };
      return [tool, input && Object.keys(input)] as const;
    }),
    trace.list("pre_tool").flatMap(({ decision: { tool, input } }) =>
      tool === null ? [] : [[tool, Object.keys(input ?? {})] as const]
    ),
  ]);
}
