// Finds the likely secrets in the text of a set-up, for reports and component ids.
import { tryParseJson } from "../json/parse_json.ts";
import { createReplacer } from "../util/create_replacer.ts";
import { REDACTED } from "../util/redacted.ts";
import { classifySecretName } from "../util/secret_names.ts";

/** Redacting a shorter value throughout a report would corrupt it. */
const MIN_VALUE_LENGTH = 8;
/** How far before a name `DECLARATION_PREFIX` is searched. */
const MAX_PREFIX_LENGTH = 200;

/** A name and its separator: an assignment operator or colon, a comma between two arguments in a list, or spaces. */
const NAME = /(?<![\w.-])([\w.-]+)(?:\\?["']?[ \t]*(:[-=]|[:=])[ \t]*|["']\s*,\s*(?=["'])|[ \t]+)/g;
/** The text before a name that only spaces separate from its value: a `set` command, or the fields of `.netrc`. */
const DECLARATION_PREFIX = /\b(set|setenv|config)([ \t]+-[\w-]+)*[ \t]+$|\b(machine|login)\s+\S+\s+$/;
/** A double-quoted, single-quoted or unquoted value. A quote before a delimiter closes an enclosing string. */
const VALUE =
  /"(?![\s,;)\]}])((?:\\.|[^"\\])*)"|'(?![\s,;)\]}])([^']*)'|((?:(?:Bearer|Basic|Token) +)?[^\s"'`\\&;,)}|>]+)/iy;
const AUTH_SCHEME = /^(Bearer|Basic|Token)( +|%20)/i;

