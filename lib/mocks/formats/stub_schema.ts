import * as z from "zod/mini";
import { isJsonObject, type JsonObject } from "../../json/json_object.ts";
import {
  base64Schema,
  createIntegerSchema,
  createObjectCheck,
  createTextCheck,
  getPresentKeys,
  jsonObjectSchema,
  jsonSchema,
  nonEmptyTextSchema,
  type ReportIssue,
  requireOneOf,
  type Schema,
  textSchema,
} from "../../config/schema/schema_parts.ts";
import type { ContentBlock } from "../engine/stub.ts";
import { checkPrintable } from "./stub_command.ts";

const printableSchema = z.string().check(createTextCheck((value, report) => {
  const issue = checkPrintable(value);
  if (issue) report(issue);
}, "invalid_stub"));

/** What a stubbed command prints, and how it exits. */
export const commandShape = { output: printableSchema, exit_code: z.optional(createIntegerSchema(0, 255)) };

const extras = { annotations: z.optional(jsonObjectSchema), _meta: z.optional(jsonObjectSchema) };
const createMediaBlockSchema = <T extends string>(type: T) =>
  z.strictObject({ type: z.literal(type), data: base64Schema, mimeType: nonEmptyTextSchema, ...extras });

/** One item of an MCP resource's `contents`. */
export const resourceContentsSchema = z.strictObject({
  uri: nonEmptyTextSchema,
  mimeType: z.optional(nonEmptyTextSchema),
  text: z.optional(textSchema),
  blob: z.optional(base64Schema),
  _meta: extras._meta,
}).check(requireOneOf("text", "blob")) as Schema<JsonObject>;

/** A `ContentBlock`. */
export const blockSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text"), text: textSchema, ...extras }),
  createMediaBlockSchema("image"),
  createMediaBlockSchema("audio"),
  z.strictObject({ type: z.literal("resource"), resource: resourceContentsSchema, ...extras }),
  z.looseObject({ type: z.literal("resource_link"), uri: nonEmptyTextSchema, name: nonEmptyTextSchema }),
]) as Schema<ContentBlock>;

/** The keys that give a stub its result. */
export const RESULT_KEYS = ["output", "error", "file", "json", "content"] as const;

/** The map form of a stub. */
export const stubMapSchema = z.strictObject({
  output: z.optional(printableSchema),
  error: z.optional(printableSchema),
  file: z.optional(nonEmptyTextSchema),
  json: z.optional(jsonSchema),
  content: z.optional(z.array(blockSchema)),
  delay_ms: z.optional(createIntegerSchema(0)),
  stderr: z.optional(printableSchema),
  exit_code: commandShape.exit_code,
}).check(createObjectCheck((map, report) => {
  const [first, ...others] = getPresentKeys(map, ["output", "error", "file"]);
  for (const key of others) report(`cannot stand beside ${first}`, key);
  if (map.error !== undefined && map.exit_code === 0) report("cannot be 0 beside error", "exit_code");
}, "conflicting_keys"));

const forms = [
  printableSchema.check(z.minLength(1, 'is empty: for no output, write { output: "" }')),
  stubMapSchema,
] as const;

/** A stub, or a sequence of them. */
export const stubsSchema = z.union([...forms, z.array(z.union(forms)).check(z.minLength(1))]);

/** Each stub under `stub`, followed by its path. */
export function listStubs({ stub }: { stub?: unknown }): [spec: unknown, ...path: PropertyKey[]][] {
  return Array.isArray(stub) ? stub.map((spec, i) => [spec, "stub", i]) : [[stub, "stub"]];
}

/** Reports each stub that has `stderr` or lacks a result. Only a program's stub may. */
export function checkToolStubs(owner: JsonObject, report: ReportIssue): void {
  for (const [spec, ...path] of listStubs(owner)) {
    if (!isJsonObject(spec)) continue;
    if (spec.stderr !== undefined) report("is only for a program's stub: put the text in output", ...path, "stderr");
    else if (RESULT_KEYS.every((key) => spec[key] === undefined)) {
      report("is missing: expected text, or one of error, file, json and content", ...path, "output");
    }
  }
}
