import * as z from "zod/mini";
import { PREDICATE_FORMS } from "../matching/predicate.ts";
import { createPredicateShape, requireAnyForm } from "../config/schema/predicate_schema.ts";
import { bindSchema } from "../config/schema/bind_schema.ts";
import {
  createIntegerSchema,
  createObjectCheck,
  createTextCheck,
  forbidTogether,
  getPresentKeys,
  nonEmptyTextSchema,
  type Schema,
  textSchema,
} from "../config/schema/schema_parts.ts";
import { playbookSchema } from "../llm/playbook/playbook_schema.ts";
import { fakeShape, requireKeyPattern } from "../mcp/fake/fake_schema.ts";
import type { MockDecl } from "../mocks/engine/declarations.ts";
import { callEvalSchemas, createEvalSchema } from "../mocks/evals/call_eval_schemas.ts";
import type { CASE_KEYS } from "../mocks/formats/parse_mocks.ts";
import { agentsSchema, machineShape } from "./machine_settings.ts";
import { pluginsSchema } from "./plugins/plugin_reference.ts";
import { predicateSchema, stepsSchema } from "./steps_schema.ts";
import { type Case, COMPARATORS } from "./case.ts";

const filePathCheck = createTextCheck((path, report) => {
  if (path.includes("\0")) report("contains a NUL character");
  else if (path.startsWith("!")) {
    report("starts with !, and a glob cannot be negated: use exists: false, or start with ./");
  } else if (/^\$\{?[A-Z_]+\}?\//.test(path)) {
    report("starts with a variable, which is not expanded: use ~/ or a relative path");
  } else if (/[^/{,]\*\*|\*\*[^/,}]/.test(path)) {
    report("has ** inside a name, where it does not cross directories: write **/*.log for any depth, or *.log");
  } else if (path.includes("\\")) report("holds a backslash: separate folders with /");
}, "invalid_path");

const evalSchema = z.discriminatedUnion("type", [
  ...callEvalSchemas,
  createEvalSchema("model_saw", createPredicateShape(textSchema)).check(requireAnyForm()),
  createEvalSchema("model_never_saw", createPredicateShape(textSchema)).check(requireAnyForm()),
  createEvalSchema("output", createPredicateShape(textSchema)).check(requireAnyForm()),
  createEvalSchema("hook_ran", {
    event: nonEmptyTextSchema,
    command: z.optional(predicateSchema),
    times: z.optional(createIntegerSchema(0)),
    ...createPredicateShape(textSchema),
  }),
  createEvalSchema("file", {
    path: nonEmptyTextSchema.check(filePathCheck),
    exists: z.optional(z.boolean()),
    ...createPredicateShape(textSchema),
  })
    .check(createObjectCheck((assertion, report) => {
      if (assertion.exists === false) {
        for (const form of getPresentKeys(assertion, PREDICATE_FORMS)) {
          report("cannot stand beside exists: false", form);
        }
      }
    }, "conflicting_keys")),
  createEvalSchema("boolean", { criterion: textSchema, expected: z.optional(z.boolean()) }),
  createEvalSchema("numeric", {
    criterion: textSchema,
    min: z.number(),
    max: z.number(),
    threshold: z.number(),
    comparator: z.optional(z.enum(COMPARATORS)),
  }),
]);

const serverSchema = z.strictObject({
  ...fakeShape,
  command: z.optional(z.array(textSchema).check(z.minLength(1))),
  env: z.optional(z.record(z.string(), textSchema)),
}).check(
  forbidTogether("command", Object.keys(fakeShape)),
  createObjectCheck(({ command, env }, report) => {
    if (env && !command) report("needs command beside it", "env");
  }, "missing_key"),
);

const mcpSchema = z.record(z.string(), z.union([nonEmptyTextSchema, serverSchema]))
  .check(requireKeyPattern(/^(?!.*__)[a-z\d][\w-]*$/i, "is no server's name: use letters, digits, - and single _"));

/** A `Case`, given the schema of its `mocks`. */
export function createCaseSchema(mocks: Schema<MockDecl[]>): Schema<Case> {
  return bindSchema<Case>()(z.strictObject(
    {
      name: z.optional(textSchema),
      agents: z.optional(agentsSchema),
      input: z.optional(textSchema),
      steps: z.optional(stepsSchema),
      skill: z.optional(nonEmptyTextSchema),
      plugins: z.optional(pluginsSchema),
      mcp: z.optional(mcpSchema),
      user: z.nullish(
        z.strictObject({
          persona: textSchema,
          done_when: z.nullish(textSchema),
          max_turns: z.nullish(createIntegerSchema(0)),
        }),
      ),
      spy: z.optional(z.boolean()),
      workspace: z.optional(nonEmptyTextSchema),
      ...machineShape,
      llm: z.optional(z.union([z.string().check(z.minLength(1)), playbookSchema])),
      exit_code: z.optional(createIntegerSchema(0, 255)),
      mocks: z.nullish(mocks),
      evals: z.nullish(z.array(evalSchema)),
      $schema: z.optional(z.string()),
    } satisfies Record<typeof CASE_KEYS[number] | "mocks", Schema>,
  ));
}