/** The user and password in a URL, or in the argument of curl's `-u`. */
const USER_PASSWORD = /:\/\/([^\s"'/:@]*):([^\s"/]+)@|(?<![\w-])(?:-u|--user)[ =]["']?([^\s"':]+):([^\s"'`\\)]+)/g;
/** Credentials that need no name: one after `Bearer`, a URL's user without a password, and vendors' token formats. */
const UNNAMED_TOKEN =
  /(?:\bBearer +|:\/\/(?=[\w-]+(?::x-oauth-basic)?@)|(?<![\w-])(?=gh[opsur]_|github_pat_|glpat-|xox[a-z]-|sk-|[rs]k_live_|npm_[^\W_]{20}))([\w+/=-](?:\.?[\w+/=-]){15,})/g;
const URL_PATH = /:\/\/[^\s"'/]+(\/[^\s"'?]+)/g;

/** A value of this form is a token, whatever its name. */
const RANDOM_WORD = /^(?!mcp_)(?=.*\d)(?=.*[a-z][A-Z])[\w-]{24,}$/;
/** The start of a value that may be a `RANDOM_WORD`. */
const LONG_WORD = /^["']?[\w-]{24}/;
const PLAIN_WORD = /^([A-Z]?[a-z]{1,15}|[A-Z]{1,15})[.:!?]?$/;
/** A variable, template or command substitution, or the name of a variable. */
const REFERENCE = /^\$[A-Za-z_]\w*($|[/:$])|\$[{(]|^[{(<`]|^%\w+%$|^[A-Z]+(_[A-Z]+\d?)+$|^process\.env\b/;
/** A base64 value may start with a slash too. */
const PATH = /^(~|\.\.?)\/|^\/(?!(?=.*\d)(?=.*[A-Z])[A-Za-z\d+/=]{24,}$)|^[\w./-]+\.(json|pem|key|txt|ya?ml|sh|pub)$/;
const PLACEHOLDER =
  /^(password|postgres|localhost|disabled|required|x-oauth-basic|\W*)$|^\[?(your|example|dummy|placeholder|redacted|(change|replace)[-_]?me)(\b|_)|[-_]here$|x{6}$|\.\.\.$/i;

/** Lists the likely secrets in `text`, which may be a command, a header list, a URL or a whole configuration file. */
export function extractSecrets(text: string): string[] {
  return [
    ...extractNamedValues(text),
    ...Array.from(text.matchAll(USER_PASSWORD)).flatMap(([, urlUser, urlPassword, optionUser, optionPassword]) => {
      const password = urlPassword ?? optionPassword;
      if (isNonSecret(password) || (optionUser && /^\d+$/.test(password))) return [];
      // A short password is redacted only next to its user.
      return password.length < MIN_VALUE_LENGTH ? `${urlUser ?? optionUser}:${password}` : listUrlDecodings(password);
    }),
    ...Array.from(text.matchAll(UNNAMED_TOKEN), ([, token]) => token)
      .filter((token) => hasRandomCharacters(token) && !isNonSecret(token)),
    // A webhook's URL has its token in the path.
    ...Array.from(text.matchAll(URL_PATH)).flatMap(([, path]) =>
      path.split("/").filter((part) => RANDOM_WORD.test(part))
    ),
  ];
}

/** Replaces the secrets that `extractSecrets` finds in `text`. */
export function redactSecrets(text: string): string {
  return createReplacer(extractSecrets(text).map((secret) => [secret, REDACTED]))(text);
}

/** Whether `value` under `name` is a likely secret. `isAssignment` is false where the pair could be prose. */
export function isSecretValue(name: string, value: string, isAssignment: boolean): boolean {
  if (value.length < MIN_VALUE_LENGTH) return false;
  if (isAssignment && RANDOM_WORD.test(value)) return true;
  const nameClass = classifySecretName(name);
  if (!nameClass || isNonSecret(value)) return false;
  const isVariable = !/[a-z]/.test(name);
  if (nameClass === "weak") {
    return isVariable && /\d/.test(value) || hasRandomCharacters(value) && !/\s/.test(value);
  }
  if (isAssignment && (nameClass === "password" || isVariable)) return true;
  return !PLAIN_WORD.test(value) && !value.startsWith("--") && (nameClass === "password" || !/\s/.test(value));
}

/** Decodes the `body` of a double-quoted string. One with an escape sequence that JSON lacks is returned unchanged. */
export function decodeDoubleQuoted(body: string): string {
  return body.includes("\\") ? String(tryParseJson(`"${body}"`) || body) : body;
}

function extractNamedValues(text: string): string[] {
  const values: string[] = [];
  for (const { 0: match, 1: name, 2: operator, index } of text.matchAll(NAME)) {
    const valueIndex = index + match.length;
    // Reading the value after every name would take quadratic time on a long line.
    if (!classifySecretName(name) && !(operator && LONG_WORD.test(text.slice(valueIndex, valueIndex + 25)))) continue;
    const isDeclaration = !operator &&
      DECLARATION_PREFIX.test(text.slice(Math.max(0, index - MAX_PREFIX_LENGTH), index));
    if (!operator && !isDeclaration && !name.startsWith("-")) continue;
    // `USER_PASSWORD` covers a URL whose user is named like a secret, such as `x-access-token`.
    if (text.endsWith("://", index)) continue;
    VALUE.lastIndex = valueIndex;
    const [, doubleQuoted, singleQuoted, unquoted] = VALUE.exec(text) ?? [];
    // A permission rule may end in the wildcard `:*`.
    const value = (unquoted?.replace(/:?\*$/, "") ?? singleQuoted ?? decodeDoubleQuoted(doubleQuoted ?? ""))
      .replace(AUTH_SCHEME, "");
    const isAssignment = isDeclaration || operator === "=" || (operator !== undefined && unquoted === undefined);
    if (isSecretValue(name, value, isAssignment)) values.push(...listUrlDecodings(value));
  }
  return values;
}

function isNonSecret(value: string): boolean {
  return REFERENCE.test(value) || PATH.test(value) || PLACEHOLDER.test(value);
}

/** Whether `value` has digits between letters or a long run of digits, or is a long word in mixed case. */
function hasRandomCharacters(value: string): boolean {
  return /[a-z]\d+[a-z]|\d{4}|\d[a-z]+\d/i.test(value) || /([a-z][A-Z].*){4}/.test(value.slice(0, 64));
}

/** `value`, and its percent-decoded form if that differs. */
function listUrlDecodings(value: string): string[] {
  const decoded = new URLSearchParams(`v=${value.replace(/[+&]/g, encodeURIComponent)}`).get("v")!;
  return decoded === value ? [value] : [value, decoded];
}
