// Prints the milliseconds from importing a mock LLM's library to its first reply.
import assert from "node:assert/strict";
import { request } from "node:http";
import process from "node:process";
import { text } from "node:stream/consumers";

const [library, file, body] = process.argv.slice(2);
const start = performance.now();
const { startMockLlm, LLMock } = await import(library);
const url = startMockLlm
  ? (await startMockLlm(`file:${file}`)).url
  : await new LLMock({ host: "127.0.0.1", port: 0 }).loadFixtureFile(file).start();
const response = await new Promise((resolve) =>
  request(`${url}/v1/chat/completions`, { method: "POST" }, resolve).end(body)
);
assert.match(await text(response), /refund/);
console.log(performance.now() - start);
process.exit();
