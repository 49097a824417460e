// Request validation that several vendors share. Each check throws a `WireError`.
import { asObject, asString } from "../../json/coerce.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { throwInvalidField, WireError } from "./wire.ts";

/** Throws a `WireError` for the field at `path`. */
export function throwValidationError(path: string, cause: string): never {
  throw new WireError(`${path} ${cause}`, "vendor_rule_violation", path);
}

/** Requires `name` to be 1 to 128 letters, digits, `_` and `-`. */
export function checkToolName(name: unknown, path: string): void {
  if (typeof name !== "string" || !/^[\w-]{1,128}$/.test(name)) {
    throwInvalidField(path, name, "a tool's name of letters, digits, _ and -");
  }
}

/** Requires tool names to be unique. */
export function checkUniqueToolNames({ tools }: Conversation): void {
  const names = new Set<string>();
  for (const { name } of tools) {
    if (names.size === names.add(name).size) throwValidationError("tools", `has ${quote(name)} twice`);
  }
}

/** Requires `name`, if it is a string, to be one of the request's tools. */
export function checkToolChoice(name: unknown, path: string, { tools }: Conversation): void {
  const names = tools.map(({ name }) => name);
  if (typeof name !== "string" || names.includes(name)) return;
  throwValidationError(
    path,
    `names ${quote(name)}, which is not on offer${
      names.length > 0 ? `: ${truncate(formatSuggestion(name, names), 300)}` : ""
    }`,
  );
}

/** Requires `value`, if it is present, to be a number from 0 to `max`. */
export function checkTemperature(value: unknown, path: string, max: number): void {
  if (value != null && !(typeof value === "number" && value >= 0 && value <= max)) {
    throwInvalidField(path, value, `a number from 0 to ${max}`);
  }
}

/** Requires `additionalProperties: false` on every object. With `requireAllFields`, no property may be optional. */
export function checkStrictSchema(schema: unknown, path: string, schemaName: unknown, requireAllFields: boolean): void {
  if (!isJsonObject(schema)) return;
  const { type, properties, required, additionalProperties = true } = schema;
  const suffix = typeof schemaName === "string"
    ? `, in the strict schema of ${quote(schemaName)}`
    : ", in a strict schema";
  if ([type].flat().includes("object")) {
    if (additionalProperties === true) throwValidationError(path, `needs additionalProperties: false${suffix}`);
    const optionalKey = requireAllFields &&
      Object.keys(asObject(properties)).find((key) => ![required].flat().includes(key));
    if (optionalKey) {
      throwValidationError(
        `${path}.required`,
        `lacks ${quote(optionalKey)}${suffix}: every field must be required, and may be null`,
      );
    }
  }
  checkStrictSchema(schema.items, `${path}.items`, schemaName, requireAllFields);
  for (const key of ["properties", "$defs", "definitions", "anyOf"]) {
    for (const [name, inner] of Object.entries(schema[key] ?? {})) {
      checkStrictSchema(inner, `${path}.${key}.${name}`, schemaName, requireAllFields);
    }
  }
}

/** The tool calls that have no result yet. */
export class PendingCalls {
  readonly #pending = new Map<string, { path: string; name: unknown }[]>();

  add(id: unknown, name: unknown, path: string): void {
    this.#pending.set(asString(id) ?? "", [...this.#pending.get(asString(id) ?? "") ?? [], {
      path,
      name: asString(name),
    }]);
  }

  /** Removes the pending call `id`, and returns whether there was one. */
  resolve(id: unknown): boolean {
    const calls = this.#pending.get(asString(id) ?? "");
    if (calls?.shift() && calls.length === 0) this.#pending.delete(asString(id) ?? "");
    return calls !== undefined;
  }

  /** Throws for a result that matches no pending call. */
  throwUnmatchedResult(id: unknown, path: string, expectedLocation: string): never {
    throwValidationError(
      path,
      `is a result for ${quote(asString(id) ?? "")}, which is no unanswered call ${expectedLocation}`,
    );
  }

  /** Throws for the first call that is still pending. */
  assertEmpty(expectedLocation: string): void {
    for (const [id, [{ path, name }]] of this.#pending) {
      throwValidationError(
        path,
        `has the call ${quote(id)}${name ? ` to ${name}` : ""}, which has no result ${expectedLocation}`,
      );
    }
  }
}
