import { parseBaseId } from "../providers/openai/responses.ts";
import type { Conversation, Message, Progress } from "../conversation/conversation.ts";
import type { Reply } from "../conversation/reply.ts";
import { listAllEntries } from "../playbook/entry.ts";
import type { Playbook, ScriptedFault, Turn } from "../playbook/playbook.ts";
import type { Choice } from "./choose_turn.ts";
import { findResumeIndex, SentReplies } from "./sent_replies.ts";
import { needsHistory } from "./reply_id.ts";

/** A playbook and the mutable state of its playback. */
export class PlaybackState {
  readonly sent = new SentReplies();
  /** The number of complete deliveries of each entry, by label. */
  readonly deliveryCounts = new Map<string, number>();
  /** The indexes of the rules that have answered a request other than an aside, under `understudy run`. */
  readonly conversationRules = new Set<number>();
  /** Whether vendor rules are enforced on requests and replies. A turn's `strict` overrides it. */
  readonly strict: boolean;
  /** Compatibility with agentd: replies are sent as written, and are never truncated. */
  readonly isAgentdMode: boolean;
  /** Every turn has both token counts, as in a recording. Its `replies` are indexed by the number of model replies. */
  readonly isRecording: boolean;
  readonly needsHistory: boolean;
  /** The number of faults served for each entry, by label. */
  readonly faultCounts = new Map<string, number>();
  /** For each `sequence`, by rule index: the next unreserved index, and the indexes released without delivery. */
  readonly #queues = new Map<number | undefined, { next: number; released: number[] }>();

  constructor(readonly playbook: Playbook, lenient = false) {
    const turns = listAllEntries(playbook).map(({ turn }) => turn);
    this.strict = playbook.strict ?? !(lenient || playbook.turns);
    this.isAgentdMode = (lenient || playbook.turns !== undefined) && !playbook.strict;
    this.isRecording = turns.every(({ usage }) =>
      usage?.prompt_tokens !== undefined && usage.completion_tokens !== undefined
    );
    this.needsHistory = needsHistory(playbook);
  }

  /** Whether the transcript ends with a prefill: model text that the client wrote. */
  isPrefilled({ messages }: Conversation): boolean {
    const last = messages[messages.length - 1];
    return last?.role === "model" && !last.calls?.length && !this.isRecording &&
      !this.sent.findEntries(messages, messages.length - 1);
  }

  /** Returns the index of the next reply in `turns`, which is the `replies` of `match[rule]` or of the top level. */
  findReplyIndex(
    rule: number | undefined,
    turns: readonly Turn[],
    { messages, previous }: Conversation,
    { replies }: Progress,
  ): number {
    const stored = previous === undefined ? undefined : this.sent.responses.get(parseBaseId(previous)!);
    if (this.isRecording && replies < turns.length || previous !== undefined && !stored) return replies;
    const nextIndex = this.sent.findNextIndex(rule, messages, stored?.nextIndexes[rule ?? -1]);
    // Return an out-of-range index, so that a transcript longer than the recording is a miss.
    if (this.isRecording && nextIndex === 0 && turns.length > 1) return replies;
    const isSentReply = ({ role }: Message, i: number): unknown =>
      role === "model" && this.sent.findEntries(messages, i);
    return nextIndex > 0 || stored || messages.some(isSentReply) ? nextIndex : findResumeIndex(turns, messages);
  }

  /** Returns the next index in the `sequence` of `match[rule]` or of the top level, without reserving it. */
  peekSequence(rule: number | undefined): number {
    const { next = 0, released: released = [] } = this.#queues.get(rule) ?? {};
    return Math.min(next, ...released);
  }

  /** Returns and counts the next fault of `entry`, or `undefined` once all have been served. */
  takeFault(entry: string, { fail }: Turn): ScriptedFault | undefined {
    let before = this.faultCounts.get(entry) ?? 0;
    for (const item of fail ?? []) {
      const fault = typeof item === "string" ? { error: item } : item;
      if ((before -= fault.times ?? 1) >= 0) continue;
      this.faultCounts.set(entry, (this.faultCounts.get(entry) ?? 0) + 1);
      return fault;
    }
  }

  /** Reserves a `sequence` entry against concurrent requests. Returns a function that releases it. */
  reserve({ rule, list, index }: Choice): () => void {
    if (list !== "sequence") return () => {};
    const queue = this.#queues.get(rule) ?? { next: 0, released: [] };
    this.#queues.set(rule, {
      next: Math.max(queue.next, index! + 1),
      released: queue.released.filter((item) => item !== index),
    });
    return () => this.#queues.get(rule)!.released.push(index!);
  }

  /** Releases an entry after a fault. An entry with only faults counts as delivered after its last one. */
  recordFault({ entry, turn }: Choice, release: () => void): void {
    const faultCount = turn.fail!.reduce((sum, fault) => sum + (typeof fault === "string" ? 1 : fault.times ?? 1), 0);
    if (isFaultOrDelayOnly(turn) && this.faultCounts.get(entry!) === faultCount) this.#addDeliveries(entry!, 1);
    else release();
  }

  /** Returns a callback that records whether a reply was delivered. An entry with only a delay always counts. */
  trackDelivery({ entry, turn }: Choice, release: () => void): (isComplete: boolean) => void {
    if (isFaultOrDelayOnly(turn)) return this.#addDeliveries(entry!, 1), () => {};
    let isCounted = false;
    return (isComplete) => {
      if (isComplete !== isCounted) this.#addDeliveries(entry!, isComplete ? 1 : -1);
      if (!(isCounted = isComplete)) release();
    };
  }

  #addDeliveries(entry: string, delta: number): void {
    this.deliveryCounts.set(entry, (this.deliveryCounts.get(entry) ?? 0) + delta);
  }

  /** Records a reply when sending starts. `baseId` is given on the Responses API, where requests can reference it. */
  recordReply(
    { entry, rule, list, index }: Choice,
    reply: Reply,
    { messages, previous, body }: Conversation,
    baseId?: string,
  ): void {
    if (entry === null) return;
    // The preceding messages are needed only to distinguish the entries of a list.
    this.sent.add(entry, { rule, index }, reply, list ? messages : []);
    if (baseId === undefined) return;
    const before = previous === undefined ? undefined : this.sent.responses.get(parseBaseId(previous)!)?.nextIndexes;
    const nextIndexes = list ? { ...before, [rule ?? -1]: index! + 1 } : before ?? {};
    this.sent.responses.set(baseId, {
      entry,
      calls: reply.calls.map(({ id }) => id),
      nextIndexes,
      isStoreDisabled: body?.store === false,
    });
  }
}

/** Whether `turn` has `fail` or `delay_ms`, and no other reply key. */
function isFaultOrDelayOnly(turn: Turn): boolean {
  return (turn.fail ?? turn.delay_ms) !== undefined &&
    Object.keys(turn).every((key) => ["fail", "delay_ms", "when", "when_contains"].includes(key));
}
