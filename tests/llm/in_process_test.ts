import assert from "node:assert/strict";
import { createMockLlm, startMockLlm } from "../../mock_llm.ts";
import { exec, until } from "../support/cli.ts";
import { ask, reply, user } from "../support/wire.ts";

const strict = { sanitizeOps: true, sanitizeResources: true };

Deno.test("an abort ends a delayed reply and a slow stream, and leaves no timer", strict, async () => {
  const llm = createMockLlm({
    match: [{ when: { last_user: "drip" }, chunk_delay_ms: 600_000 }],
    turns: [{ delay_ms: 600_000 }],
  });
  const controller = new AbortController();
  const init = { signal: controller.signal };
  const pending = ask(llm, "anthropic", { init });
  const streaming = (await ask(llm, "anthropic", { init, stream: true, transcript: [user("drip")] })).text();
  await until(() => llm.requests.length === 2);
  controller.abort();
  await Promise.all([pending, streaming].map((promise) => assert.rejects(promise, { name: "AbortError" })));
});

Deno.test("closing a server ends its pending requests and frees its port", strict, async () => {
  const llm = await startMockLlm({ turns: [{ delay_ms: 600_000 }] });
  const pending = reply(llm, "gemini").catch(() => {});
  await until(() => llm.requests.length === 1);
  await llm.close();
  await pending;
  await assert.rejects(reply(llm, "gemini"), TypeError);
});

Deno.test("env points a child process at the server", async () => {
  await using llm = await startMockLlm({ replies: [{ content: "In {{understudy.workspace}}." }] }, { workspace: "/w" });
  const script = `const body = '{"model":"m","input":"Hi"}';
    console.log(await (await fetch(Deno.env.get("OPENAI_BASE_URL") + "/responses", { method: "POST", body })).text())`;
  assert.match((await exec([Deno.execPath(), "eval", script], { env: llm.env })).stdout, /"In \/w\."/);
});
