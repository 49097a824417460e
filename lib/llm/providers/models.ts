import type { JsonObject } from "../../json/json_object.ts";
import { CREATED, type Endpoint } from "./api.ts";

/** The model name used if a request has none. */
export const DEFAULT_MODEL = "mock-model";

/** The model list, which has the same path at every vendor. */
export const MODELS: Endpoint = {
  method: "GET",
  pathPattern: /\/models(\/[^/]+)?$/,
  displayPath: "/v1/models",
  name: "models",
  respond: (_, path) => describeModels(path),
};

/** Describes one model or the list, with the union of OpenAI's, Anthropic's and Gemini's fields. Any name exists. */
function describeModels(path: string): JsonObject {
  const requestedName = /\/models\/([^/]+)$/.exec(path)?.[1];
  const id = requestedName?.replace(/%3A/gi, ":") ?? DEFAULT_MODEL;
  const model = {
    id,
    object: "model",
    created: CREATED,
    owned_by: "understudy",
    type: "model",
    display_name: id,
    created_at: new Date(CREATED * 1000).toISOString(),
    lifecycle: "active",
    capabilities: null,
    deprecated_at: null,
    retires_at: null,
    line: null,
    max_input_tokens: null,
    max_tokens: null,
    name: `models/${id}`,
    supportedGenerationMethods: ["generateContent", "countTokens"],
  };
  return requestedName
    ? model
    : { object: "list", data: [model], models: [model], has_more: false, first_id: id, last_id: id };
}
