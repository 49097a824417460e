import { toJson } from "../../json/to_json.ts";
import type { Api, Envelope } from "../providers/api.ts";
import type { Reply } from "../conversation/reply.ts";
import type { Turn } from "../playbook/playbook.ts";

/** Replaces the reply id in a cached body. It is random so that it cannot occur in a user's text. */
const ID_PLACEHOLDER = `id${Math.random().toString(36).slice(2)}${Math.random().toString(36).slice(2)}`;
const MAX_VARIANTS = 16;

interface CacheEntry {
  api: Api;
  reply: Reply;
  envelope: Envelope;
  /** The body, split at each `ID_PLACEHOLDER`. */
  parts: string[];
}

/** Renders a reply as the frames of its body. A reply that is not streamed has one frame. */
export function renderFrames(api: Api, reply: Reply, envelope: Envelope): string[] {
  return envelope.delivery === "whole" ? [toJson(api.render(reply, envelope))] : api.stream(reply, envelope);
}

/** Caches rendered bodies by turn, with the reply id left out. It is cleared when it exceeds `maxCharacters`. */
export class RenderCache {
  readonly #entries = new Map<Turn, CacheEntry[]>();
  #characterCount = 0;

  constructor(readonly maxCharacters: number) {}

  renderBody(turn: Turn, api: Api, reply: Reply, envelope: Envelope): string {
    const variants = this.#entries.get(turn) ?? [];
    let parts = variants.find((cached) =>
      cached.api === api && isSameEnvelope(cached.envelope, envelope) && isSameReply(cached.reply, reply)
    )?.parts;
    if (!parts) {
      const text = renderFrames(api, reply, { ...envelope, id: ID_PLACEHOLDER }).join("");
      parts = text.split(ID_PLACEHOLDER);
      if ((this.#characterCount += text.length) > this.maxCharacters) {
        this.#entries.clear();
        this.#characterCount = 0;
      } else this.#entries.set(turn, [{ api, reply, envelope, parts }, ...variants.slice(0, MAX_VARIANTS - 1)]);
    }
    return parts.join(envelope.id);
  }
}

function isSameEnvelope(a: Envelope, b: Envelope): boolean {
  return a.delivery === b.delivery && a.model === b.model && a.previous === b.previous && a.choices === b.choices;
}

/** Compares the fields that can differ between two replies built from the same turn. */
function isSameReply(a: Reply, b: Reply): boolean {
  const hasSameFields = a.content === b.content && a.finish === b.finish && a.stopSequence === b.stopSequence &&
    a.usage.prompt_tokens === b.usage.prompt_tokens && a.usage.completion_tokens === b.usage.completion_tokens;
  return hasSameFields && a.calls.length === b.calls.length &&
    a.calls.every(({ id, name, namespace, arguments: text }, i) => {
      const other = b.calls[i];
      return id === other.id && name === other.name && namespace === other.namespace && text === other.arguments;
    });
}
