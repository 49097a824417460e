import type { JsonObject } from "../../json/json_object.ts";
import { mapStrings } from "../../json/map_strings.ts";
import { toJson } from "../../json/to_json.ts";
import { tryParseObject } from "../../json/coerce.ts";
import type { ToolDefinition } from "../../core/tool_call.ts";
import type { Message } from "../conversation/conversation.ts";
import { maskVolatileText } from "../conversation/volatile_text.ts";
import type { Reply, ReplyCall } from "../conversation/reply.ts";
import type { ScriptedCall, Turn } from "../playbook/playbook.ts";
import { parseResult } from "../playback/build_reply.ts";
import { getFullToolName } from "../portable/mcp_tool.ts";
import { toPortable } from "../portable/to_portable.ts";

/** What a reply is written with. */
export interface TurnOptions {
  api: string;
  /** Calls to these are made portable where they can be. */
  tools: readonly ToolDefinition[];
  /** The transcript, if ids that tools made are to be taken from it. */
  messages: readonly Message[];
  /** Applied to all that the model wrote. */
  transformText(text: string): string;
  /** Our name for an MCP tool. */
  normalizeToolName?(name: string): string;
}

/** How many results back an id is looked for. */
const MAX_RESULT_LOOKBACK = 20;

/** Writes a reply as a playbook's entry. */
export function toTurn(reply: Reply, options: TurnOptions): Turn {
  const { reasoning, content, calls, finish, stopSequence, phase, usage, native } = reply;
  const { api, transformText: change } = options;
  if (native) return { native: { [api]: mapStrings(JSON.parse(JSON.stringify(native)), change) }, usage };
  const written = calls.map((call) => toCall(call, options)).map((call) => ({
    ...mapStrings(call, change),
    ...call.arguments === undefined ? {} : { arguments: mapStrings(call.arguments, change, change) },
  }));
  return {
    ...reasoning ? { reasoning: change(reasoning) } : {},
    ...content || calls.length === 0 ? { content: change(content ?? "") } : {},
    ...calls.length > 0 ? { tool_calls: written } : {},
    ...finish && { finish_reason: finish },
    ...stopSequence && { stop_sequence: stopSequence },
    ...phase && { phase },
    usage,
  };
}

function toCall(call: ReplyCall, { tools, messages, normalizeToolName: spell }: TurnOptions): ScriptedCall {
  const { name, namespace, arguments: text, freeform } = call;
  const named = { name, ...namespace && { namespace } };
  if (freeform) return { ...named, input: text };
  const args = tryParseObject(text || "{}");
  // What a YAML map would not bring back whole stays text.
  if (!args || toJson(args) !== JSON.stringify(args) || text.includes("__proto__")) {
    return { ...named, arguments: text };
  }
  const mcp = spell?.(getFullToolName(call));
  if (mcp && mcp !== getFullToolName(call)) return { mcp, arguments: args };
  return toPortable(name, args, tools) ?? { ...named, ...extractPointers(args, messages) };
}

/** Takes each argument that is an id which a tool gave from that tool's result, since the next run has another. */
function extractPointers(
  args: JsonObject,
  messages: readonly Message[],
): Pick<ScriptedCall, "arguments" | "arguments_from_tool_result"> {
  const results = messages.filter(({ role }) => role === "tool").slice(-MAX_RESULT_LOOKBACK).reverse();
  const pointers = Object.entries(args).flatMap(([name, value]) => {
    const text = typeof value === "string" || typeof value === "number" ? String(value) : "";
    const isId = /^\S{1,200}$/.test(text) && (maskVolatileText(text) !== text || /(^id|_id|I[dD])$/.test(name));
    if (!isId || messages.some(({ role, text: said }) => role === "user" && text.length > 3 && said.includes(text))) {
      return [];
    }
    for (const [back, result] of results.entries()) {
      const found = result.text.includes(text) ? findPointers(value, parseResult(result.text)) : [];
      // A short number may be anywhere by chance.
      const reliable = found.filter((pointer) => text.length > 5 || /(\/id|_id|I[dD])$/.test(pointer));
      if (reliable.length > 0) return [[name, (back || "") + reliable[0]]];
    }
    return [];
  });
  if (pointers.length === 0) return { arguments: args };
  const taken = Object.fromEntries(pointers);
  const rest = Object.entries(args).filter(([name]) => !Object.hasOwn(taken, name));
  return { arguments: Object.fromEntries(rest), arguments_from_tool_result: taken };
}

function findPointers(expected: unknown, value: unknown, pointer = ""): string[] {
  if (typeof value !== "object" || value === null) return value === expected ? [pointer] : [];
  return Object.entries(value).flatMap(([key, item]) =>
    findPointers(expected, item, `${pointer}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`)
  );
}
