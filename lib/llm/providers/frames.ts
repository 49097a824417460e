import type { JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";

const CHUNK_LENGTH = 20;
const MAX_CHUNKS = 2000;

/** A character that continues a grapheme: a low surrogate, a combining mark or part of an emoji sequence. */
const GRAPHEME_CONTINUATION =
  /^(?:[\udc00-\udfff\p{M}\p{Emoji_Modifier}\p{Regional_Indicator}\u{e0020}-\u{e007f}]|\u200d)/u;

/** Splits `text` into stream chunks, never inside a grapheme. */
export function splitIntoChunks(text = ""): string[] {
  const size = Math.max(CHUNK_LENGTH, Math.ceil(text.length / MAX_CHUNKS));
  const chunks: string[] = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = start + size;
    while (
      end < text.length &&
      (text[end - 1] === "\u200d" || text[end] > "\x7f" && GRAPHEME_CONTINUATION.test(text.slice(end, end + 2)))
    ) end++;
    chunks.push(text.slice(start, end));
  }
  return chunks;
}

/** Formats a server-sent event with only a `data` field. */
export function formatDataFrame(data: JsonObject): string {
  return `data: ${toJson(data)}\n\n`;
}

/** Formats a server-sent event whose name is `type`. */
export function formatEventFrame(type: string, data: JsonObject): string {
  return `event: ${type}\n${formatDataFrame({ type, ...data })}`;
}
