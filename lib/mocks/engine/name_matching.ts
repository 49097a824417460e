// Detects misspelled tool and field names, which would let a call through and make `not_called` pass.
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { splitMcpName } from "../../core/mcp_names.ts";
import { findNearest, formatSuggestion } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";

const SYNONYMS = new Map(Object.entries({
  readfile: "read",
  writefile: "write",
  replace: "edit",
  grepsearch: "grep",
  googlewebsearch: "websearch",
  listdirectory: "ls",
}));

/**
 * Finds the entry of `names` that `word` misspells, or that is another agent's form of it (`filePath`, `file_path`).
 */
export function findIntendedName(word: string, names: readonly string[]): string | undefined {
  return names.find((name) => normalizeName(name) === normalizeName(word) || name === splitMcpName(word)?.[1]) ??
    findNearest(word, names);
}

/** Removes the differences in case, punctuation and naming between agents. */
export function normalizeName(name: string): string {
  const normalized = name.toLowerCase().replace(/^mcp|[^a-z\d]/g, "");
  return SYNONYMS.get(normalized) ?? normalized;
}

/** Renames each key of `fields` that `input` lacks to the likely intended key. Returns `fields` if none is missing. */
export function renameFields<T>(fields: Record<string, T> | undefined, input: unknown): Record<string, T> | undefined {
  if (!fields || !isJsonObject(input) || Object.keys(fields).every((key) => key in input)) return fields;
  const resolveKey = (key: string): string => key in input ? key : findIntendedName(key, Object.keys(input)) ?? key;
  return Object.fromEntries(Object.entries(fields).map(([key, predicate]) => [resolveKey(key), predicate]));
}

/**
 * Describes why `rewrite` would have no effect, if so. `knownFields` are the tool's declared fields. One valid field is
 * enough, because the others may be for other agents.
 */
export function checkRewriteFields(
  rewrite: JsonObject,
  input: JsonObject,
  knownFields?: readonly string[],
): string | undefined {
  const fields = [...new Set([...Object.keys(input), ...knownFields ?? []])];
  const keys = Object.keys(rewrite);
  if (keys.some((key) => fields.includes(key))) return undefined;
  const unknownKey = keys.find((key) => knownFields || findIntendedName(key, fields));
  return unknownKey &&
    `the tool has no field ${quote(unknownKey)} to rewrite: ${
      formatSuggestion(findIntendedName(unknownKey, fields) ?? unknownKey, fields)
    }`;
}
