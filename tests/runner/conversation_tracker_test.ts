import assert from "node:assert/strict";
import { findAgent } from "../../lib/agents/registry.ts";
import { Player } from "../../lib/llm/playback/player.ts";
import { ConversationTracker } from "../../lib/runner/conversation_tracker.ts";

const SUMMARISE = "You are performing a CONTEXT CHECKPOINT COMPACTION.";
const REPLIES = ["a", "b", "c"].map((content) => ({ content }));

/** A run's model, as Codex sees it. A transcript is its messages, with `null` for each of the model's. */
function createModel(playbook, turnOffsets) {
  const turns = ["Go."];
  const tracker = new ConversationTracker(findAgent("codex").conversation, () => turns, turnOffsets);
  const player = new Player(playbook, {
    position: tracker.resolvePosition,
    onExchange: (exchange) => tracker.recordReply(exchange),
  });
  const ask = async (transcript, tools = [{ type: "function", function: { name: "bash" } }]) => {
    const messages = transcript.map((content) => ({ role: content ? "user" : "assistant", content: content ?? "x" }));
    const body = JSON.stringify({ model: "m", messages, tools });
    const answer = await player.fetch(new Request("http://x/v1/chat/completions", { method: "POST", body }));
    const { choices, error } = await new Response(answer.body).json();
    return choices?.[0].message.content ?? error.message;
  };
  return { ask, turns };
}

Deno.test("a retry, a notice, a summary and another conversation do not advance the playbook", async () => {
  const { ask, turns } = createModel({ replies: REPLIES });
  assert.equal(await ask(["Name this: Go."], []), "OK.");
  assert.equal(await ask(["Go."]), "a");
  assert.equal(await ask(["Go."]), "a");
  assert.match(await ask(["A task."]), /this is another/);
  assert.match(await ask(["Go.", null, "<subagent_notification>"]), /noted/);
  turns.push("More.");
  assert.equal(await ask(["Go.", null, "<subagent_notification>", null, "More."]), "b");
  const summary = await ask(["Go.", null, "More.", null, SUMMARISE], []);
  assert.match(await ask(["Another task."]), /this is another/);
  assert.equal(await ask([`So far: ${summary}`]), "c");
  assert.equal(await ask([`So far: ${summary}`]), "c");
});

Deno.test("a rule answers an aside, unless it is the script's own", async () => {
  const { ask } = createModel({
    match: [{ when: { prompt: "Go." }, replies: REPLIES }, { when: { aside: "summary" }, content: "In short." }],
  });
  assert.equal(await ask(["Go."]), "a");
  assert.equal(await ask(["Go.", null, SUMMARISE], []), "In short.");
  assert.equal(await ask(["Earlier: In short."]), "b");
});

Deno.test("each of the user's turns starts at its own steps, and cannot take the next one's", async () => {
  const { ask, turns } = createModel({ replies: [...REPLIES, { content: "d" }] }, [0, 2, 3, 4]);
  assert.equal(await ask(["Go."]), "a");
  turns.push("More.");
  assert.equal(await ask(["Go.", null, "More."]), "c");
  assert.match(await ask(["Go.", null, "More.", null, "A hook says no."]), /steps of this turn are over/);
});
