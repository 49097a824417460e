import type { ToolProfile } from "../../agents/tool_profile.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { escapeRegex, getErrorMessage, quote, truncate } from "../../util/text.ts";
import type { Conversation, Message } from "../conversation/conversation.ts";
import { describeDifference, matchesMasked } from "../conversation/volatile_text.ts";
import { PlaybookMiss, type Reply } from "../conversation/reply.ts";
import type { Turn } from "../playbook/playbook.ts";
import type { RequestContext } from "./choose_turn.ts";

const STRICT_HINT = "to send it all the same, give the reply strict: false";

/** Throws a `PlaybookMiss` if the user's message differs from the reply's `asked`. */
export function checkAsked({ asked }: Turn, { conversation, position }: RequestContext): void {
  if (asked === undefined || position && position.userInput === undefined) return;
  const message = position?.userInput ?? getLastUserMessage(conversation.messages) ?? "";
  if (!matchesMasked(asked, message)) {
    throw new PlaybookMiss(
      `the user's message is not the one in asked: ${describeDifference(asked, message)}`,
      "asked_mismatch",
    );
  }
}

/** The user's last message, unless a tool result follows it. */
export function getLastUserMessage(messages: readonly Message[]): string | undefined {
  const last = messages.findLast(({ role }) => role === "user" || role === "tool");
  return last?.role === "user" ? last.text : undefined;
}

/** Throws a `PlaybookMiss` for a call to a named tool that `request` does not offer. */
export function checkOffered({ tool_calls = [] }: Turn, request: Conversation, profile?: ToolProfile): void {
  const { tools, previous } = request;
  for (const { name, namespace } of tool_calls) {
    if (name === undefined) continue;
    if (tools.some((tool) => tool.name === name && (!namespace || !tool.namespace || namespace === tool.namespace))) {
      continue;
    }
    // With OpenAI's tool search, the client may supply any tool later.
    if (tools.some((tool) => tool.name === "tool_search" && (tool.parameters || previous))) continue;
    const mention = new RegExp(`(^|[^\\w-])${escapeRegex(name)}($|[^\\w-])`);
    if (profile?.getUnlistedToolText?.(request).some((text) => mention.test(text))) continue;
    const names = tools.map((tool) => tool.name);
    const detail = names.length === 0
      ? "it offers none"
      : names.includes(name)
      ? `not in the namespace ${quote(namespace!)}`
      : truncate(formatSuggestion(name, names), 400);
    throw new PlaybookMiss(`the request offers no tool ${quote(name)}: ${detail}`, "tool_not_offered", STRICT_HINT);
  }
}

/** Throws a `PlaybookMiss` if the reply's text violates the request's response `schema`. */
export async function checkSchema({ content = "", calls, finish, native }: Reply, schema: JsonObject): Promise<void> {
  if (calls.length > 0 || native || finish && finish !== "stop") return;
  await assertMatchesSchema(schema, content, "content", "the reply", "the request's response schema");
}

/** Throws a `PlaybookMiss` if a call's arguments violate the schema of a strict tool. */
export async function checkArguments({ calls, native }: Reply, { tools }: Conversation): Promise<void> {
  for (const { name, namespace, arguments: args } of native ? [] : calls) {
    const tool = tools.find((tool) => tool.name === name && (!namespace || tool.namespace === namespace));
    if (!tool?.strict || !isJsonObject(tool.parameters)) continue;
    await assertMatchesSchema(tool.parameters, args, "arguments", "the call", `the strict schema of ${quote(name)}`);
  }
}

/** Validates `json` against `schema`. In the message, `json` is called `field`, and is part of `owner`. */
async function assertMatchesSchema(
  schema: JsonObject,
  json: string,
  field: string,
  owner: string,
  schemaName: string,
): Promise<void> {
  const { compileSchema } = await import("../../config/schema/json_schema.ts");
  let validate: ReturnType<typeof compileSchema>;
  let violation: string | undefined;
  try {
    validate = compileSchema(schema);
  } catch (error) {
    throw new PlaybookMiss(`${schemaName} ${getErrorMessage(error)}`, "invalid_schema", STRICT_HINT);
  }
  try {
    violation = validate(JSON.parse(json), field);
  } catch {
    violation = `${field} is ${quote(json)}, which is not JSON`;
  }
  if (violation) throw new PlaybookMiss(`${owner} breaks ${schemaName}: ${violation}`, "schema_violation", STRICT_HINT);
}
