import * as z from "zod/mini";
import { createPredicateShape, requireAnyForm } from "../config/schema/predicate_schema.ts";
import { bindSchema } from "../config/schema/bind_schema.ts";
import {
  createIntegerSchema,
  createObjectCheck,
  createTextCheck,
  forbidTogether,
  getPresentKeys,
  jsonObjectSchema,
  nonEmptyTextSchema,
  requireOneOf,
  type Schema,
  textSchema,
} from "../config/schema/schema_parts.ts";
import { PORTABLE_KINDS } from "../core/portable_call.ts";
import { OUTCOMES } from "../core/tool_call.ts";
import { portableShape } from "../llm/playbook/playbook_schema.ts";
import { answerCheck, PERMISSION_ANSWERS } from "./question_step.ts";
import { CALL_KINDS, type Step } from "./step.ts";

const CALL_ONLY_KEYS = ["arguments", "input", "result", "exit_code", "error", "asked", "answer"];

const nonBlankTextSchema = textSchema.check(createTextCheck((value, report) => {
  if (value.trim() === "") report("is empty");
}, "too_small"));

/** A `FieldPredicate`. */
export const predicateSchema = z.union([
  textSchema,
  z.strictObject(createPredicateShape(textSchema)).check(requireAnyForm()),
]);

const stepSchema: Schema<Step> = bindSchema<Step>()(
  z.strictObject({
    user: z.optional(nonBlankTextSchema),
    say: z.optional(nonBlankTextSchema),
    compact: z.optional(z.literal(true)),
    shell: z.optional(z.union([nonBlankTextSchema, z.array(nonBlankTextSchema).check(z.minLength(1))])),
    ...portableShape,
    subagent: z.optional(z.strictObject({
      prompt: nonBlankTextSchema,
      name: z.optional(nonEmptyTextSchema),
      steps: z.optional(z.lazy((): Schema<Step[]> => stepsSchema)),
    })),
    tool: z.optional(nonEmptyTextSchema),
    arguments: z.optional(jsonObjectSchema),
    input: z.optional(textSchema),
    expect: z.optional(z.enum(OUTCOMES)),
    by: z.optional(
      z.strictObject({ hook: z.optional(predicateSchema), rule: z.optional(predicateSchema) }).check(
        requireOneOf("hook", "rule"),
      ),
    ),
    result: z.optional(predicateSchema),
    exit_code: z.optional(createIntegerSchema(0, 255)),
    error: z.optional(z.boolean()),
    asked: z.optional(z.boolean()),
    answer: z.optional(textSchema.check(z.meta({ anyOf: [{ enum: PERMISSION_ANSWERS }, { type: "string" }] }))),
  }).check(
    requireOneOf("user", "say", "compact", ...CALL_KINDS),
    answerCheck,
    forbidTogether("input", [...PORTABLE_KINDS, "arguments"]),
    createObjectCheck((map, report) => {
      const [kind] = getPresentKeys(map, ["user", "say", "compact"]);
      const isDenied = map.answer === "deny" && !map.question;
      for (const key of kind ? getPresentKeys(map, [...CALL_ONLY_KEYS, "expect"]) : []) {
        if (kind !== "user" || key !== "expect") report(`belongs beside a call, not beside ${kind}`, key);
        else if (map.expect !== "blocked") report("can only be blocked beside user", key);
      }
      if (map.by != null) {
        if (kind && kind !== "user") report(`belongs beside a call or user, not beside ${kind}`, "by");
        else if (kind && Object(map.by).rule != null) report("can only have hook beside user", "by");
        else if ((map.expect ?? "blocked") !== "blocked") report(`cannot stand beside expect: ${map.expect}`, "by");
        else if (isDenied) report("cannot stand beside answer: deny", "by");
      }
      if (map.exit_code != null && map.shell == null && !kind) {
        report("belongs beside shell: for any other call, use error", "exit_code");
      }
      if (map.error != null && map.shell != null) report("cannot stand beside shell: use exit_code", "error");
      const isBlocked = map.expect === "blocked" || map.by != null || isDenied && map.expect == null;
      for (const key of kind ? [] : getPresentKeys(map, ["exit_code", "error"])) {
        if (isBlocked || key === "exit_code" && map.expect === "rejected") {
          report(`cannot hold for a call that is ${isBlocked ? "blocked" : "rejected"}`, key);
        }
      }
      if (map.asked === false && map.answer != null) report("cannot stand beside asked: false", "answer");
    }, "conflicting_keys"),
  ),
);

/** A case's `steps`. */
export const stepsSchema: Schema<Step[]> = z.array(stepSchema).check(z.minLength(1));
