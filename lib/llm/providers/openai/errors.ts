import type { JsonObject } from "../../../json/json_object.ts";
import type { Api, ApiError } from "../api.ts";

/** Renders the error body that all of OpenAI's APIs share. */
export function renderOpenaiError({ status, message, code, param }: ApiError): JsonObject {
  const defaultCode = status === 429 ? "rate_limit_exceeded" : status === 401 ? "invalid_api_key" : null;
  const type = code === "insufficient_quota"
    ? code
    : status >= 500
    ? "server_error"
    : status === 429
    ? "rate_limit_error"
    : "invalid_request_error";
  return { error: { message, type, param: param ?? null, code: code ?? defaultCode } };
}

/** Creates OpenAI's named faults. `overflowMessage` and `param`, for `context_overflow`, differ between its APIs. */
export function createOpenaiFaults(overflowMessage: string, param: string): Api["faults"] {
  return {
    rate_limit: {
      status: 429,
      message: "Rate limit reached for requests. Please try again in 10ms.",
      retry_after_ms: 10,
      headers: { "x-ratelimit-remaining-requests": "0", "x-ratelimit-reset-requests": "10ms" },
    },
    context_overflow: { status: 400, code: "context_length_exceeded", message: overflowMessage, param },
    overloaded: { status: 503, code: "server_is_overloaded", message: "The engine is currently overloaded." },
    invalid_key: { status: 401, message: "Incorrect API key provided." },
  };
}
