import assert from "node:assert/strict";
import { Player } from "../../lib/llm/playback/player.ts";

const messages = [{ role: "user", content: "Hi" }];
const when = { prompt: "Hi" };

/** Sends one request to a new player. Returns its exchange, and the `error` of the response. */
async function sendRequest(playbook, body = {}, path = "chat/completions") {
  let exchange;
  const player = new Player(playbook, { onExchange: (reported) => exchange = reported });
  const request = new Request(`http://127.0.0.1/v1/${path}`, {
    method: "POST",
    body: JSON.stringify({ model: "m", messages, ...body }),
  });
  const { error } = JSON.parse((await player.fetch(request, () => request.signal)).body);
  assert.equal("problemCode" in player.journal.entries()[0], false);
  return { exchange, error };
}

const ROWS = [
  [undefined, { replies: [{}] }],
  ["rule_replies_exhausted", { match: [{ when, replies: [] }] }],
  ["rule_sequence_exhausted", { match: [{ when, sequence: [] }] }],
  ["replies_exhausted", { replies: [] }],
  ["no_matching_rule", { match: [{ when: { prompt: "Bye" } }] }],
  ["invalid_field", { replies: [{}] }, { messages: 1 }],
  ["vendor_rule_violation", { replies: [{}] }, { tool_choice: "auto" }],
  ["previous_response_not_found", { replies: [{}] }, { previous_response_id: "resp_1" }, "responses"],
  ["unknown_route", {}, {}, "missing"],
];
for (const [code, ...args] of ROWS) {
  Deno.test(`an exchange has the problem code ${code}`, async () => {
    assert.equal((await sendRequest(...args)).exchange.problemCode, code);
  });
}

Deno.test("an error's param is the path of the invalid field", async () => {
  const getParam = async (body) => (await sendRequest({ replies: [{}] }, body)).error.param;
  assert.equal(await getParam({ messages: [...messages, { role: "user", content: [1] }] }), "messages[1].content[0]");
  assert.equal(await getParam({ tool_choice: "auto" }), "tool_choice");
  assert.equal(await getParam({ stream: 1 }), null);
});
