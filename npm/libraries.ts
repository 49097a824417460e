// CommonJS bundles cannot share code, so the libraries go into one, where they have the same `InputError`.
export * as mod from "../mod.ts";
export * as mock_llm from "../mock_llm.ts";
export * as mock_mcp from "../mock_mcp.ts";
export * as run from "../run.ts";
