import { getExactNumber, mergeObjects, setExactNumber } from "../../json/exact_numbers.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { parseJson } from "../../json/parse_json.ts";
import { toJson } from "../../json/to_json.ts";
import { quote } from "../../util/text.ts";
import type { Api } from "../providers/api.ts";
import { type Conversation, countTokens, estimateTokens, type Message } from "../conversation/conversation.ts";
import type { RequestFields } from "../conversation/request_fields.ts";
import {
  NOT_OFFERED,
  PlaybookMiss,
  type Reply,
  type ReplyCall,
  ToolNotOffered,
  type Usage,
} from "../conversation/reply.ts";
import type { ScriptedCall, Turn } from "../playbook/playbook.ts";
import { getCallPurpose, setCallPurpose } from "../conversation/call_ids.ts";
import { expandHome, serializeCall, toNative } from "../portable/to_native.ts";
import type { ClientContext } from "../portable/client_context.ts";
import type { RequestContext } from "./choose_turn.ts";

/** Builds the reply for `turn`. Throws a `PlaybookMiss` if the request lacks a tool or result that `turn` needs. */
export function buildReply(
  turn: Turn,
  context: RequestContext,
  client: ClientContext,
  api: Api,
  estimate: boolean,
): Reply {
  const { fields, progress, position } = context;
  const addUsage = (reply: Omit<Reply, "usage">): Reply => ({
    ...reply,
    usage: computeUsage(turn, reply, estimate && fields.conversation),
  });
  if (turn.native) return addUsage(buildNativeReply(turn.native, api));
  const request = fields.conversation;
  const { profile, readFile } = client;
  const createCallId = (i: number): string => `call_${progress.lastCallNumber + i + 1}`;
  const prerequisites = readFile &&
    turn.tool_calls?.flatMap((call) =>
      profile?.getPrerequisite?.(request, expandHome(call, client.home), readFile) ?? []
    );
  if (
    prerequisites?.length &&
    getCallPurpose(request.messages.findLast(({ role }) => role === "model")?.calls?.[0]?.id) !== "before"
  ) {
    return createAuxiliaryReply(
      ...prerequisites.map((call, i) => buildCall(call, fields, client, setCallPurpose(createCallId(i), "before"))),
    );
  }
  const calls = turn.tool_calls?.map((call, i) => {
    try {
      return buildCall(call, fields, client, createCallId(i));
    } catch (error) {
      if (turn.strict !== false || !(error instanceof ToolNotOffered)) throw error;
      return { id: createCallId(i), name: NOT_OFFERED, arguments: toJson(call) };
    }
  }) ?? [];
  const answerCall = position?.unscriptedReason && calls.length === 0 &&
    profile?.createAnswerCall?.(request, getContent(turn, fields) ?? "");
  if (answerCall) calls.push({ id: createCallId(0), ...serializeCall(answerCall) });
  const omitsContent = calls.length > 0 || turn.reasoning !== undefined || turn.finish_reason === "content_filter";
  return addUsage({
    reasoning: turn.reasoning,
    content: getContent(turn, fields) ?? (omitsContent ? undefined : "mock-llm done"),
    calls,
    finish: turn.finish_reason,
    stopSequence: turn.stop_sequence,
    phase: turn.phase,
  });
}

function buildNativeReply(forms: NonNullable<Turn["native"]>, api: Api): Reply {
  const native = forms[api.name] ??
    throwMiss(
      `it is in the form of ${
        Object.keys(forms).join(" and ")
      }, and this request is on ${api.name}: record it on that API`,
    );
  return { ...api.read(native)!, native };
}

