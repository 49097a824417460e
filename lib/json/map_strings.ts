import { copyExactNumbers } from "./exact_numbers.ts";

/** Copies JSON data, applying `mapValue` to each string value and its path, and `mapKey` to each key. */
export function mapStrings<T>(
  data: T,
  mapValue: (text: string, path: readonly string[]) => string,
  mapKey?: (key: string) => string,
): T {
  const path: string[] = [];
  const copyValue = (value: unknown): unknown => {
    if (typeof value === "string") return mapValue(value, path);
    if (typeof value !== "object" || value === null || typeof (value as { toJSON?: unknown }).toJSON === "function") {
      return value;
    }
    const entries = Object.entries(value).map(([key, item]) => {
      path.push(key);
      const entry = [mapKey?.(key) ?? key, copyValue(item)];
      path.pop();
      return entry;
    });
    return copyExactNumbers(
      value,
      Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries),
    );
  };
  return copyValue(data) as T;
}

/** Collects the string values in JSON data, excluding keys. */
export function collectStrings(data: unknown, strings: string[] = []): string[] {
  if (typeof data === "string") strings.push(data);
  else if (typeof data === "object" && data !== null) {
    for (const item of Object.values(data)) collectStrings(item, strings);
  }
  return strings;
}
