import { formatEnvPlaceholder } from "../config/placeholders.ts";
import { REDACTED } from "../util/redacted.ts";
import { createReplacer } from "../util/create_replacer.ts";
import { shellQuote } from "../util/shell_quote.ts";

/** A shorter value, such as 1 or yes, is a flag: redacting it would protect nothing and corrupt reports. */
const MIN_SECRET_LENGTH = 4;
const MIN_LINE_LENGTH = 8;

/** A substring of this length from a secret's random-looking words is redacted in any context. */
const FRAGMENT_LENGTH = 10;
const WORD = /[\w+=-]{10,}/g;

/** The values that no report or recording of one run may hold. */
export class Redactor {
  readonly #values: [name: string, value: string][];
  readonly #encodings: string[];
  readonly #fragments = new Set<string>();
  readonly #redact: (text: string) => string;

  /** `variables` maps names to secret values. */
  constructor(variables: Record<string, string>) {
    this.#values = Object.entries(variables).filter(([, value]) => isSecret(value));
    this.#encodings = [...new Set(this.#values.flatMap(([, value]) => listEncodings(value)))];
    this.#redact = createReplacer(this.#encodings.map((form) => [form, REDACTED]));
    for (const word of this.#encodings.flatMap((form) => form.match(WORD) ?? [])) {
      if (/\d|[a-z][A-Z]/.test(word)) { for (const fragment of listFragments(word)) this.#fragments.add(fragment); }
    }
  }

  /** Redacts each secret in `text`, and any part of one that remains next to a truncation mark. */
  readonly redact = (text: string): string => {
    if (this.#encodings.length === 0) return text;
    const pieces = this.#redact(text).split("…");
    return pieces.map((piece, i) => {
      const head = i > 0 ? this.#findLongestMatch(piece, (form, size) => piece.startsWith(form.slice(-size))) : 0;
      const tail = i < pieces.length - 1
        ? this.#findLongestMatch(piece, (form, size) => piece.endsWith(form.slice(0, size)))
        : 0;
      return (head ? REDACTED : "") + piece.slice(head, Math.max(head, piece.length - tail)) + (tail ? REDACTED : "");
    }).map(this.redactFragments).join("…");
  };

  /** Redacts each word that contains a long substring of a secret. */
  readonly redactFragments = (text: string): string =>
    this.#fragments.size === 0
      ? text
      : text.replace(WORD, (word) =>
        listFragments(word).some((fragment) => this.#fragments.has(fragment)) ? REDACTED : word);

  /** The replacements for a recording. The value itself becomes a placeholder, which a replay resolves. */
  getReplacements(): [from: string, to: string][] {
    return [
      ...this.#encodings.map((form): [string, string] => [form, REDACTED]),
      ...this.#values.map(([name, value]): [string, string] => [value, formatEnvPlaceholder(name)]),
    ];
  }

  /** The greatest `size` for which `matches` is true for any secret, or 0 if that is 1. */
  #findLongestMatch(piece: string, matches: (form: string, size: number) => boolean): number {
    let longest = 1;
    for (const form of this.#encodings) {
      for (let size = Math.min(form.length, piece.length); size > longest; size--) {
        if (matches(form, size)) longest = size;
      }
    }
    return longest > 1 ? longest : 0;
  }
}

function listFragments(word: string): string[] {
  return Array.from({ length: word.length - FRAGMENT_LENGTH + 1 }, (_, at) => word.slice(at, at + FRAGMENT_LENGTH));
}

function isSecret(value: string): boolean {
  return value.trim().length >= MIN_SECRET_LENGTH && !/^(true|false)$/i.test(value);
}

/** A value, each of its lines and a URL's password, as they are and as JSON, URLs, shells and string literals write them. */
function listEncodings(value: string): string[] {
  const password = /^[\w+.-]+:\/\/[^/:]*:(.+)@/.exec(value)?.[1] ?? "";
  const decoded = new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get("p")!;
  const lines = value.split(/[\r\n]/).map((line) => line.trim()).filter((line) => line.length >= MIN_LINE_LENGTH);
  const escapeJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  return [value, value.trim(), value.trim().replace(/\s+/g, " "), password, decoded, ...lines].filter(isSecret)
    .flatMap((
      part,
    ) => [
      part,
      encodeURIComponent(part),
      shellQuote(part).slice(1, -1),
      ...[/\\/g, /[\\']/g].map((escaped) => part.replace(escaped, "\\$&")),
    ])
    .flatMap((part) => [part, escapeJson(part), escapeJson(escapeJson(part))]).concat(listBase64Encodings(value));
}

/** The base64 of `value` at each of the three byte alignments. */
function listBase64Encodings(value: string): string[] {
  const bytes = new TextEncoder().encode(value);
  return [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - (bytes.length - skip) % 3).toBase64())
    .filter((form) => form.length >= MIN_LINE_LENGTH);
}
