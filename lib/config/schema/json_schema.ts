// Import this file on demand.
import { Ajv, Ajv2020, type ErrorObject, type Options } from "./ajv.ts";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { compileRegex } from "../../matching/compile_regex.ts";
import { findNearest, formatSuggestion } from "../../util/suggest.ts";
import { getErrorMessage, quote, truncate } from "../../util/text.ts";

/** Describes how `value` violates a schema, or returns `undefined`. `name` labels the value in the description. */
export type SchemaCheck = (value: unknown, name: string) => string | undefined;

const KEYWORDS = [
  ...["type", "properties", "required", "items", "enum", "const", "additionalProperties", "description", "pattern"],
  ...["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "anyOf", "oneOf", "allOf"],
];
const MAX_CACHED = 1000;
const cache = new Map<string, SchemaCheck>();

/** Compiles `pattern` with RE2. Lookaround and backreferences, which SDKs' schemas use, need `RegExp`. */
function compilePattern(pattern: string, flags: string): { test(text: string): boolean; toString(): string } {
  try {
    const regex = compileRegex(pattern.replace(/\\u([\da-f]{4})/gi, "\\x{$1}").replace(/\\./g, toAsciiClass));
    return { test: (text) => regex.test(text), toString: () => pattern };
  } catch {
    return new RegExp(pattern, /\\[pP]\{/.test(pattern) ? flags : "");
  }
}

/** Translates `\d`, `\w`, `\D` and `\W` to POSIX classes, because they are ASCII-only in JavaScript. */
function toAsciiClass(escape: string, position: number, pattern: string): string {
  const name = ({ d: "digit", w: "word", D: "^digit", W: "^word" } as Record<string, string>)[escape[1]];
  if (!name) return escape;
  return /\[[^\]]*$/.test(pattern.slice(0, position).replace(/\\./g, "")) ? `[:${name}:]` : `[[:${name}:]]`;
}

/** Compiles a JSON Schema, or throws a `SyntaxError` that names the cause. `format` is not checked. */
export function compileSchema(schema: JsonObject): SchemaCheck {
  const key = JSON.stringify(schema);
  if (cache.has(key)) return cache.get(key)!;
  const { $schema, ...rest } = schema;
  const options: Options = {
    ...{ meta: false, validateSchema: false, validateFormats: false, strict: false, allErrors: true, verbose: true },
    ...{ ownProperties: true, multipleOfPrecision: 9, code: { regExp: Object.assign(compilePattern, { code: "" }) } },
  };
  try {
    const isOldDraft = /draft-0/.test(String($schema)) || key.includes('"items":[');
    // ajv rejects `id`, a keyword of draft 4.
    const validate = (isOldDraft ? new Ajv(options) : new Ajv2020(options)).removeKeyword("id").compile(rest);
    const check: SchemaCheck = (value, name) => validate(value) ? undefined : describeErrors(validate.errors!, name);
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(key, check);
    return check;
  } catch (error) {
    throw new SyntaxError(`is not a JSON Schema: ${getErrorMessage(error)}`);
  }
}

/** Describes the first misspelled keyword in `schema`. Validation ignores it, so any value would pass. */
export function findMisspelledKeyword(schema: unknown): string | undefined {
  if (!isJsonObject(schema)) return undefined;
  for (const key in schema) {
    const suggestion = !/^(title|examples?|default|format|(min|max)\w+(ies|ains)|none|not|x-.*)$/.test(key) &&
      findNearest(key, KEYWORDS);
    if (suggestion && suggestion !== key) return `has the unknown keyword ${quote(key)}: did you mean "${suggestion}"?`;
  }
  const { properties, $defs, items, anyOf, oneOf, allOf } = schema;
  const named = [properties, $defs].filter(isJsonObject).flatMap(Object.values);
  return [...named, items, anyOf, oneOf, allOf].flat().map(findMisspelledKeyword).find(Boolean);
}

function describeErrors(errors: readonly ErrorObject[], name: string): string {
  const descriptions = errors.slice(0, 5).map(({ instancePath, keyword, params, message, data, parentSchema }) => {
    const position = name + instancePath.replaceAll("/", ".");
    const declared = Object.keys(parentSchema?.properties ?? {});
    if (keyword === "required") {
      const suggestion = findNearest(
        params.missingProperty,
        Object.keys(data as JsonObject).filter((key) => !declared.includes(key)),
      );
      return `${position} lacks ${quote(params.missingProperty)}${suggestion ? `, and has ${quote(suggestion)}` : ""}`;
    }
    if (keyword === "additionalProperties") {
      const key = params.additionalProperty;
      return `${position} has the unknown field ${quote(key)}${
        declared.length > 0 ? `: ${formatSuggestion(key, declared)}` : ""
      }`;
    }
    const allowed = keyword === "enum" ? ` ${truncate(JSON.stringify(params.allowedValues), 200)}` : "";
    return `${position} is ${truncate(toJson(data), 80)}, and ${message}${allowed}`;
  });
  return [...new Set(descriptions)].join("; ");
}
