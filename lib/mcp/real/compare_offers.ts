import { filterObjects, isJsonObject, type JsonObject } from "../../json/json_object.ts";
import { toJson } from "../../json/to_json.ts";
import { findNearest } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import { type ServerCatalog, toCanonicalJson } from "../backend.ts";
import type { McpFake } from "../fake/fake.ts";
import { createCatalog } from "../fake/catalog.ts";

/** Keywords that do not affect validation. */
const ANNOTATION_KEYWORDS = ["$schema", "$comment", "title", "description", "examples"];
/** Keywords whose value maps names to schemas. */
const NAME_MAP_KEYWORDS = ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"];
const UNORDERED_KEYWORDS = ["required", "enum", "type"];

/** Lists the differences between the tools and prompts of `fake` and `real`, ignoring descriptions. */
export function compareOffers(fake: McpFake, real: ServerCatalog): string[] {
  const { tools = [], prompts = [] } = createCatalog(fake);
  const compare = (
    kind: string,
    fakeValue: JsonObject[],
    realValue: JsonObject[],
    getSignature: (item: JsonObject) => JsonObject,
  ): string[] => {
    const [fakeItems, realItems] = [fakeValue, realValue].map((list) =>
      new Map(list.map((item) => [item.name as string, item]))
    );
    const added = [...realItems.keys()].filter((name) => !fakeItems.has(name));
    return [
      ...[...fakeItems].flatMap(([name, item]) => {
        if (realItems.has(name)) {
          return findDifferences(getSignature(item), getSignature(realItems.get(name)!), `${kind}s.${name}`);
        }
        const suggestion = findNearest(name, added);
        return `${kind}s.${name}: the server has no such ${kind}${suggestion ? `: it has ${quote(suggestion)}` : ""}`;
      }),
      ...added.length > 0 && !fake.partial
        ? [`${kind}s: the file lacks ${added.join(", ")}: if it is meant to, give it partial: true`]
        : [],
    ];
  };
  return [
    ...compare("tool", tools, real.tools ?? [], ({ inputSchema, outputSchema }) => ({
      input_schema: normalizeSchema(inputSchema),
      output_schema: normalizeSchema(outputSchema),
    })),
    ...compare("prompt", prompts, real.prompts ?? [], (prompt) => ({
      arguments: Object.fromEntries(
        filterObjects(prompt.arguments).map(({ name, required }) => [name, required ? "required" : "optional"]),
      ),
    })),
  ];
}

/** Removes annotations and empty `required` or `properties` from `schema`, and sorts its unordered lists. */
function normalizeSchema(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(normalizeSchema);
  if (!isJsonObject(schema)) return schema;
  return Object.fromEntries(
    Object.entries(schema).flatMap(([key, value]) => {
      if (
        ANNOTATION_KEYWORDS.includes(key) || (key === "required" || key === "properties") && /^..$/.test(toJson(value))
      ) return [];
      if (UNORDERED_KEYWORDS.includes(key) && Array.isArray(value)) return [[key, value.toSorted()]];
      if (!NAME_MAP_KEYWORDS.includes(key) || !isJsonObject(value)) {
        return [[key, /^(const|default)$/.test(key) ? value : normalizeSchema(value)]];
      }
      return [[key, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, normalizeSchema(each)]))]];
    }),
  );
}

function findDifferences(fakeValue: unknown, realValue: unknown, path: string): string[] {
  if (isJsonObject(fakeValue) && isJsonObject(realValue)) {
    return Object.keys({ ...fakeValue, ...realValue }).flatMap((key) =>
      findDifferences(fakeValue[key], realValue[key], `${path}.${key}`)
    );
  }
  const [a, b] = [fakeValue, realValue].map((value) =>
    value === undefined ? "none" : toCanonicalJson({ value }).slice(9, -1)
  );
  return a === b ? [] : [`${path}: the file has ${truncate(a, 200)}, and the server has ${truncate(b, 200)}`];
}
