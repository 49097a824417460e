import { basename } from "node:path";
import { tryStat } from "../platform/files.ts";
import { runtime } from "../platform/runtime.ts";
import { decodeDoubleQuoted, extractSecrets, isSecretValue } from "../core/extract_secrets.ts";

/** An unquoted value that extends to the end of its line, as in a `.env` or INI file. It may contain spaces and `#`. */
const LINE_ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*([^\s"'].*?)(?:[ \t]+#.*)?$/gm;
/** A string in JSON, JSON with comments or TOML. A file that does not parse still has secrets. */
const STRING_LITERAL = /"((?:\\.|[^"\\\n])*)"/g;
/** In Codex's rules, a `token` is a word of a command. */
const RULE_TOKEN = /\{\s*token(?=\s*=)/g;

const ASSIGNMENT_FILE = /^(\.env(rc|\.(?!example|sample|template).*)?|.+\.env|\.npmrc)$/;
const SETTINGS_FILE = /(^|\/)(\.[^/]+\/(.*\/)?(settings[^/]*\.json|config\.toml)|\.?mcp\.json|opencode\.jsonc?)$/;

/** Globs for `find` that cover the names which `mayHoldSecrets` accepts. */
export const SECRET_FILE_GLOBS = [
  ".env*",
  "*.env",
  ".npmrc",
  "settings*.json",
  "config.toml",
  "*mcp.json",
  "opencode.json*",
];

/** Whether the file at the workspace-relative `path` is one in which people keep credentials. */
export function mayHoldSecrets(path: string): boolean {
  return !/(^|\/)node_modules\//.test(path) && (ASSIGNMENT_FILE.test(basename(path)) || SETTINGS_FILE.test(path));
}

/** Whether the file at `path` is JSON or TOML. */
export function isStructuredFile(path: string): boolean {
  return /\.(jsonc?|toml)$/.test(path);
}

/** Reads the likely secrets in the file at `path`. */
export function readFileSecrets(path: string, isStructured: boolean = isStructuredFile(path)): string[] {
  const text = tryReadText(path);
  if (isStructured) {
    // A string with an escape sequence, such as a command with a quoted header, is searched in decoded form too.
    const escapedStrings = Array.from(text.matchAll(STRING_LITERAL), ([, body]) => body)
      .filter((body) => body.includes("\\"));
    return [text.replace(RULE_TOKEN, "{ word"), ...escapedStrings.map(decodeDoubleQuoted)].flatMap(extractSecrets);
  }
  const lineValues = Array.from(text.matchAll(LINE_ASSIGNMENT))
    .flatMap(([, name, value]) => isSecretValue(name, value.trim(), true) ? value.trim() : []);
  return [...extractSecrets(text), ...lineValues];
}

/** Returns "" for a directory, such as a Python virtualenv named `.env`, or an unreadable file. */
function tryReadText(path: string): string {
  try {
    return tryStat(path)?.isFile ? runtime.readText(path).replace(/^\ufeff/, "") : "";
  } catch {
    return "";
  }
}
