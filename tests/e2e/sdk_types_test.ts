import assert from "node:assert/strict";
import { createMockLlm } from "../../mock_llm.ts";
import { assertExit, exec, ROOT } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { PLAYBOOK } from "../support/sdk_loops.ts";
import { APIS, ask, eventsOf, post } from "../support/wire.ts";

const TYPES = {
  "openai-chat": ["OpenAI.ChatCompletion", "OpenAI.ChatCompletionChunk", "{ error: OpenAI.ErrorObject }"],
  "openai-responses": [
    'Omit<OpenAI.Responses.Response, "output_text">',
    "Sent<OpenAI.Responses.ResponseStreamEvent>",
    "{ error: OpenAI.ErrorObject }",
  ],
  anthropic: ["Anthropic.Message", "Anthropic.RawMessageStreamEvent", "Anthropic.ErrorResponse"],
  gemini: ["Gemini", "Gemini", "{ error: { code: number; message: string; status: string } }"],
};

// Chat completions has no field for reasoning, so we send the one that compatible servers agree on.
const HEAD = `
import type OpenAI from "openai";
import type Anthropic from "@anthropic-ai/sdk";
import type { GenerateContentResponse } from "@google/genai";
type Sent<T> = T extends { response: infer R } ? Omit<T, "response"> & { response: Omit<R, "output_text"> }
  : T extends { type: "response.function_call_arguments.done" } ? T & { name: string } : T; // as Python's SDK has it
type Spelt<T> = T extends string ? \`\${T}\` : T extends object ? { [K in keyof T]: Spelt<T[K]> } : T;
type Gemini = Spelt<Pick<GenerateContentResponse, "candidates" | "usageMetadata" | "modelVersion" | "responseId">>;
`;

Deno.test("every reply, event and error has the type that its SDK declares", async () => {
  const turns = [...PLAYBOOK.replies, { content: "Cut", finish_reason: "length" }, { finish_reason: "content_filter" }];
  const lines = [];
  const declare = (type, value) => {
    const json = JSON.stringify(value, (key, item) => key === "reasoning_content" ? undefined : item);
    lines.push(`export const v${lines.length}: ${type} = ${json};`);
  };
  for (const api of APIS) {
    const [whole, event, error] = TYPES[api];
    lines.push("// @ts-expect-error: the type is found, and is not any");
    declare(whole, { stray: 1 });
    for (const turn of turns) {
      const llm = createMockLlm({ turns: [{ ...turn, fail: [{ status: 500 }] }] });
      declare(error, await (await ask(llm, api)).json());
      declare(whole, await (await ask(llm, api)).json());
      const streamed = await ask(llm, api, { stream: true, extra: { stream_options: { include_usage: true } } });
      for (const each of eventsOf(await streamed.text())) declare(event, each);
    }
  }
  const llm = createMockLlm();
  const answer = async (path, body) => await (await post(llm, path, body)).json();
  declare("OpenAI.CreateEmbeddingResponse", await answer("/v1/embeddings", { model: "m", input: "a", dimensions: 2 }));
  declare(
    "Anthropic.MessageTokensCount",
    await answer("/v1/messages/count_tokens", { model: "m", messages: [{ role: "user", content: "a" }] }),
  );
  const model = await (await llm.fetch("http://mock/v1/models/m")).json();
  declare("OpenAI.Model & Anthropic.ModelInfo & { name: string; supportedGenerationMethods: string[] }", model);

  assert.ok(lines.length > 150);
  using dir = folder({ "replies.ts": HEAD + lines.join("\n") });
  assertExit(await exec([Deno.execPath(), "check", "--config", `${ROOT}deno.json`, dir.path("replies.ts")]));
});
