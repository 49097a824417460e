// Finds misspelled and misplaced keys, for the agents that ignore an unknown key and do not report it.
import { computeEditDistance } from "../../util/suggest.ts";
import type { Declaration } from "./component.ts";
import type { ConfigFile } from "./read_config.ts";

/**
 * Lists each key in `file` that is a near miss of one of the dotted `keys`, or that is one of them at another depth.
 * `events` are the keys under `hooks`. Any other unknown key may be a new setting of the agent, and is not listed.
 */
export function listIgnoredKeys(
  file: ConfigFile,
  keys: readonly string[],
  events: readonly string[] = [],
): Declaration[] {
  const knownKeys = [...new Set(keys.flatMap(listPrefixes))];
  return [...new Set(knownKeys.map(getParentKey))].flatMap((table) => {
    const tablePath = table ? table.split(".") : [];
    return Object.entries(file.getObject(tablePath)).flatMap(([name, value]) => {
      const keyPath = [...tablePath, name];
      // A prefix such as "_" or "//" is how JSON comments out a key.
      if (knownKeys.includes(keyPath.join(".")) && !name.includes(".") || !/^[a-z]/i.test(name)) return [];
      if (typeof value === "object" && Object.keys(value ?? {}).length === 0) return [];
      const expectedKey = !table && events.includes(name) ? `hooks.${name}` : findExpectedKey(table, name, knownKeys);
      if (!expectedKey) return [];
      const suggestion = expectedKey.split(".").reverse().map((part) => `"${part}"`).join(" in ");
      return file.createDefect(keyPath, `it has no setting "${keyPath.join(".")}": did you mean ${suggestion}?`);
    });
  });
}

function findExpectedKey(table: string, name: string, knownKeys: readonly string[]): string | undefined {
  const prefix = table && `${table}.`;
  return knownKeys.find((key) => getParentKey(key) === table && isNearMiss(name, key.slice(prefix.length))) ??
    knownKeys.find((key) => {
      const isOnSameBranch = key.startsWith(prefix) || listPrefixes(table).concat("").includes(getParentKey(key));
      // Any table may get an `enabled` of its own.
      return isOnSameBranch && name !== "enabled" && `.${key}`.endsWith(`.${name}`);
    });
}

/** Whether `name` differs from `expected` only by case, separators, an inflection or one typing error. */
function isNearMiss(name: string, expected: string): boolean {
  const getStem = (key: string): string =>
    key.split(/[_-]|(?<=[a-z])(?=[A-Z])/)
      .map((word) => word.toLowerCase().replace(/ie[ds]$/, "y").replace(/(ed|e|s)$/, "")).join("");
  return getStem(name) === getStem(expected) ||
    expected.length > 3 && computeEditDistance(name.toLowerCase(), expected.toLowerCase()) <= 1;
}

function listPrefixes(key: string): string[] {
  return key.split(".").map((_, index, parts) => parts.slice(0, index + 1).join("."));
}

function getParentKey(key: string): string {
  return key.split(".").slice(0, -1).join(".");
}
