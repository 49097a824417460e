import * as z from "zod/mini";
import { ASIDE_KINDS } from "../../core/aside_kinds.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { splitMcpName } from "../../core/mcp_names.ts";
import { PREDICATE_FORMS } from "../../matching/predicate.ts";
import { createPredicateShape, createSubstringSchema } from "../../config/schema/predicate_schema.ts";
import { bindSchema } from "../../config/schema/bind_schema.ts";
import {
  base64Schema,
  createCheck,
  createIntegerSchema,
  createObjectCheck,
  createTextCheck,
  forbidTogether,
  getPresentKeys,
  jsonObjectSchema,
  nonEmptyTextSchema,
  requireOneOf,
  type Schema,
  textOrJsonSchema,
  textSchema,
} from "../../config/schema/schema_parts.ts";
import { PORTABLE_KINDS } from "../../core/portable_call.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { getErrorMessage, quote } from "../../util/text.ts";
import { FAULT_NAMES, type FaultName } from "../providers/api.ts";
import { APIS } from "../providers/routes.ts";
import { type Playbook, TEXT_CONDITIONS, type TextCondition } from "./playbook.ts";

const pointerSchema = z.string().check(createTextCheck((value, reportIssue) => {
  if (!/^\d*(\/|$)/.test(value) || /~(?![01])/.test(value)) reportIssue("is not a JSON pointer, such as /items/0/id");
}));

/** The schemas of the portable call keys that a case's steps share. */
export const portableShape = {
  read: z.optional(nonEmptyTextSchema),
  write: z.optional(z.strictObject({ path: nonEmptyTextSchema, content: textSchema })),
  edit: z.optional(z.strictObject({ path: nonEmptyTextSchema, old: nonEmptyTextSchema, new: textSchema })),
  skill: z.optional(nonEmptyTextSchema),
  mcp: z.optional(
    z.string().check(createTextCheck((name, reportIssue) => {
      if (!splitMcpName(name)) reportIssue("must be SERVER.TOOL, such as github.create_issue");
    })),
  ),
  question: z.optional(z.strictObject({
    text: nonEmptyTextSchema,
    options: z.array(nonEmptyTextSchema).check(
      z.minLength(1),
      createCheck(Array.isArray, (options, reportIssue) =>
        options.forEach((option, index) => {
          if (typeof option === "string" && options.indexOf(option) < index) {
            reportIssue("repeats an earlier option", index);
          }
        })),
    ),
  })),
};

const callSchema = z.strictObject({
  name: z.optional(nonEmptyTextSchema),
  namespace: z.optional(nonEmptyTextSchema),
  shell: z.optional(nonEmptyTextSchema),
  ...portableShape,
  subagent: z.optional(z.strictObject({ prompt: nonEmptyTextSchema, name: z.optional(nonEmptyTextSchema) })),
  arguments: z.nullish(z.union([jsonObjectSchema, z.string()])),
  arguments_from_tool_result: z.optional(z.record(z.string(), pointerSchema)),
  input: z.optional(textSchema),
}).check(
  requireOneOf("name", ...PORTABLE_KINDS),
  forbidTogether("namespace", [...PORTABLE_KINDS]),
  forbidTogether("input", [...PORTABLE_KINDS, "arguments", "arguments_from_tool_result"]),
  createObjectCheck((map, reportIssue) => {
    const [other] = getPresentKeys(map, [...PORTABLE_KINDS, "arguments_from_tool_result"]);
    if (other && typeof map.arguments === "string") reportIssue(`must be a map beside ${other}`, "arguments");
  }),
);

const headersSchema = z.record(z.string(), textSchema).check(createObjectCheck((map, reportIssue) => {
  for (const [name, value] of Object.entries(map)) {
    if (!/^[\w-]+$/.test(name) || /[^ -~]/.test(String(value))) {
      reportIssue("is no header: use printable ASCII on one line", name);
    } else if (/^(content-(length|encoding)|transfer-encoding|connection)$/i.test(name)) {
      reportIssue("is the server's to set", name);
    }
  }
}));

const errorShape = {
  retry_after_ms: z.optional(createIntegerSchema(0)),
  message: z.optional(textSchema),
  code: z.optional(nonEmptyTextSchema),
  headers: z.optional(headersSchema),
};

const faultSchema = z.strictObject({
  error: z.optional(z.enum(FAULT_NAMES)),
  status: z.optional(createIntegerSchema(400, 599)),
  ...errorShape,
  disconnect_after_chunks: z.optional(createIntegerSchema(0)),
  malformed: z.optional(z.literal(true)),
  times: z.optional(createIntegerSchema(1)),
}).check(
  requireOneOf("error", "status", "disconnect_after_chunks", "malformed"),
  forbidTogether("disconnect_after_chunks", Object.keys(errorShape)),
  forbidTogether("malformed", Object.keys(errorShape)),
);

const faultNameSchema = z.string().check(createTextCheck((name, reportIssue) => {
  if (!FAULT_NAMES.includes(name as FaultName)) {
    reportIssue(`is ${quote(name)}: ${formatSuggestion(name, FAULT_NAMES)}`);
  }
})) as Schema as Schema<FaultName>;

