// Text that is pasted from a web page or a chat often has a no-break space, which YAML does not treat as a space.

/** Matches a character that looks like a space or is invisible, and that is content to YAML. */
export const UNICODE_SPACE = /[\u00a0\u1680\u180e\u2000-\u200b\u202f\u205f\u2060\u2800\u3000\ufeff]/;

/** At either end of a text, or before what looks like a comment. */
const AT_EDGE = new RegExp(`^${UNICODE_SPACE.source}|${UNICODE_SPACE.source}(?:#|$)`);
/** After what looks like a key or a list's dash, however it is indented. */
const AFTER_INDICATOR = new RegExp(String.raw`^\s*(?:-|[a-z_$][\w.-]*:)${UNICODE_SPACE.source}`);

/** The keys whose values are compared with a command, a name or a path. */
const MATCHER_KEYS = ["contains", "pattern", "equals", "args", "command", "tool", "when_contains"];

/**
 * Describes a wrong or missing space that changes the meaning of the unquoted scalar `text`. `key` is its key in a map
 * or list, and is undefined if `text` is itself a key.
 */
export function checkSpaces(text: string, key?: string): string | undefined {
  const suspect = UNICODE_SPACE.test(text) && findSuspectText(text, key);
  if (suspect) {
    const code = suspect.charCodeAt(suspect.search(UNICODE_SPACE)).toString(16).toUpperCase().padStart(4, "0");
    const name = code === "00A0" ? "a no-break space" : "a Unicode space";
    return `this unquoted text has ${name} (U+${code}), which YAML does not read as a space: ` +
      "replace it with a plain space, or quote the text to keep it";
  }
  const form = /^(contains|pattern|equals|like)[:\uff1a]/.exec(text)?.[1];
  return form && `${form} needs a colon and a space after it, or YAML reads it as text: add them, or quote the text`;
}

/** Prose may start with U+3000 or contain a no-break space, so the rule is stricter for keys and matchers. */
function findSuspectText(text: string, key?: string): string | undefined {
  const isStrict = key === undefined || MATCHER_KEYS.includes(key);
  const patterns = isStrict ? [AT_EDGE, /\u00a0/] : [/(^|^\S+:)\u00a0|\u00a0(#|$)/];
  return [AFTER_INDICATOR, ...patterns].map((pattern) => pattern.exec(text)?.[0]).find(Boolean);
}
