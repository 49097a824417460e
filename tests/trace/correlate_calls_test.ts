import assert from "node:assert/strict";
import { correlateCalls } from "../../lib/trace/correlate_calls.ts";
import { createBashCall, createCall, createCliAgent, RunBuilder } from "../support/run_builder.ts";

/** For each call, the index of its pre-tool event, and its result. */
function correlate(builder) {
  const { trace, agent } = builder.addReply();
  return correlateCalls(trace, agent.tools).map((
    { preTool, output },
  ) => [trace.list("pre_tool").indexOf(preTool), output]);
}
const listEventIndices = (builder) => correlate(builder).map(([position]) => position);

Deno.test("calls with one id, as two conversations have, are told apart by their input", () => {
  const builder = new RunBuilder().addReply([createBashCall("1", "a")]).addResult("1", "").addReply([
    createBashCall("1", "b"),
  ]).addResult("1", "");
  assert.deepEqual(listEventIndices(builder.addPreTool("1", "b").addPreTool("1", "a")), [1, 0]);
});

Deno.test("an id beats a matching input, since another hook may have changed the input", () => {
  const builder = new RunBuilder().addReply([createBashCall("1", "a"), createBashCall("2", "b")]).addPreTool("2", "a")
    .addPreTool("1", "c");
  assert.deepEqual(listEventIndices(builder), [1, 0]);
});

Deno.test("with no ids, the tool counts before the input alone", () => {
  const builder = new RunBuilder().addReply([
    createCall("1", "read", { path: "x" }),
    createCall("2", "stat", { path: "x" }),
  ]);
  assert.deepEqual(
    listEventIndices(builder.addPreTool(undefined, { path: "x" }, "Stat").addPreTool(undefined, { path: "x" }, "Read")),
    [
      1,
      0,
    ],
  );
});

Deno.test("a tool that the hook knows by another name is joined by its input or its id", () => {
  const builder = new RunBuilder().addReply([
    createCall("1", "a", { x: 1 }),
    createCall("2", "b", {}),
    createCall("3", "c", {}),
  ]);
  assert.deepEqual(
    listEventIndices(builder.addPreTool("3", {}, "C2").addPreTool(undefined, { x: 1, added: 2 }, "A2")),
    [1, -1, 0],
  );
});

Deno.test("with no id and another input, a call is joined to its tool's event in the same turn", () => {
  const builder = new RunBuilder().addReply([createBashCall("1", "a")]).addResult("1", "").addReply([
    createBashCall("2", "b"),
  ]);
  assert.deepEqual(listEventIndices(builder.addPreTool(undefined, { cmd: "b" })), [-1, 0]);
});

Deno.test("a second event for one call stands by itself", () => {
  assert.deepEqual(
    listEventIndices(new RunBuilder().addReply([createBashCall("1", "a")]).addPreTool("1", "a").addPreTool("1", "b")),
    [0, 1],
  );
});

Deno.test("a reply that was sent again is one call, and a call that was only made twice is two", () => {
  const resent = new RunBuilder().addReply([createBashCall("1", "a")]);
  resent.messages.pop();
  assert.deepEqual(correlate(resent.addReply([createBashCall("1", "a")]).addPreTool("1", "a")), [[0, undefined]]);
  assert.deepEqual(
    listEventIndices(
      new RunBuilder().addReply([createBashCall("1", "a"), createBashCall("2", "a")]).addPreTool("1", "a"),
    ),
    [0, -1],
  );
});

Deno.test("results are joined by id, and without ids by position", () => {
  const calls = [createBashCall("1", "a"), createBashCall("2", "b")];
  const results = (builder) => correlate(builder).map(([, result]) => result);
  assert.deepEqual(results(new RunBuilder().addReply(calls).addResult("2", "B").addResult("1", "A")), ["A", "B"]);
  assert.deepEqual(results(new RunBuilder().addReply(calls).addResult(undefined, "A").addResult(undefined, "B")), [
    "A",
    "B",
  ]);
  assert.deepEqual(results(new RunBuilder().addReply(calls).addResult("2", "B")), [undefined, "B"]);
});

Deno.test("a post-tool event is joined by its id, then its input, and never to a call that was stopped", async () => {
  const calls = [createBashCall("1", "a"), createBashCall("2", "b")];
  const ran = async (builder) => (await builder.evaluate()).calls.map(({ outcome, ran }) => [outcome, ran?.command]);
  const both = (agent, ...ids) => new RunBuilder(agent).addReply(calls).addPreTool(ids[0], "a").addPreTool(ids[1], "b");
  assert.deepEqual(await ran(both(createCliAgent(), "1", "2").addPostTool("1", "b")), [["ran", "b"], [
    null,
    undefined,
  ]]);
  assert.deepEqual(await ran(both(createCliAgent()).addPostTool(undefined, "a")), [["ran", undefined], [
    null,
    undefined,
  ]]);
  const guarded = createCliAgent({ 2: { outcome: "blocked", blockedBy: "hook" } });
  assert.deepEqual(await ran(both(guarded).addPostTool(undefined, "c")), [["ran", "c"], ["blocked", undefined]]);
});
