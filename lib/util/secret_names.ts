// Heuristics for names that hold credentials. Redacting an ordinary value corrupts a recording, so each source of
// names extends `isSecretName` only as far as is safe for it.

/** Whether a variable or an option is named like a credential. `PWD` and `SSH_AUTH_SOCK` are not. */
export function isSecretName(name: string): boolean {
  return /(key|token|secret|pass(word|wd)?|credentials?|_pat|auth)$/i.test(name);
}

/** `isSecretName` for an HTTP header or a query parameter. */
export function isSecretHeaderName(name: string): boolean {
  return (isSecretName(name) || /authorization/i.test(name)) && !/idempotency/i.test(name);
}

/** How reliably a name indicates a secret value. `weak` names, such as `--key` and `auth`, often hold ordinary values. */
export type SecretNameClass = "password" | "strong" | "weak";

/** The last word of a name that describes a secret and does not hold it, as in `TOKEN_FILE` and `apiKeyHelper`. */
const METADATA_SUFFIX =
  /_(file|path|dir|sock|ur[il]|endpoint|host|name|user(name)?|type|mode|method|provider|helper|command|cmd|env|var|stdin)$/;

/** Classifies the `name` of a variable, option, header or key in a user's file. A keyword counts at any position. */
export function classifySecretName(name: string): SecretNameClass | undefined {
  if (!/key|token|secret|pass|pwd|credential|auth|private|dsn|pat|cookie|sig/i.test(name)) return undefined;
  const words = `_${name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[.-]/g, "_").toLowerCase()}`;
  if (METADATA_SUFFIX.test(words) || words.includes("idempotency")) return undefined;
  if (/(pass(word|wd|phrase)|(_|ssh)pass|\w_pwd)$/.test(words)) return "password";
  if (
    /secret|passw|token(?!s|iz)|(api|access|private)_?key|authorization|_pat$/.test(words) || /(^|_)KEY$/.test(name)
  ) {
    return "strong";
  }
  return /(keys?|tokens|auth|credentials?|_(pass|pwd|private|dsn|cookie|sig|signature))(_|\d|$)/.test(words)
    ? "weak"
    : undefined;
}

/** The fields in which the model APIs take credentials in a request body. */
export const SECRET_BODY_FIELDS = ["api_key", "authorization", "authorization_token", "authentication", "headers"];
