import { assertValidData, type ValidationIssue } from "../config/schema/validate.ts";
import { parseYaml } from "../config/yaml/parse_yaml.ts";
import type { Path, Source } from "../config/yaml/source.ts";
import { toJson } from "../json/to_json.ts";
import { LIMITS } from "../util/limits.ts";
import type { Case } from "./case.ts";

/** The `file` of a case that is an object. It has no directory, so the case's paths are relative to the current one. */
const INLINE_FILE = "<inline>";

/** Converts a case object to a parsed file. Throws an `InputError` for a value that JSON would drop or change. */
export function createInlineSource(data: Case): Source {
  assertValidData(data, findNonJsonValues(data, []).take(1).toArray(), "runCase");
  return parseYaml(toJson(data), INLINE_FILE);
}

function* findNonJsonValues(value: unknown, path: Path): Generator<ValidationIssue> {
  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (path.length > LIMITS.depth) {
    yield {
      code: "limit_exceeded",
      path: path.slice(0, 3),
      message: `is circular, or nests deeper than ${LIMITS.depth} levels`,
    };
  } else if (type === "Array" || type === "Object") {
    for (const [key, item] of type === "Array" ? (value as unknown[]).entries() : Object.entries(value!)) {
      if (item !== undefined || type === "Array") yield* findNonJsonValues(item, [...path, key]);
    }
  } else if (!["String", "Boolean", "Null", "BigInt"].includes(type) && !Number.isFinite(value)) {
    const hint = type === "RegExp" ? ": write a pattern as a string" : "";
    yield {
      code: "invalid_type",
      path,
      message: `is ${type === "Number" ? value : `of the type ${type}`}: a case holds only JSON data${hint}`,
    };
  }
}
