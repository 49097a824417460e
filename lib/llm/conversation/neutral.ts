import { tryParseObject } from "../../json/coerce.ts";
import type { Conversation, TranscriptCall } from "./conversation.ts";
import { RequestFields } from "./request_fields.ts";

/** One message, in the same form for every API. */
export interface NeutralMessage {
  /** The message's author. */
  role: "user" | "assistant" | "tool";
  /** Its text parts, joined. */
  text: string;
  /** The assistant's calls. `arguments` is a string only if it is not a JSON object. */
  // deno-lint-ignore no-explicit-any -- as with JSON.parse, tests reach into it freely
  tool_calls?: { id: string; name: string; arguments: any }[];
  /** The call that a tool's result answers. */
  tool_call_id?: string;
}

/** A request to the model, in the same form for every API. */
export interface NeutralConversation {
  /** The model's name. */
  model: string;
  /** The system and developer messages, joined, or "". */
  system: string;
  /** The other messages. After `previous_response_id`, only those of this request. */
  messages: NeutralMessage[];
  /** The tools that the request offers. */
  tools: { name: string; description?: unknown; parameters?: unknown }[];
}

/** Converts `conversation` to the public form that the journal and reply functions expose. */
export function toNeutralConversation(conversation: Conversation): NeutralConversation {
  const messages: NeutralMessage[] = [];
  for (const { role, text, calls = [], callId } of conversation.messages) {
    if (role === "tool") messages.push({ role, text, ...callId && { tool_call_id: callId } });
    else if (role === "model") {
      // Only chat completions can split one reply into two messages.
      const previous = messages.at(-1)?.role === "assistant" ? messages.pop() : undefined;
      const tool_calls = [
        ...previous?.tool_calls ?? [],
        ...calls.map((call) => ({ ...call, arguments: parseCallArguments(call) })),
      ];
      const joinedText = [previous?.text, text].filter(Boolean).join("\n");
      messages.push({ role: "assistant", text: joinedText, ...tool_calls.length > 0 && { tool_calls } });
    } else if (role !== "system") messages.push({ role: "user", text });
  }
  const tools = conversation.tools.map(({ name, description, parameters }) => ({
    name,
    ...description != null && { description },
    ...parameters != null && { parameters },
  }));
  return { model: conversation.model, system: new RequestFields(conversation).system[0] ?? "", messages, tools };
}

/** Returns a call's arguments as an object, or unchanged if they are not a JSON object. */
export function parseCallArguments({ arguments: args = {} }: TranscriptCall): unknown {
  return typeof args === "string" ? tryParseObject(args || "{}") ?? args : args;
}
