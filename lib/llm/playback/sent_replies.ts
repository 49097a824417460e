import { asString } from "../../json/coerce.ts";
import { collectStrings } from "../../json/map_strings.ts";
import { toJson, toSortedJson } from "../../json/to_json.ts";
import { BoundedCache } from "../../util/bounded_cache.ts";
import type { Message, TranscriptCall } from "../conversation/conversation.ts";
import { hashText } from "../conversation/fingerprint.ts";
import { parseCallArguments } from "../conversation/neutral.ts";
import type { Reply } from "../conversation/reply.ts";
import type { EntryPath } from "../playbook/entry.ts";
import type { Turn } from "../playbook/playbook.ts";
import { isAuxiliaryCall } from "../conversation/call_ids.ts";

/** The number of keys that each cache is guaranteed to retain. It may retain up to twice as many. */
const CACHE_SIZE = 4096;
/** The minimum length of normalized text for a substring match. */
const MIN_MATCH_LENGTH = 8;

/** The data kept for a Responses API reply, for later requests that reference it by id. */
export interface StoredResponse {
  entry: string;
  calls: string[];
  /** The request had `store: false`. */
  isStoreDisabled: boolean;
  /** The conversation's next index in each list, by rule index. The top-level list is -1. */
  nextIndexes: Readonly<Record<number, number>>;
}

/**
 * Recognizes this server's replies in later transcripts. Clients change ids, whitespace and surrounding messages, so
 * each reply is indexed under several keys, which are looked up from most to least specific.
 */
export class SentReplies {
  /** The labels of the entries sent under each key. Null marks a message that the client wrote first. */
  readonly #entries = new BoundedCache<Set<string> | null>(CACHE_SIZE);
  readonly responses = new BoundedCache<StoredResponse>(CACHE_SIZE);
  /** The path and the latest text of each entry, by label. */
  readonly #latest = new Map<string, EntryPath & { text: string; normalized: string }>();

  /** Records that `entry` was sent in reply to `messages`. */
  add(entry: string, path: EntryPath, { content = "", calls }: Reply, messages: readonly Message[]): void {
    const contextHash = hashContext(messages, messages.length);
    if (this.#latest.get(entry)?.text !== content) {
      this.#latest.set(entry, { ...path, text: content, normalized: normalizeText(content) });
    }
    const keys = calls.flatMap((call) => createCallKeys(call, contextHash));
    if (content || calls.length === 0) keys.push(...createTextKeys(this.#latest.get(entry)!.normalized, contextHash));
    // Clients strip the leading `<think>` block of open-weight models.
    if (content.startsWith("<think")) {
      keys.push(...createTextKeys(normalizeText(content.replace(/^[^]*<\/think\w*>/, "")), contextHash));
    }
    for (const key of keys) this.#entries.set(key, (this.#entries.get(key) ?? new Set<string>()).add(entry));
  }

  /** Returns the labels of the entries that `messages[index]` may be, or `undefined` if this server did not send it. */
  findEntries(messages: readonly Message[], index: number): ReadonlySet<string> | undefined {
    const { text, calls, baseId } = messages[index];
    const stored = baseId && this.responses.get(baseId);
    if (stored) return new Set([stored.entry]);
    const [contextHash, normalized] = [hashContext(messages, index), normalizeText(text)];
    const keys = calls?.length ? createCallKeys(calls[0], contextHash) : createTextKeys(normalized, contextHash);
    for (const key of keys) {
      const found = this.#entries.get(key);
      if (found !== undefined) return found ?? undefined;
    }
    const variants = calls?.length
      ? []
      : [...this.#latest].filter(([, sent]) => isVariant(sent.normalized, normalized));
    if (variants.length > 0) return new Set(variants.map(([entry]) => entry));
    // Mark it as the client's own few-shot example, so that sending the same text later does not reclassify it.
    this.#entries.set(keys[calls?.length ? 1 : 0], null);
  }

  /** Returns the index after the last reply in `messages` from the list of `match[rule]` or of the top level. */
  findNextIndex(rule: number | undefined, messages: readonly Message[], start = 0): number {
    let nextIndex = start;
    messages.forEach(({ role, calls }, i) => {
      // A client may split a reply into a text message and a message with its calls. Count only the latter.
      if (role !== "model" || !calls?.length && messages[i + 1]?.calls?.length) return;
      let nearest = Infinity;
      for (const entry of this.findEntries(messages, i) ?? []) {
        const sent = this.#latest.get(entry)!;
        if (sent.rule === rule && sent.index! >= nextIndex) nearest = Math.min(nearest, sent.index!);
        if (nearest === nextIndex) break;
      }
      if (nearest < Infinity) nextIndex = nearest + 1;
    });
    return nextIndex;
  }
}

/** Returns the number of model messages if they equal a proper prefix of `turns`, and otherwise 0. */
export function findResumeIndex(turns: readonly Turn[], messages: readonly Message[]): number {
  const modelMessages = messages.filter(({ role, calls }) => role === "model" && !isAuxiliaryCall(calls?.[0]?.id));
  const matchesTurn = ({ text, calls = [] }: Message, i: number): boolean => {
    const { content, tool_calls = [] } = turns[i];
    if (calls.length !== tool_calls.length) return false;
    if (calls.length === 0) {
      return content != null && normalizeText(asString(content) ?? toJson(content)) === normalizeText(text);
    }
    return tool_calls.every(({ name, arguments: args = {}, arguments_from_tool_result: pointers, ...portable }, j) =>
      name === undefined
        ? collectStrings(parseCallArguments(calls[j])).some((text) => text.includes(collectStrings(portable)[0]))
        : name === calls[j].name &&
          (pointers || createArgumentsKey({ ...calls[j], arguments: args }) === createArgumentsKey(calls[j]))
    );
  };
  return modelMessages.length < turns.length && modelMessages.every(matchesTurn) ? modelMessages.length : 0;
}

/** Hashes the last message before `index` whose role is not `model` or `system`. */
function hashContext(messages: readonly Message[], index: number): number {
  while (index-- > 0) {
    const { role, text } = messages[index];
    if (role !== "model" && role !== "system") {
      return text.length > 200 ? hashText(text.slice(0, 100) + text.slice(-100)) ^ text.length : hashText(text);
    }
  }
  return 0;
}

function normalizeText(text: string): string {
  const start = text.slice(0, 2000);
  return start.replace(/[^\p{L}\p{N}]+/gu, "") || start.trim();
}

/** Whether `received` is `sent` after a client wrapped it, prefixed a prefill or truncated it. */
function isVariant(sent: string, received: string): boolean {
  return sent.length >= MIN_MATCH_LENGTH && received.includes(sent) ||
    received.length >= MIN_MATCH_LENGTH && sent.includes(received) ||
    sent !== "" && received.length < 4 * MIN_MATCH_LENGTH && received.endsWith(sent);
}

function createTextKeys(normalized: string, contextHash: number): string[] {
  const key = `t${hashText(normalized)}`;
  return [`${key} ${contextHash}`, key];
}

function createArgumentsKey(call: TranscriptCall): string {
  return `c${hashText(call.name + toSortedJson(JSON.parse(JSON.stringify(parseCallArguments(call) ?? {}))))}`;
}

function createCallKeys(call: TranscriptCall, contextHash: number): string[] {
  const [key, id] = [createArgumentsKey(call), hashText(call.id)];
  return [`${key}#${id}`, `${key} ${contextHash}`, key, `i${id} ${hashText(call.name)}`];
}
