import assert from "node:assert/strict";
import { startMockLlm } from "../../mock_llm.ts";
import { serve } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

async function answers({ url }, ids) {
  const all = [];
  for (const id of ids) {
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: `Do job ${id}` }] });
    all.push(
      (await (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).json()).choices[0].message.content,
    );
  }
  return all.join("");
}

Deno.test("requests that differ only in an id replay by that id, or else in order, and all must be made", async () => {
  using dir = folder();
  const fresh = () => [1, 2, 3].map(() => crypto.randomUUID());
  const ids = fresh();
  await using vendor = await startMockLlm({ sequence: [..."ABC"].map((content) => ({ content })) });
  await using relay = await serve(["--record", dir.path("jobs.yaml"), "--upstream", vendor.url]);
  await answers(relay, ids);
  await relay.stop("SIGTERM");

  await using llm = await startMockLlm(`file:${dir.path("jobs.yaml")}`);
  for (const [asked, expected] of [[ids.toReversed(), "CBA"], [fresh(), "ABC"]]) {
    assert.equal(await answers(llm, asked), expected);
    llm.verify();
    llm.reset();
  }
  await answers(llm, ids.slice(1));
  assert.throws(llm.verify, /went unused/);
});
