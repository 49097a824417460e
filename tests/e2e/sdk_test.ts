import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI, { AzureOpenAI } from "openai";
import { serve } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { KEY, LOOPS, OUTCOME, PLAYBOOK } from "../support/sdk_loops.ts";

const messages = [{ role: "user", content: "Hello there" }];
const journal = async (url) => (await (await fetch(`${url}/_understudy/requests`)).json()).requests;

for (const [client, loop] of Object.entries(LOOPS)) {
  Deno.test(`${client} finishes the tool loop through a 429, streamed and not`, async () => {
    const playbook = structuredClone(PLAYBOOK);
    playbook.replies[1].fail = [{ status: 429, retry_after_ms: 5 }];
    using dir = folder({ "playbook.json": playbook });
    await using server = await serve([dir.path("playbook.json")]);
    for (const stream of [false, true]) {
      assert.deepEqual(await loop({ url: server.url, stream }), OUTCOME);
      assert.deepEqual(
        (await journal(server.url)).map(({ status, entry }) => `${status} ${entry}`),
        ["200 replies[0]", "429 replies[1]", "200 replies[1]", "200 replies[2]"],
      );
      await (await fetch(`${server.url}/_understudy/reset`, { method: "POST" })).text();
    }
  });
}

Deno.test("each SDK raises its own error for a scripted status", async () => {
  using dir = folder({ "p.json": { turns: [{ fail: Array(3).fill({ status: 401, message: "bad key" }) }] } });
  await using server = await serve([dir.path("p.json")]);
  const { url } = server;
  await assert.rejects(
    new OpenAI({ apiKey: KEY, baseURL: url }).chat.completions.create({ model: "m", messages }),
    (error) => error instanceof OpenAI.AuthenticationError && error.code === "invalid_api_key",
  );
  await assert.rejects(
    new Anthropic({ apiKey: KEY, baseURL: url }).messages.create({ model: "m", max_tokens: 5, messages }),
    (error) => error instanceof Anthropic.AuthenticationError && error.error.error.message === "bad key",
  );
  const { models } = new GoogleGenAI({ apiKey: KEY, vertexai: false, httpOptions: { baseUrl: url } });
  await assert.rejects(models.generateContent({ model: "m", contents: "Hi" }), {
    status: 401,
    message: /UNAUTHENTICATED/,
  });
});

Deno.test("the SDKs' side routes work: Azure, models, token counts and embeddings", async () => {
  await using server = await serve([]);
  const { url } = server;
  const azure = new AzureOpenAI({
    apiKey: KEY,
    baseURL: `${url}/openai`,
    apiVersion: "2024-10-21",
    deployment: "mine",
  });
  assert.equal(
    (await azure.chat.completions.create({ model: "", messages })).choices[0].message.content,
    "mock-llm done",
  );

  const openai = new OpenAI({ apiKey: KEY, baseURL: `${url}/v1` });
  const anthropic = new Anthropic({ apiKey: KEY, baseURL: url });
  const { models } = new GoogleGenAI({ apiKey: KEY, vertexai: false, httpOptions: { baseUrl: url } });
  for (const client of [openai, anthropic]) assert.equal((await client.models.list()).data[0].id, "mock-model");
  assert.equal((await models.list()).page[0].name, "models/mock-model");
  assert.equal((await anthropic.messages.countTokens({ model: "m", messages })).input_tokens, 3);
  assert.equal((await models.countTokens({ model: "m", contents: "Hello there" })).totalTokens, 3);

  // With no format named, the SDK asks for base64 and decodes it.
  const embed = async (options) =>
    (await openai.embeddings.create({ model: "m", input: ["a", "b", "a"], ...options })).data.map((each) =>
      each.embedding
    );
  const [a, b, again] = await embed({ dimensions: 8 });
  assert.deepEqual([a.length, again], [8, a]);
  assert.notDeepEqual(a, b);
  assert.ok(Math.abs(Math.hypot(...a) - 1) < 1e-6);
  assert.deepEqual((await embed({ dimensions: 8, encoding_format: "float" }))[0], a);
  assert.equal((await embed())[0].length, 1536);
});
