// A reply's id encodes the request's fingerprint and the conversation's progress, so `previous_response_id` selects a
// turn without stored state. The journal is read only for a playbook that tests earlier messages.
import { isJsonObject } from "../../json/json_object.ts";
import { quote } from "../../util/text.ts";
import { openaiResponses, parseBaseId } from "../providers/openai/responses.ts";
import { WireError } from "../providers/wire.ts";
import type { Message, Progress } from "../conversation/conversation.ts";
import { listAllEntries } from "../playbook/entry.ts";
import type { Playbook } from "../playbook/playbook.ts";
import type { Journal } from "../service/journal.ts";

/** Creates the base id, which every id in a reply contains. */
export function createReplyId(
  digest: string,
  { replies, toolResults, lastCallNumber }: Progress,
  callCount: number,
): string {
  return `${digest}r${replies + 1}t${toolResults}c${lastCallNumber + callCount}`;
}

/** Parses a response id that this server issued. Throws a `WireError` for any other. */
export function parseResponseId(id: string): Progress & { digest: string } {
  const parts = /^resp_([\da-f]{16})r(\d{1,9})t(\d{1,9})c(\d{1,10})$/.exec(id);
  if (!parts) {
    throwResponseNotFound(id, "it is not an id that this server gave");
  }
  return { digest: parts[1], replies: +parts[2], toolResults: +parts[3], lastCallNumber: +parts[4] };
}

/** Whether `playbook` has a condition or a reply that reads messages before the current request. */
export function needsHistory(playbook: Playbook): boolean {
  return (playbook.match ?? []).some(({ when }) => (when?.prompt ?? when?.system ?? when?.any_message) !== undefined) ||
    listAllEntries(playbook).some(({ turn }) =>
      turn.echo_system || turn.echo_tool_result || turn.tool_calls?.some((call) => call.arguments_from_tool_result)
    );
}

/** Rebuilds the history of the response `previous` from `journal`. As at OpenAI, it omits earlier `instructions`. */
export function restoreHistory(
  previous: string,
  journal: Journal,
  getParentId: (id: string) => string | undefined,
): Message[] {
  const findBody = journal.createBodyLookup();
  const steps: Message[][] = [];
  for (let id: string | undefined = previous, remaining = parseResponseId(id).replies; id !== undefined; remaining--) {
    const body: unknown = remaining > 0 && findBody(parseResponseId(id).digest);
    if (!isJsonObject(body)) {
      throwResponseNotFound(id, "the journal was reset or has dropped it");
    }
    const earlier = openaiResponses.parse(body, "", "");
    steps.push([...earlier.messages.filter(({ instructions }) => !instructions), { role: "model", text: "" }]);
    id = getParentId(id) ?? (parseBaseId(earlier.previous) ? earlier.previous : undefined);
  }
  return steps.reverse().flat();
}

function throwResponseNotFound(id: string, cause: string): never {
  throw new WireError(`previous_response_id ${quote(id)} was not found: ${cause}`, "previous_response_not_found");
}
