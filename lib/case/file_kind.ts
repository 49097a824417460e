import type { Source } from "../config/yaml/source.ts";
import { filterObjects, isJsonObject, type JsonObject } from "../json/json_object.ts";
import { CASE_KEYS } from "../mocks/formats/parse_mocks.ts";
import { findNearest } from "../util/suggest.ts";

const ALL_CASE_KEYS = [...CASE_KEYS, "mocks"];
const RUNNABLE_KEYS = ["input", "llm", "evals", "steps"];
const PLAYBOOK_KEYS = ["replies", "sequence", "turns", "embeddings", "match"];
const MCP_KEYS = ["tools", "resources", "prompts"];

/** The format that a file is closest to. */
export interface FileKind {
  /** `other` is any other map. It is validated as a case, and never discovered as one. */
  kind: "case" | "mocks" | "mcp" | "playbook" | "ruleset" | "other";
  /** Whether it has a correctly spelled key of a mocks file, MCP file, playbook or ruleset. */
  hasFormatKey: boolean;
}

/** Detects a file's kind from its top-level keys, including misspelled ones. */
export function detectFileKind({ root: { value } }: Source): FileKind {
  const keys = filterObjects([value].flat()).flatMap(Object.keys);
  const hasFormatKey = [...PLAYBOOK_KEYS, ...MCP_KEYS, "rules", "mocks"].some((key) => keys.includes(key));
  return { kind: isJsonObject(value) ? detectMapKind(value) : "mocks", hasFormatKey };
}

function detectMapKind(data: JsonObject): FileKind["kind"] {
  const keys = Object.keys(data).filter((key) => key !== "$schema");
  const hasKeyNear = (...names: string[]): boolean => keys.some((key) => findNearest(key, names));
  if (keys.length === 1 && keys[0] === "mocks") return "mocks";
  if (isCase(data)) return "case";
  if (hasKeyNear(...MCP_KEYS) && !hasKeyNear(...RUNNABLE_KEYS, "mcp", "replies", "match")) return "mcp";
  if (hasKeyNear(...ALL_CASE_KEYS)) return "other";
  return hasKeyNear(...PLAYBOOK_KEYS) ? "playbook" : hasKeyNear("rules") ? "ruleset" : "other";
}

function isCase(data: JsonObject): boolean {
  if ("input" in data || "llm" in data || "evals" in data) return true;
  const keys = Object.keys(data);
  const hasOnlyCaseKeys = keys.every((key) => findNearest(key, ALL_CASE_KEYS));
  // A single near match may be another format's own key, such as `inputs`.
  if (!("steps" in data)) return hasOnlyCaseKeys && keys.some((key) => findNearest(key, RUNNABLE_KEYS));
  // CI files have `steps` too.
  const stepKeys = filterObjects([data.steps].flat()).flatMap(Object.keys);
  return stepKeys.some((key) => ["user", "say", "expect"].includes(key)) ||
    hasOnlyCaseKeys && !stepKeys.some((key) => /^(run|uses|script|task|commands?|image|name|label)$/.test(key));
}
