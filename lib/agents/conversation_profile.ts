import type { AsideKind } from "../core/aside_kinds.ts";
import type { JsonObject } from "../json/json_object.ts";

/** How to follow an agent's conversation through its requests to the model. */
export interface ConversationProfile {
  /** Recognizes a request that the agent makes for its own purposes. */
  findAside?(request: RequestSummary): Aside | undefined;
  /** Text in the body of a subagent's requests. Needed if their first message can equal the parent's. */
  subagentMarker?: string;
  /** Matches the first message of a skill that runs in a conversation of its own. */
  forkedSkillPrompt?: RegExp;
  /** Removes the prefix that the agent adds to the user's `text`. */
  extractPrompt?(text: string): string;
  /** The prompt tokens that a reply must report for the agent to compact after it. */
  compactionTokens?: { inTurn: number; betweenTurns?: number };
}

/** The parts of a request that `findAside` reads. */
export interface RequestSummary {
  /** The system messages, joined. */
  system: string;
  /** All other messages. */
  messages: readonly { role: string; text: string }[];
  /** The text of the last of `messages`. */
  lastText: string;
  toolNames: readonly string[];
  body: string;
  /** The user's turns so far. */
  userTurns: readonly string[];
}

/** A request outside the conversation, with a default reply that lets the agent continue. */
export interface Aside {
  kind: AsideKind;
  content?: string;
  call?: { name: string; arguments: JsonObject };
  /** The reply's `usage.prompt_tokens`. */
  promptTokens?: number;
}

/** The default for a request for a summary. */
export const SUMMARY_ASIDE = { kind: "summary", content: "Understudy summarised the conversation." } satisfies Aside;

/** The default for a notification that background work has ended. */
export const NOTICE_ASIDE = { kind: "notice", content: "Understudy noted the background work." } satisfies Aside;

/** The default for any other aside. */
export const OTHER_ASIDE = { kind: "other", content: "OK." } satisfies Aside;

/** Whether messages follow the model's last reply, and each is a user message that matches `notice`. */
export function endsWithNotices({ messages }: RequestSummary, notice: RegExp): boolean {
  const replyIndex = messages.findLastIndex(({ role }) => role === "model");
  const later = messages.slice(replyIndex + 1);
  return replyIndex >= 0 && later.length > 0 && later.every(({ role, text }) => role === "user" && notice.test(text));
}
