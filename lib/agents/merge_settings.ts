import { isJsonObject, type JsonObject } from "../json/json_object.ts";
import type { HomeFile } from "./machine_profile.ts";

/** Adds the run's `own` settings to the `user`'s. Objects merge by key, and the user's items come first in a list. */
export function mergeSettings(
  user: JsonObject,
  own: JsonObject,
  { requiredKeys = [], appendedKeys = [] }: HomeFile = {},
): JsonObject {
  function mergeValues(userValue: unknown, ownValue: unknown, path: string[]): unknown {
    if (userValue === undefined || ownValue === undefined) return userValue ?? ownValue ?? null;
    const key = path.join(".");
    if (requiredKeys.includes(key)) return ownValue;
    if (appendedKeys.includes(key)) return `${userValue}\n\n${ownValue}`;
    if (Array.isArray(userValue) && Array.isArray(ownValue)) return [...new Set([...userValue, ...ownValue])];
    if (!isJsonObject(userValue) || !isJsonObject(ownValue)) return userValue;
    return Object.fromEntries(
      Object.keys({ ...userValue, ...ownValue }).map((name) => [
        name,
        mergeValues(userValue[name], ownValue[name], [...path, name]),
      ]),
    );
  }
  return mergeValues(user, own, []) as JsonObject;
}