/** Adds each given detail count to a total that is not given. With `request`, the totals are estimated from the text. */
function computeUsage(
  { usage }: Turn,
  { content = "", reasoning = "", calls }: Omit<Reply, "usage">,
  request: Conversation | false,
): Usage {
  const {
    cached_tokens = 0,
    cache_write_tokens = 0,
    reasoning_tokens = request && reasoning ? estimateTokens(reasoning.length) : undefined,
  } = usage ?? {};
  const written = request
    ? estimateTokens(calls.reduce((sum, call) => sum + call.name.length + call.arguments.length, content.length))
    : calls.length > 0
    ? 7
    : 5;
  return {
    ...usage,
    reasoning_tokens,
    prompt_tokens: usage?.prompt_tokens ?? (request ? countTokens(request) : 11) + cached_tokens + cache_write_tokens,
    completion_tokens: usage?.completion_tokens ?? written + (reasoning_tokens ?? 0),
  };
}

/** A reply with auxiliary `calls`, which is not an entry of the playbook. */
export function createAuxiliaryReply(...calls: ReplyCall[]): Reply {
  return { calls, usage: { prompt_tokens: 11, completion_tokens: 7 } };
}

function getContent({ content, echo_tool_result, echo_system }: Turn, fields: RequestFields): string | undefined {
  if (echo_tool_result) return getToolResult(fields, "echo_tool_result").text;
  if (echo_system) return fields.system[0] ?? throwMiss("echo_system needs a system prompt, and the request has none");
  return content == null ? undefined : typeof content === "string" ? content : toJson(content);
}

function buildCall(call: ScriptedCall, fields: RequestFields, client: ClientContext, id: string): ReplyCall {
  const { tools } = fields.conversation;
  let args = call.arguments ?? {};
  if (call.arguments_from_tool_result) {
    args = mergeObjects(args as JsonObject, resolvePointers(call.arguments_from_tool_result, fields));
  }
  if (call.name === undefined) {
    const native = toNative(call, args as JsonObject, fields.conversation, client);
    return { id: native.name === client.profile?.subagentWait?.tool ? setCallPurpose(id, "spawn") : id, ...native };
  }
  return {
    id,
    name: call.name,
    namespace: call.namespace ?? tools.find(({ name }) => name === call.name)?.namespace,
    arguments: call.input ?? (typeof args === "string" ? args : toJson(args)),
    freeform: call.input !== undefined,
  };
}

function resolvePointers(pointers: Record<string, string>, fields: RequestFields): JsonObject {
  const args: JsonObject = {};
  for (const [name, written] of Object.entries(pointers)) {
    const [, back, pointer] = /^(\d*)(.*)/s.exec(written)!;
    const { text, wrapper } = getToolResult(fields, "arguments_from_tool_result", Number(back));
    const description = back ? `the tool result ${back} before the last` : "the last tool result";
    const [holder, key] = resolvePointer(parseResult(text), pointer) ?? resolvePointer(wrapper, pointer) ??
      throwMiss(`arguments_from_tool_result finds nothing at ${pointer} in ${description}, ${quote(text, 200)}`);
    args[name] = holder[key];
    const exact = getExactNumber(holder, key);
    if (exact) setExactNumber(args, name, exact);
  }
  return args;
}

/** Parses a tool result as JSON, or returns `text`, which the empty pointer selects. */
export function parseResult(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return text;
  }
}

/** The parent and key of the value that `pointer` selects in `root`. */
function resolvePointer(root: unknown, pointer: string): [JsonObject, string] | undefined {
  let place: [JsonObject, string] = [{ root }, "root"];
  for (const step of pointer.split("/").slice(1)) {
    const holder = place[0][place[1]];
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    if (typeof holder !== "object" || holder === null || !Object.prototype.propertyIsEnumerable.call(holder, key)) {
      return undefined;
    }
    place = [holder as JsonObject, key];
  }
  return place;
}

function getToolResult(fields: RequestFields, key: string, back = 0): Message {
  return fields.conversation.messages.filter(({ role }) => role === "tool").at(-1 - back) ??
    throwMiss(
      `${key} needs ${
        back ? `${back + 1} tool results, and the request has fewer` : "a tool result, and the request has none"
      }`,
    );
}

function throwMiss(cause: string): never {
  throw new PlaybookMiss(cause);
}
