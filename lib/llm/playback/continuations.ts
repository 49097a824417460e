import { BoundedCache } from "../../util/bounded_cache.ts";
import { parseBaseId } from "../providers/openai/responses.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { Playbook, Turn } from "../playbook/playbook.ts";

const CACHE_SIZE = 4096;

/** Resolves a stored conversation's id, or a recorded response id, to a response id that this server issued. */
export class Continuations {
  /** The latest response id for each stored conversation id and each recorded `response_id`. */
  readonly #latest = new BoundedCache<string>(CACHE_SIZE);
  /** The id of the response that each response continues. */
  readonly #parents = new BoundedCache<string>(CACHE_SIZE);

  /**
   * Returns the id of the response that a request continues. Returns `undefined` for an id in a rule's `when_contains`:
   * that response predates the recording, and has no history.
   */
  resolvePreviousId(
    { previous, storedConversationId }: Conversation,
    { match = [] }: Playbook,
  ): string | undefined {
    const name = previous ?? storedConversationId;
    if (name === undefined || parseBaseId(name)) return name;
    return this.#latest.get(name) ??
      (storedConversationId || match.some((rule) => rule.when_contains === name) ? undefined : name);
  }

  readonly getParentId = (id: string): string | undefined => this.#parents.get(id);

  /** Records that the response `id` was sent. */
  add(id: string, { previous, storedConversationId }: Conversation, { response_id }: Turn): void {
    for (const name of [storedConversationId, response_id]) if (name !== undefined) this.#latest.set(name, id);
    if (previous !== undefined) this.#parents.set(id, previous);
  }
}
