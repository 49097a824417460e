import * as z from "zod/mini";
import {
  createPatternSchema,
  createPredicateShape,
  createSubstringSchema,
  requireAnyForm,
} from "../../config/schema/predicate_schema.ts";
import { bindSchema } from "../../config/schema/bind_schema.ts";
import { createObjectCheck, getPresentKeys, jsonObjectSchema, type Schema } from "../../config/schema/schema_parts.ts";
import { ACTIONS } from "../engine/declarations.ts";
import { denyMapSchema, requireAnyCriterion, ruleStubSchema } from "./declaration_schema.ts";
import type { Ruleset } from "./ruleset.ts";

const { pattern: regex, ...forms } = createPredicateShape(z.string());
const predicate = z.strictObject({ ...forms, regex }).check(requireAnyForm(["equals", "contains", "regex"]));

const matchShape = {
  tool: z.nullish(z.string().check(z.minLength(1))),
  tool_regex: z.nullish(createPatternSchema(z.string())),
  event_contains: z.nullish(createSubstringSchema(z.string())),
  event_regex: z.nullish(createPatternSchema(z.string())),
  input: z.optional(z.record(z.string(), predicate)),
};

const actions = {
  stub: ruleStubSchema,
  deny: denyMapSchema,
  rewrite: z.strictObject({ input: jsonObjectSchema, message: z.nullish(z.string()) }),
};

type OneAction = { [K in keyof typeof actions]: Record<K, z.output<typeof actions[K]>> }[keyof typeof actions];

const action = z.partial(z.strictObject(actions)).check(createObjectCheck((value, report) => {
  if (getPresentKeys(value, ACTIONS).length !== 1) report(`must have exactly one of ${ACTIONS.join(", ")}`);
}, "one_key_required")) as Schema as Schema<OneAction>;

/** A `Ruleset`. */
export const rulesetSchema: Schema<Ruleset> = bindSchema<Ruleset>()(z.strictObject({
  rules: z.array(
    z.strictObject({ match: z.strictObject(matchShape).check(requireAnyCriterion(Object.keys(matchShape))), action }),
  ),
}));
