/** A JSON object or a YAML map. */
export type JsonObject = Record<string, unknown>;

/** Whether a parsed value is a map, and so neither a list nor null. */
export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The objects in `value`, or none if it is not an array. */
export function filterObjects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isJsonObject) : [];
}
