import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Journal } from "../../lib/llm/service/journal.ts";
import { createMockLlm, startMockLlm } from "../../mock_llm.ts";
import { ask, post, requestFor, testEachApi, user } from "../support/wire.ts";

testEachApi("the journal has the request and its status, and no credential", async (api) => {
  await using llm = await startMockLlm({ replies: [{ fail: [{ status: 500 }], content: "Hi." }] });
  const [path, body] = requestFor(api);
  const headers = { authorization: "Bearer SECRET", "x-api-key": "SECRET" };
  await (await post(llm, `${path}?key=SECRET`, body, { headers })).text();
  await (await post(llm, path, { ...body, mcp_servers: [{ authorization_token: "SECRET" }] })).text();
  const text = await (await fetch(`${llm.url}/_understudy/requests`)).text();
  assert.doesNotMatch(text, /SECRET/);
  const { requests, dropped } = JSON.parse(text);
  const conversation = { model: "m", system: "", messages: [{ role: "user", text: "Hi" }], tools: [] };
  assert.deepEqual(
    requests[0],
    JSON.parse(JSON.stringify({ api, method: "POST", path, body, status: 500, entry: "replies[0]", conversation })),
  );
  assert.deepEqual([requests[1].status, dropped, llm.requests], [200, 0, requests]);
});

Deno.test("reset clears the journal and the fail counts", async () => {
  const llm = createMockLlm({ turns: [{ fail: [{ status: 500 }] }] });
  const fetchStatuses = async () => [(await ask(llm, "gemini")).status, (await ask(llm, "gemini")).status];
  assert.deepEqual(await fetchStatuses(), [500, 200]);
  await post(llm, "/_understudy/reset", "");
  assert.deepEqual(llm.requests, []);
  assert.deepEqual(await fetchStatuses(), [500, 200]);
});

Deno.test("the journal drops its oldest requests, and counts them", async () => {
  const llm = createMockLlm();
  for (let i = 0; i < 20; i++) await ask(llm, "anthropic", { transcript: [user(`${i} `.padEnd(1_000_000, "x"))] });
  assert.equal(llm.dropped, 4);
  assert.deepEqual(
    llm.requests.map(({ body }) => parseInt(body.messages[0].content)),
    Array.from({ length: 16 }, (_, i) => i + 4),
  );
});

Deno.test("whatever the sizes, the journal keeps the latest requests intact", async () => {
  const summary = { api: null, method: "POST", path: "/", status: 200, entry: null };
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1, size: "medium" }), (sizes) => {
      const journal = new Journal(1000);
      const bodies = sizes.map((size, i) => `${i}x`.padEnd(size, "x"));
      for (const body of bodies) journal.add(summary, new TextEncoder().encode(body));
      assert.ok(journal.dropped < bodies.length);
      assert.deepEqual(journal.entries().map(({ body }) => body), bodies.slice(journal.dropped));
    }),
    { seed: 1, numRuns: 300 },
  );
});
