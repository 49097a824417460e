import {
  type Aside,
  type ConversationProfile,
  OTHER_ASIDE,
  type RequestSummary,
} from "../agents/conversation_profile.ts";
import { computeProgress, type Conversation, type Progress } from "../llm/conversation/conversation.ts";
import type { ConversationPosition } from "../llm/conversation/position.ts";
import { RequestFields } from "../llm/conversation/request_fields.ts";
import type { Exchange } from "../llm/service/service.ts";

/** The state of one conversation: the user's, or a subagent's. */
interface Thread {
  prompt?: string;
  /** The position of its last request. */
  progress: Progress;
  /** The number of replies in that request's transcript. */
  transcriptReplyCount: number;
  /** The user's turn at that request, from 1. */
  turn: number;
  /** `progress.replies` at the start of that turn. */
  turnOffset?: number;
  /** The number of calls in the reply to that request, once it is sent. */
  callCount?: number;
  /** A summary may have replaced its transcript. */
  isCompacted?: boolean;
}

const OTHER_THREAD_REASON = "they are for the user's conversation, and this is another, such as a subagent's: " +
  "script it with a subagent step, or a match rule on its prompt";

const TURN_EXHAUSTED_REASON =
  "the steps of this turn are over, and the agent went on, as it does when a Stop hook blocks: add a step";

/**
 * Tracks each request's position in the playbook across a run. Counting the replies in a transcript is insufficient:
 * compaction removes some, notifications add some, and each subagent starts at zero.
 */
export class ConversationTracker {
  /** By first message. Compaction gives a thread another key. */
  readonly #threads = new Map<string, Thread>();
  readonly #threadsByPosition = new WeakMap<ConversationPosition, Thread | undefined>();
  /** The last line of each summary, which identifies its thread afterwards. */
  #summaries: [line: string, thread: Thread][] = [];
  #mainThread?: Thread;
  #latestThread?: Thread;
  /** Call ids are unique across the run. */
  #lastCallNumber = 0;

  /** `turnOffsets` is the index of the first reply of each turn, if the case has steps. */
  constructor(
    readonly profile: ConversationProfile,
    readonly getUserTurns: () => string[],
    readonly turnOffsets: readonly number[] = [],
  ) {}

  readonly resolvePosition = (conversation: Conversation, body: string): ConversationPosition => {
    const { extractPrompt, subagentMarker = "\0", findAside } = this.profile;
    const fields = new RequestFields(conversation);
    const progress = computeProgress(conversation.messages);
    const lastCallNumber = this.#lastCallNumber = Math.max(this.#lastCallNumber, progress.lastCallNumber);
    const [prompt] = fields.prompt.map((text) => extractPrompt?.(text) ?? text);
    const key = `${body.includes(subagentMarker)} ${prompt}`;
    const messages = conversation.messages.filter(({ role }) => role !== "system");
    const userTurns = this.getUserTurns();
    const request = {
      system: fields.system[0] ?? "",
      messages,
      lastText: messages.at(-1)?.text ?? "",
      toolNames: fields.has_tool,
      body,
      userTurns,
    };

    const aside = findAside?.(request);
    const thread = aside ? undefined : this.#findThread(key, prompt, progress.replies, request);
    const position = thread
      ? this.#advance(thread, progress.replies, userTurns)
      : createAsidePosition(aside ?? OTHER_ASIDE, prompt, { ...progress, lastCallNumber });
    this.#threadsByPosition.set(position, thread ?? this.#threads.get(key) ?? this.#latestThread);
    if (thread) this.#threads.set(key, this.#latestThread = thread);
    return position;
  };

  /** Records the reply to a request that `resolvePosition` handled. */
  recordReply({ position, reply }: Exchange): void {
    if (!position || !reply) return;
    this.#lastCallNumber = Math.max(this.#lastCallNumber, position.progress.lastCallNumber + reply.calls.length);
    const thread = this.#threadsByPosition.get(position);
    if (thread && !position.aside) thread.callCount = reply.calls.length;
    if (!thread || position.aside?.kind !== "summary") return;
    thread.isCompacted = true;
    const lastLine = reply.content?.split(/<[^<>\n]*>|\n/).findLast((line) => line.trim());
    if (lastLine) this.#summaries.push([lastLine.trim(), thread]);
  }

  /** Returns `undefined` for a request that belongs to no conversation. */
  #findThread(
    key: string,
    prompt: string | undefined,
    replyCount: number,
    { toolNames, userTurns, body }: RequestSummary,
  ): Thread | undefined {
    const known = this.#threads.get(key);
    if (known && (replyCount > 0 || known.transcriptReplyCount === 0 || known.isCompacted)) return known;
    if (toolNames.length === 0 && prompt !== userTurns.at(-1)) return undefined;
    // The summary may be in a message of any role, so the whole body is searched.
    const [, summarized] = this.#summaries.findLast(([line]) => body.includes(JSON.stringify(line).slice(1, -1))) ?? [];
    if (summarized) {
      this.#summaries = this.#summaries.filter(([, thread]) => thread !== summarized);
      return Object.assign(summarized, { isCompacted: true });
    }
    // A turn such as /clear may replace the whole transcript.
    if (this.#mainThread && this.#mainThread.turn < userTurns.length) return this.#mainThread;
    const progress = { replies: 0, toolResults: 0, lastCallNumber: this.#lastCallNumber };
    const thread = { prompt, progress, transcriptReplyCount: replyCount, turn: userTurns.length };
    this.#mainThread ??= thread;
    return thread;
  }

  #advance(thread: Thread, transcriptReplyCount: number, userTurns: readonly string[]): ConversationPosition {
    const turn = userTurns.length;
    const isMain = thread === this.#mainThread;
    if (thread.turn < turn) thread.turnOffset = undefined;
    const mayBeRewritten = thread.isCompacted || isMain && thread.turn < turn;
    // A request with no new reply is a retry, or follows an auxiliary call.
    const hasAdvanced = mayBeRewritten
      ? thread.callCount !== undefined
      : transcriptReplyCount !== thread.transcriptReplyCount;
    const replies = Math.max(thread.progress.replies + Number(hasAdvanced), isMain && this.turnOffsets[turn - 1] || 0);
    const progress = {
      replies,
      toolResults: thread.progress.toolResults + (hasAdvanced ? thread.callCount ?? 1 : 0),
      lastCallNumber: this.#lastCallNumber,
    };
    Object.assign(thread, { progress, transcriptReplyCount, turn, callCount: undefined, isCompacted: false });
    thread.turnOffset ??= replies;
    return {
      prompt: thread.prompt,
      progress,
      userInput: isMain && thread.turnOffset === replies ? userTurns.at(-1) : undefined,
      unscriptedReason: !isMain
        ? OTHER_THREAD_REASON
        : replies >= this.turnOffsets[turn]
        ? TURN_EXHAUSTED_REASON
        : undefined,
      fallback: !isMain && this.profile.forkedSkillPrompt?.test(thread.prompt ?? "") ? { content: "Done." } : undefined,
    };
  }
}

function createAsidePosition(
  { kind, content, call, promptTokens }: Aside,
  prompt: string | undefined,
  progress: Progress,
): ConversationPosition {
  return {
    prompt,
    progress,
    aside: { kind, turn: { content, tool_calls: call && [call], usage: { prompt_tokens: promptTokens } } },
  };
}
