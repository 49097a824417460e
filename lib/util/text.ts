/** Truncates `text` to `length` characters and appends an ellipsis. Never splits a surrogate pair. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "") + "…";
}

/** Formats `text` for a message: truncated to `length`, as a JSON string. */
export function quote(text: string, length = 80): string {
  return JSON.stringify(truncate(text, length));
}

/** Formats a count: "1 call" or "2 calls". */
export function formatCount(count: number, singular: string, plural = `${singular}s`): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

/** The message of anything thrown. */
export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Removes terminal escape sequences, bidirectional controls, and control characters other than newline and tab. */
export function stripControlCharacters(text: string): string {
  return text.replace(
    /\p{Cc}\[[\d;?]*[a-zA-Z]|[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (match) => match[0] === "\n" || match[0] === "\t" ? match : match[0] === "\x1b" ? "" : match.slice(1),
  );
}

/** Escapes `text` for a JavaScript or Rust regex. Unlike `RegExp.escape`, the result stays readable in messages. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
