// JavaScript cannot distinguish 1.0 from 1 or represent 9007199254740993, but matchers and rewritten inputs must.
// Parsed data stays plain: a WeakMap stores the exact text of such numbers by containing array or object.
import type { JsonObject } from "./json_object.ts";

const exactNumbers = new WeakMap<object, Map<string, string>>();

/** Records `source`, the decimal text of `container[key]`, if it differs from JavaScript's formatting. */
export function setExactNumber(container: object, key: string, source: string): void {
  const form = /^(0|-?[1-9]\d*)$/.test(source) || !Number.isFinite(+source) ? source : formatFloat(+source);
  if (form === String(+source)) return;
  if (!exactNumbers.has(container)) exactNumbers.set(container, new Map());
  exactNumbers.get(container)!.set(key, form);
}

/** The recorded text of the number at `container[key]`, unless there is none or the value has changed. */
export function getExactNumber(container: object, key: string): string | undefined {
  const form = exactNumbers.get(container)?.get(key);
  return form !== undefined && +form === (container as JsonObject)[key] ? form : undefined;
}

/** Gives `copy` the exact numbers of `original`, and returns it. */
export function copyExactNumbers<T extends object>(original: object, copy: T): T {
  if (exactNumbers.has(original)) exactNumbers.set(copy, exactNumbers.get(original)!);
  return copy;
}

/** Spreads `fields` over `base`, keeping the exact numbers of both. */
export function mergeObjects(base: JsonObject, fields: JsonObject): JsonObject {
  const merged = { ...base, ...fields };
  const inherited = [...exactNumbers.get(base) ?? []].filter(([key]) => !Object.hasOwn(fields, key));
  exactNumbers.set(merged, new Map([...inherited, ...exactNumbers.get(fields) ?? []]));
  return merged;
}

/** Formats a float as skilltest and oneharness do. */
function formatFloat(value: number): string {
  const magnitude = Math.abs(value);
  if (magnitude === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  if (magnitude < 1e-5 || magnitude >= 1e16) return value.toExponential();
  return Number.isInteger(value) ? `${value}.0` : String(value);
}
