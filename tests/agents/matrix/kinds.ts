// The kinds that the matrix must cover, such as `steps.expect=blocked`, `evals(called).times` or `deny of read`.
import * as z from "zod/mini";
import { createCaseSchema } from "../../../lib/case/case_schema.ts";
import { OPERATION_FIELDS } from "../../../lib/core/operations.ts";
import { ACTIONS } from "../../../lib/mocks/engine/declarations.ts";
import { declarationsSchema } from "../../../lib/mocks/formats/declaration_schema.ts";
import { getVerdict, listSteps } from "./verdicts.ts";

const CASE_SCHEMA = z.toJSONSchema(createCaseSchema(declarationsSchema));

/** Keys whose own keys decide no verdict: MCP's content blocks, a judge's threshold, and nested steps. */
const LEAF_KINDS = ["mocks.stub.content", "evals(numeric).comparator", "steps.subagent.steps"];

/** Keys that only label a result. */
const LABEL_KIND = /^evals\(\w+\)\.name$/;

/** The schemas that a value of `schema` may have, through references, unions and lists. */
function listVariants(schema) {
  if (schema.$ref) return listVariants(CASE_SCHEMA.$defs[schema.$ref.split("/").at(-1)]);
  const members = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? (schema.items && [schema.items]);
  return members?.flatMap(listVariants) ?? [schema];
}

/** Each key and each enumerated value below `schema`. */
function listSchemaKinds(schema, kind) {
  if (LEAF_KINDS.includes(kind)) return [];
  return listVariants(schema).flatMap(({ properties = {}, enum: values = [] }) => {
    const { type, ...keys } = properties;
    const prefix = type ? `${kind}(${type.const})` : kind;
    return [
      ...type ? [prefix] : [],
      ...values.map((value) => `${kind}=${value}`),
      ...Object.entries(keys).flatMap((
        [key, each],
      ) => [`${prefix}.${key}`, ...listSchemaKinds(each, `${prefix}.${key}`)]),
    ];
  });
}

/** Each key and each value below `value`, named as by `listSchemaKinds`. */
function listValueKinds(value, kind) {
  if (Array.isArray(value)) return value.flatMap((item) => listValueKinds(item, kind));
  if (typeof value !== "object") return [`${kind}=${value}`];
  const prefix = value.type ? `${kind}(${value.type})` : kind;
  return [
    prefix,
    ...Object.entries(value).filter(([, each]) => each !== undefined)
      .flatMap(([key, each]) => [`${prefix}.${key}`, ...listValueKinds(each, `${prefix}.${key}`)]),
  ];
}

function getActionKind({ match: { tool, program, from }, ...declaration }) {
  const action = Array.isArray(declaration.stub) ? "stub sequence" : ACTIONS.find((key) => key in declaration) ?? "spy";
  return `${action} of ${program ? `program from ${from ?? "tool"}` : tool?.includes(".") ? "mcp" : tool}`;
}

/** Every kind, from the case's schema and the registries of actions and tools. */
export function listRequiredKinds() {
  const schemaKinds = ["steps", "evals", "mocks"].flatMap((key) => listSchemaKinds(CASE_SCHEMA.properties[key], key));
  const sources = schemaKinds.flatMap((kind) => /^mocks\.match\.from=(.*)/.exec(kind)?.[1] ?? []);
  const targets = ["bash", ...Object.keys(OPERATION_FIELDS), "mcp", ...sources.map((from) => `program from ${from}`)];
  const actionKinds = [...ACTIONS, "stub sequence", "spy"].flatMap((action) =>
    targets.map((target) => `${action} of ${target}`)
  );
  return [...new Set([...schemaKinds.filter((kind) => !LABEL_KIND.test(kind)), ...actionKinds])];
}

/** The expected status of each step and eval of `row`, with the kinds that it and the row's mocks use. */
export function listUses({ steps, evals = [], mocks = [] }) {
  const mockKinds = [...listValueKinds(mocks, "mocks"), ...mocks.map(getActionKind)];
  return [...listSteps(steps).map(({ step }) => [step, "steps"]), ...evals.map((config) => [config, "evals"])]
    .map(([check, key]) => ({
      status: getVerdict(check).status,
      kinds: [...listValueKinds(check, key), ...mockKinds],
    }));
}
