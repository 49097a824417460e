import { isJsonObject } from "../../json/json_object.ts";
import { assertDepth, assertWidth } from "../../json/json_limits.ts";
import { LIMITS } from "../../util/limits.ts";
import { findRoute, isConversationRoute } from "../providers/routes.ts";
import { type NeutralConversation, toNeutralConversation } from "../conversation/neutral.ts";

/** One request that the mock LLM received. It never contains headers or the query string. */
export interface JournalEntry {
  /** `openai-chat`, `openai-responses`, `anthropic`, `gemini`, `embeddings`, `models`, `mcp`, or null for an unknown route. */
  api: string | null;
  /** The HTTP method. */
  method: string;
  /** The path, without its query string. */
  path: string;
  /** The parsed body, its text if it is not JSON, or null if it was empty. */
  // deno-lint-ignore no-explicit-any -- as with JSON.parse, tests reach into it freely
  body: any;
  /** The HTTP status of the response. */
  status: number;
  /** The playbook entry that answered, such as `replies[0]`, or null. For MCP, the method and its target. */
  entry: string | null;
  /** Why the request was refused or got no reply. Absent for a scripted fault. */
  problem?: string;
  /** The parsed conversation, in the same form for every API. */
  conversation?: NeutralConversation;
}

/** A byte budget that several journals share. */
export interface ByteBudget {
  availableBytes: number;
}

/** A journal entry without the request's content. */
export type RequestSummary = Omit<JournalEntry, "body" | "conversation">;

const HEADER_BYTES = 32;
const KEY_BYTES = 16;

/**
 * The latest requests, bounded in bytes. Records are stored in one ring buffer outside the garbage-collected heap,
 * which keeps memory constant under load. A record is four 32-bit numbers (record size, body size, status and label
 * size), a 16-byte key, the label and the body.
 */
export class Journal {
  /** The number of requests that were evicted or were too large to store. */
  dropped = 0;
  #bytes = new Uint8Array();
  #view!: DataView;
  #oldestOffset = 0;
  #nextOffset = 0;
  /** The offset at which records wrap to 0, or -1 if they do not wrap. */
  #wrapOffset = -1;
  #recordCount = 0;
  #lastLabel?: Omit<RequestSummary, "api" | "status"> & { label: Uint8Array };

  /** With a `budget`, the buffer starts small and grows while the budget allows. */
  constructor(readonly capacity: number = LIMITS.journalBytes, readonly budget?: ByteBudget) {}

  /** Adds a request. `key` is 16 ASCII characters, by which `createBodyLookup` finds the body. */
  add(summary: RequestSummary, body: Uint8Array, key = ""): void {
    const label = this.#encodeLabel(summary);
    const size = HEADER_BYTES + label.length + body.length;
    if (this.#nextOffset + size > this.#bytes.length && this.#wrapOffset < 0) this.#grow(this.#nextOffset + size);
    if (size > this.#bytes.length) return void this.dropped++;
    const offset = this.#reserve(size);
    this.#view.setUint32(offset, size);
    this.#view.setUint32(offset + 4, body.length);
    this.#view.setUint32(offset + 8, summary.status);
    this.#view.setUint32(offset + 12, label.length);
    for (let i = 0; i < KEY_BYTES; i++) {
      this.#bytes[offset + HEADER_BYTES - KEY_BYTES + i] = key ? key.charCodeAt(i) : 0;
    }
    this.#bytes.set(label, offset + HEADER_BYTES);
    this.#bytes.set(body, offset + size - body.length);
  }

  /** Returns the stored requests, oldest first. */
  entries(): JournalEntry[] {
    return this.#listOffsets().map((offset) => {
      const [api, method, path, entry, problem] = JSON.parse(
        this.#readText(offset + HEADER_BYTES, this.#view.getUint32(offset + 12)),
      );
      const body = this.#readBody(offset);
      const conversation = parseConversation(method, path, body);
      const status = this.#view.getUint32(offset + 8);
      return { api, method, path, body, status, entry, ...problem && { problem }, ...conversation && { conversation } };
    });
  }

