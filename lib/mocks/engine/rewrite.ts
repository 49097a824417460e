import { findNeutralField, type Operation } from "../../core/operations.ts";
import { replacePatchPath } from "../../core/patch_files.ts";
import { copyExactNumbers } from "../../json/exact_numbers.ts";
import type { JsonObject } from "../../json/json_object.ts";
import { isRootedPath, resolvePath } from "../../matching/path_predicate.ts";
import { quote } from "../../util/text.ts";
import type { MatchScope } from "./match_scope.ts";

/**
 * Converts a mock's `rewrite` to the fields of one call's `input`, of which the mock matched `operations`. `error` says
 * why that is impossible.
 */
export function toNativeRewrite(
  rewrite: JsonObject,
  input: JsonObject,
  operations: readonly Operation[],
  scope?: MatchScope,
): { fields: JsonObject; error?: string } {
  if (operations.length === 0) return { fields: rewrite };
  const [{ kinds, keys, values, patch }] = operations;
  const fields: JsonObject = copyExactNumbers(rewrite, {});
  for (const [key, given] of Object.entries(rewrite)) {
    const field = findNeutralField(kinds, key);
    // A tool that was given a relative path may accept no other.
    const value = field === "path" && typeof given === "string" && scope &&
        (isRootedPath(given) || isRootedPath(values.path[0]))
      ? resolvePath(given, scope)
      : given;
    if (!field) fields[key] = value;
    else if (keys[field]) fields[keys[field]] = value;
    else if (!patch && !Array.isArray(input.edits)) fields[key] = value;
    else if (!patch || field !== "path") {
      const error = `cannot rewrite ${quote(key)} in a patch or a list of edits: rewrite path, or use stub or deny`;
      return { fields: rewrite, error };
    } else if (operations.length > 1) {
      const error = `cannot rewrite ${quote(key)}: the mock matches ${operations.length} files of one patch`;
      return { fields: rewrite, error: `${error}: narrow the match with path` };
    } else fields[patch.key] = replacePatchPath(input[patch.key] as string, patch.lineIndex, String(value));
  }
  return { fields };
}
