import type { Conversation } from "../conversation/conversation.ts";
import type { Reply } from "../conversation/reply.ts";

/** Truncates `reply` at the request's first stop sequence or at its token limit. */
export function truncateReply(reply: Reply, { stop, maxTokens }: Conversation): Reply {
  if (reply.native) return reply;
  const { content = "", usage } = reply;
  let [end, stopSequence] = [content.length, undefined as string | undefined];
  for (const sequence of stop ?? []) {
    const index = content.indexOf(sequence);
    if (index >= 0 && index < end) [end, stopSequence] = [index, sequence];
  }
  const tokens = stopSequence === undefined
    ? usage.completion_tokens
    : Math.ceil(usage.completion_tokens * end / content.length);
  const exceedsMaxTokens = maxTokens !== undefined && maxTokens >= 0 && maxTokens < tokens;
  if (!exceedsMaxTokens && stopSequence === undefined) return reply;
  const completion_tokens = exceedsMaxTokens ? maxTokens : tokens;
  return {
    ...reply,
    content: content.slice(0, exceedsMaxTokens ? Math.floor(end * maxTokens / tokens) : end).replace(
      /[\ud800-\udbff]$/,
      "",
    ),
    calls: [],
    finish: exceedsMaxTokens ? "length" : "stop",
    stopSequence: exceedsMaxTokens ? undefined : stopSequence,
    usage: {
      ...usage,
      completion_tokens,
      reasoning_tokens: usage.reasoning_tokens && Math.min(usage.reasoning_tokens, completion_tokens),
    },
  };
}
