import type { JsonObject } from "../../json/json_object.ts";
import type { Conversation, Progress } from "./conversation.ts";
import type { Usage } from "./reply.ts";

/** A reply that `understudy run` supplies for a request that no rule matches. Its keys are those of a `Turn`. */
export interface DefaultTurn {
  content?: string;
  tool_calls?: { name: string; arguments: JsonObject }[];
  usage?: Partial<Usage>;
}

/** A request's position in the playbook. Set only by `understudy run`, which tracks conversations across requests. */
export interface ConversationPosition {
  /** The conversation's first prompt, before any compaction. */
  prompt?: string;
  progress: Progress;
  /** The user's input, if this is the first request of a user turn. */
  userInput?: string;
  /** The reason why the top-level `replies` and `turns` do not apply to this request. Absent if they apply. */
  unscriptedReason?: string;
  /** The reply if `outside` is set and no rule matches. */
  fallback?: DefaultTurn;
  /** Set for an agent's internal request, such as a summary. `turn` is the reply if no rule matches. */
  aside?: { kind: string; turn: DefaultTurn };
}

/** Computes a request's position. It is called in order of arrival, and `raw` is the request body. */
export type PositionResolver = (conversation: Conversation, raw: string) => ConversationPosition;