  /** Returns a function that finds a body by key. It is valid until the journal changes. */
  createBodyLookup(): (key: string) => unknown {
    const offsets = this.#listOffsets();
    let cursor = offsets.length;
    // Callers usually walk backwards through a conversation, so each search resumes from the previous match.
    return (key) => {
      for (let attempt = 0; attempt < offsets.length; attempt++) {
        const offset = offsets[cursor = (cursor + offsets.length - 1) % offsets.length];
        let matchedBytes = 0;
        while (
          matchedBytes < KEY_BYTES &&
          this.#bytes[offset + HEADER_BYTES - KEY_BYTES + matchedBytes] === key.charCodeAt(matchedBytes)
        ) matchedBytes++;
        if (matchedBytes === KEY_BYTES) return this.#readBody(offset);
      }
    };
  }

  clear(): void {
    [this.dropped, this.#recordCount, this.#oldestOffset, this.#nextOffset, this.#wrapOffset] = [0, 0, 0, 0, -1];
    if (!this.budget) return;
    this.budget.availableBytes += this.#bytes.length;
    this.#bytes = new Uint8Array();
  }

  #grow(requiredBytes: number): void {
    const { budget, capacity } = this;
    const old = this.#bytes;
    const size = budget
      ? Math.min(capacity, old.length + budget.availableBytes, Math.max(2 * requiredBytes, 4096))
      : capacity;
    if (size <= old.length) return;
    if (budget) budget.availableBytes -= size - old.length;
    (this.#bytes = new Uint8Array(size)).set(old);
    this.#view = new DataView(this.#bytes.buffer);
  }

  #encodeLabel(summary: RequestSummary): Uint8Array {
    const { api, method, path, entry, problem } = summary;
    const last = this.#lastLabel;
    if (last?.path === path && last.entry === entry && last.method === method && last.problem === problem) {
      return last.label;
    }
    this.#lastLabel = {
      method,
      path,
      entry,
      problem,
      label: new TextEncoder().encode(JSON.stringify([api, method, path, entry, problem])),
    };
    return this.#lastLabel.label;
  }

  /** Evicts the oldest records until `size` contiguous bytes are free, and returns their offset. */
  #reserve(size: number): number {
    for (;;) {
      if (this.#recordCount === 0) [this.#oldestOffset, this.#nextOffset, this.#wrapOffset] = [0, 0, -1];
      if (this.#nextOffset + size <= (this.#wrapOffset < 0 ? this.#bytes.length : this.#oldestOffset)) break;
      if (this.#wrapOffset < 0) {
        [this.#wrapOffset, this.#nextOffset] = [this.#nextOffset, 0];
        continue;
      }
      this.#oldestOffset += this.#view.getUint32(this.#oldestOffset);
      if (this.#oldestOffset === this.#wrapOffset) [this.#oldestOffset, this.#wrapOffset] = [0, -1];
      this.#recordCount--;
      this.dropped++;
    }
    this.#recordCount++;
    return (this.#nextOffset += size) - size;
  }

  #listOffsets(): number[] {
    const offsets: number[] = [];
    for (let offset = this.#oldestOffset; offsets.length < this.#recordCount; offset += this.#view.getUint32(offset)) {
      if (offset === this.#wrapOffset) offset = 0;
      offsets.push(offset);
    }
    return offsets;
  }

  #readBody(offset: number): unknown {
    const length = this.#view.getUint32(offset + 4);
    const text = this.#readText(offset + this.#view.getUint32(offset) - length, length);
    try {
      assertWidth(text);
      const body = JSON.parse(text);
      assertDepth(body);
      return body;
    } catch {
      return text || null;
    }
  }

  #readText(offset: number, length: number): string {
    return new TextDecoder().decode(this.#bytes.subarray(offset, offset + length));
  }
}

function parseConversation(method: string, path: string, body: unknown): NeutralConversation | undefined {
  const route = findRoute(method, path);
  try {
    return isConversationRoute(route) && isJsonObject(body)
      ? toNeutralConversation(route.api.parse(body, path, ""))
      : undefined;
  } catch {
    return undefined; // The entry's `problem` has the parse error.
  }
}
