import assert from "node:assert/strict";
import { hidden, serve } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { post, reply, result, user } from "../support/wire.ts";

const open = async (server, playbook, init) =>
  await (await post(server, "/_understudy/sessions", playbook, init)).json();
const control = async ({ url }, path, method) => await (await fetch(url + path, { method })).json();

Deno.test("each session has its own script, faults and journal", async () => {
  await using server = await serve([]);
  const [a, b] = await Promise.all(
    ["A", "B"].map((content) => open(server, { replies: [{ fail: ["rate_limit"], content }] })),
  );
  assert.equal(a.env.OPENAI_BASE_URL, `${a.url}/v1`);
  for (const session of [a, b]) assert.equal((await reply(session, "anthropic")).status, 429);
  assert.equal((await reply(a, "gemini")).text, "A");
  assert.deepEqual(await control(a, "/_understudy/verify"), { ok: true, problems: [] });
  assert.deepEqual(await control(b, "/_understudy/verify"), {
    ok: false,
    problems: ["scripted replies went unused: replies[0]"],
  });
  const journals = await Promise.all([a, b, server].map((each) => control(each, "/_understudy/requests")));
  assert.deepEqual(journals.map(({ requests }) => requests.length), [2, 1, 0]);
  await control(a, "", "DELETE");
  assert.match((await reply(a, "openai-chat")).error, /no such session/);
  assert.equal((await reply(b, "openai-chat")).text, "B");
});

Deno.test("a session takes only a valid playbook, from no web page, and only so many", async () => {
  await using server = await serve([]);
  assert.match((await open(server, "replies: [{ text: a }]")).error.message, /did you mean "content"/);
  assert.match((await open(server, '"file:book.yaml"')).error.message, /expected a map/);
  assert.match((await open(server, {}, { headers: { origin: "http://other.test" } })).error.message, /cross-origin/);
  let last;
  for (let i = 0; i < 1000; i++) last = await open(server, { replies: [] });
  assert.match((await open(server, { replies: [] })).error.message, /limit of 1000 sessions/);
  await control(last, "", "DELETE");
  assert.ok((await open(server, { replies: [] })).url);
});

Deno.test("the hidden mode is lenient, and a session on it is not", async () => {
  const playbook = { replies: [{ content: "Hi." }] };
  using dir = folder({ "p.json": playbook });
  await using server = await hidden(dir, "file:p.json");
  const options = { transcript: [user("Hi"), result("a", "1")] };
  assert.equal((await reply(server, "openai-chat", options)).text, "Hi.");
  assert.equal((await reply(await open(server, playbook), "openai-chat", options)).status, 400);
});
