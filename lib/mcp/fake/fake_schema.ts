import * as z from "zod/mini";
import { isJsonObject } from "../../json/json_object.ts";
import { bindSchema } from "../../config/schema/bind_schema.ts";
import {
  base64Schema,
  createIntegerSchema,
  createObjectCheck,
  getPresentKeys,
  jsonObjectSchema,
  jsonSchema,
  nonEmptyTextSchema,
  type Schema,
  textSchema,
} from "../../config/schema/schema_parts.ts";
import {
  blockSchema,
  checkToolStubs,
  resourceContentsSchema,
  RESULT_KEYS,
  stubMapSchema,
  stubsSchema,
} from "../../mocks/formats/stub_schema.ts";
import type { Icon, McpFake } from "./fake.ts";

const validAnswer = createObjectCheck((map, report) => {
  const { result, stub } = map;
  if (result !== undefined && stub !== undefined) report("cannot stand beside result", "stub");
  checkToolStubs(map, report);
  const isStub = isJsonObject(result) && RESULT_KEYS.some((key) => key !== "output" && key in result) &&
    !(Array.isArray(result.content) && result.content.length === 0) &&
    stubMapSchema.safeParse(Object.fromEntries(Object.entries(result).filter(([key]) => !key.startsWith("delay"))))
      .success;
  if (isStub) {
    report("is JSON, but reads as a stub: put it under stub, or for just this JSON write stub: { json: … }", "result");
  }
}, "invalid_result");

const objectSchema = z.optional(jsonObjectSchema.check(createObjectCheck(({ type }, report) => {
  if (type !== "object") report("must be a JSON Schema with type: object, and its fields under properties");
}, "invalid_json_schema")));

const iconSchema: Schema<Icon> = z.strictObject({
  src: textSchema,
  mimeType: z.optional(textSchema),
  sizes: z.optional(z.array(textSchema)),
  theme: z.optional(z.enum(["light", "dark"])),
});

const [icons, optionalObject, unlisted] = [
  z.optional(z.array(iconSchema)),
  z.optional(jsonObjectSchema),
  z.optional(z.boolean()),
];

const listingShape = {
  title: z.optional(textSchema),
  description: z.optional(textSchema),
  icons,
  _meta: optionalObject,
};

const toolListingShape = {
  ...listingShape,
  input_schema: objectSchema,
  output_schema: objectSchema,
  annotations: optionalObject,
};

const resourceListingShape = {
  name: z.optional(nonEmptyTextSchema),
  ...listingShape,
  mime_type: z.optional(nonEmptyTextSchema),
  size: z.optional(createIntegerSchema(0, Number.MAX_SAFE_INTEGER)),
  annotations: optionalObject,
};

const promptListingShape = {
  ...listingShape,
  arguments: z.optional(z.array(
    z.strictObject({
      name: nonEmptyTextSchema,
      description: z.optional(textSchema),
      required: z.optional(z.boolean()),
    }),
  )),
};

const createChangesSchema = <Shape extends z.core.$ZodShape>(shape: Shape) =>
  z.optional(z.record(z.string(), z.union([z.boolean(), z.strictObject(shape)])));

const [stubTextSchema] = stubsSchema.def.options;
const stubForms = [
  stubTextSchema,
  z.safeExtend(stubMapSchema, {
    _meta: optionalObject,
    progress: z.optional(z.array(z.strictObject({
      progress: z.number(),
      total: z.optional(z.number()),
      message: z.optional(textSchema),
      _meta: optionalObject,
    }))),
    list_changed: z.optional(z.strictObject({
      tools: createChangesSchema(toolListingShape),
      resources: createChangesSchema(resourceListingShape),
      prompts: createChangesSchema(promptListingShape),
    })),
  }),
] as const;

const answerShape = {
  result: z.optional(jsonSchema),
  stub: z.optional(z.union([...stubForms, z.array(z.union(stubForms)).check(z.minLength(1))])),
};

const tool = z.strictObject({
  ...toolListingShape,
  unlisted,
  ...answerShape,
  calls: z.optional(z.array(
    z.strictObject({ arguments: jsonObjectSchema, ...answerShape }).check(
      validAnswer,
      createObjectCheck(({ result, stub }, report) => {
        if (result === undefined && stub === undefined) report("has no answer: give result or stub");
      }, "missing_key"),
    ),
  )),
}).check(validAnswer);

const resource = z.strictObject({
  ...resourceListingShape,
  text: z.optional(textSchema),
  blob: z.optional(base64Schema),
  file: z.optional(nonEmptyTextSchema),
  contents: z.optional(z.array(resourceContentsSchema)),
  result_meta: optionalObject,
  unlisted,
}).check(createObjectCheck((map, report) => {
  const [first, ...others] = getPresentKeys(map, ["text", "blob", "file", "contents"]);
  for (const key of others) report(`cannot stand beside ${first}`, key);
}, "conflicting_keys"));

const messages = z.union([
  textSchema,
  z.array(z.strictObject({ role: z.enum(["user", "assistant"]), content: blockSchema })),
]);

const prompt = z.strictObject({
  ...promptListingShape,
  unlisted,
  messages: z.optional(messages),
  calls: z.optional(
    z.array(
      z.strictObject({
        arguments: z.record(z.string(), textSchema),
        messages,
        description: z.optional(textSchema),
        _meta: optionalObject,
      }),
    ),
  ),
});

/** Creates a check that reports `message` for each key that does not match `pattern`. */
export function requireKeyPattern(pattern: RegExp, message: string): z.core.$ZodCheck<unknown> {
  return createObjectCheck((map, report) => {
    for (const key in map) if (!pattern.test(key)) report(message, key);
  }, "invalid_key");
}

/** The keys of an `McpFake`. */
export const fakeShape = {
  instructions: z.optional(textSchema),
  icons,
  tools: z.optional(
    z.record(z.string(), tool).check(requireKeyPattern(/^\S+$/, "is no tool's name: it holds a space")),
  ),
  resources: z.optional(
    z.record(z.string(), z.union([textSchema, resource]))
      .check(requireKeyPattern(/^[a-z][\w+.-]*:/i, "is no URI: start it with a scheme, as in file:///notes.md")),
  ),
  prompts: z.optional(z.record(z.string(), z.union([textSchema, prompt]))),
  partial: z.optional(z.boolean()),
};

/** An `McpFake`. */
export const fakeSchema: Schema<McpFake> = bindSchema<McpFake>()(
  z.strictObject({ ...fakeShape, $schema: z.optional(z.string()) }),
);
