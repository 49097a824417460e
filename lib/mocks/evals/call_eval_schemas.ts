import * as z from "zod/mini";
import { fieldsSchema } from "../../config/schema/predicate_schema.ts";
import { bindSchema } from "../../config/schema/bind_schema.ts";
import { createIntegerSchema, nonEmptyTextSchema, type Schema, textSchema } from "../../config/schema/schema_parts.ts";
import type { CallEval } from "./score_eval.ts";

const name = z.nullish(textSchema);

/** Makes the schema of one type of eval. */
export function createEvalSchema<Type extends string, Rest extends z.core.$ZodLooseShape>(
  type: Type,
  shape: Rest,
): z.ZodMiniObject<{ type: z.ZodMiniLiteral<Type>; name: typeof name } & Rest, z.core.$strict> {
  return z.strictObject({ type: z.literal(type), name, ...shape });
}

const where = z.optional(fieldsSchema);

/** The types of `CallEval`. */
export const callEvalSchemas = [
  createEvalSchema("called", { mock: nonEmptyTextSchema, times: z.nullish(createIntegerSchema(1)), where }),
  createEvalSchema("not_called", { mock: nonEmptyTextSchema, where }),
  createEvalSchema("called_in_order", { mocks: z.array(nonEmptyTextSchema).check(z.minLength(1)) }),
] as const;

/** A `CallEval`. */
export const callEvalSchema: Schema<CallEval> = bindSchema<CallEval>()(z.discriminatedUnion("type", callEvalSchemas));