const tokenCountSchema = z.optional(createIntegerSchema(0));

const usageSchema = z.strictObject({
  prompt_tokens: tokenCountSchema,
  completion_tokens: tokenCountSchema,
  cached_tokens: tokenCountSchema,
  cache_write_tokens: tokenCountSchema,
  reasoning_tokens: tokenCountSchema,
});

const nativeSchema = z.record(z.string(), jsonObjectSchema).check(createObjectCheck((bodies, reportIssue) => {
  const names = APIS.map(({ name }) => name);
  for (const [name, body] of Object.entries(bodies)) {
    try {
      const api = APIS[names.indexOf(name)] ?? void reportIssue(`is no API: ${formatSuggestion(name, names)}`, name);
      if (api && isJsonObject(body) && !api.read(body)) reportIssue("is an error, and no reply: use fail", name);
    } catch (error) {
      reportIssue(getErrorMessage(error), name);
    }
  }
}));

const turnShape = {
  content: z.optional(textOrJsonSchema),
  reasoning: z.optional(textSchema),
  tool_calls: z.optional(z.array(callSchema)),
  strict: z.optional(z.boolean()),
  echo_tool_result: z.optional(z.boolean()),
  echo_system: z.optional(z.boolean()),
  finish_reason: z.optional(z.enum(["stop", "length", "content_filter"])),
  stop_sequence: z.optional(nonEmptyTextSchema),
  phase: z.optional(nonEmptyTextSchema),
  usage: z.optional(usageSchema),
  asked: z.optional(textSchema),
  native: z.optional(nativeSchema),
  response_id: z.optional(nonEmptyTextSchema),
  delay_ms: z.optional(createIntegerSchema(0)),
  chunk_delay_ms: z.optional(createIntegerSchema(0)),
  fail: z.optional(z.array(z.union([faultNameSchema, faultSchema]))),
};

const exclusiveContentChecks = [
  forbidTogether("echo_tool_result", ["content", "echo_system"]),
  forbidTogether("echo_system", ["content"]),
  forbidTogether("native", ["content", "reasoning", "tool_calls", "finish_reason", "echo_tool_result", "echo_system"]),
];
const turnListSchema = z.optional(z.array(z.strictObject(turnShape).check(...exclusiveContentChecks)));

const conditionSchema = z.optional(z.union([
  textSchema,
  z.strictObject({ ...createPredicateShape(textSchema), like: z.optional(textSchema) }).check(
    createObjectCheck((map, reportIssue) => {
      if (getPresentKeys(map, [...PREDICATE_FORMS, "like"]).length === 0) {
        reportIssue(`tests nothing: give one of ${PREDICATE_FORMS.join(", ")}, like`);
      }
    }),
  ),
]));
const conditionsSchema = z.strictObject({
  ...Object.fromEntries(TEXT_CONDITIONS.map((name) => [name, conditionSchema])) as Record<
    Exclude<TextCondition, "aside">,
    typeof conditionSchema
  >,
  aside: z.optional(z.enum(ASIDE_KINDS)),
  after_replies: z.optional(createIntegerSchema(0)),
}).check(forbidTogether("last_user", ["last_tool_result"]));

const matchRuleSchema = z.strictObject({
  when: z.optional(conditionsSchema),
  when_contains: z.optional(createSubstringSchema(textSchema)),
  replies: turnListSchema,
  sequence: turnListSchema,
  ...turnShape,
}).check(
  ...exclusiveContentChecks,
  ...["replies", "sequence"].map((list) =>
    createObjectCheck((rule, reportIssue) => {
      for (const key of rule[list] ? getPresentKeys(rule, Object.keys(turnShape)) : []) {
        reportIssue(`cannot stand beside ${list}: put it on each of those`, key);
      }
    })
  ),
  forbidTogether("replies", ["sequence"]),
  createObjectCheck(({ when, when_contains }, reportIssue) => {
    if (when_contains === undefined && !(isJsonObject(when) && getPresentKeys(when, Object.keys(when)).length > 0)) {
      reportIssue("has no condition, so it would answer everything: give when or when_contains");
    }
  }),
);

const packedVectorSchema = base64Schema.check(createTextCheck((value, reportIssue) => {
  if (Math.floor(value.replace(/=/g, "").length * 3 / 4) % 4 !== 0) {
    reportIssue("is not a whole number of 32-bit floats");
  }
}));

/** The schema of a `Playbook`. */
export const playbookSchema: Schema<Playbook> = bindSchema<Playbook>()(
  z.strictObject({
    match: z.optional(z.array(matchRuleSchema)),
    replies: turnListSchema,
    sequence: turnListSchema,
    turns: turnListSchema,
    strict: z.optional(z.boolean()),
    usage: z.optional(z.literal("estimate")),
    embeddings: z.optional(z.array(z.strictObject({
      input: textSchema,
      vector: z.union([z.array(z.number()).check(z.minLength(1)), packedVectorSchema]),
      model: z.optional(nonEmptyTextSchema),
    }))),
    _note: z.optional(z.unknown()),
    $schema: z.optional(z.string()),
  }).check(forbidTogether("replies", ["sequence", "turns"]), forbidTogether("sequence", ["turns"])),
);
