import assert from "node:assert/strict";
import * as fc from "fast-check";
import { createMockLlm } from "../../mock_llm.ts";
import { createEditPatch } from "../../lib/llm/portable/patches.ts";
import { toPortable } from "../../lib/llm/portable/to_portable.ts";

const tool = (name, keys, about) => ({
  name,
  parameters: { properties: Object.fromEntries(keys.split(" ").map((key) => [key, { description: about }])) },
});

/** The call that a request with these tools gets, or the error's message. */
async function callFor(call, tools, { system = "", strict, input = [] } = {}) {
  const llm = createMockLlm({ replies: [{ tool_calls: [call], strict }, { content: "Next." }] }, { workspace: "/w" });
  const body = {
    model: "m",
    instructions: system,
    input: [{ role: "user", content: "Go." }, ...input],
    tools: tools.map((each) => ({ type: "function", ...each })),
  };
  const { output, error } =
    await (await llm.fetch("http://x/v1/responses", { method: "POST", body: JSON.stringify(body) })).json();
  return error?.message ?? output[0];
}

const made = async (...args) => {
  const { name, input, arguments: text } = await callFor(...args);
  return [name, input ?? JSON.parse(text)];
};

Deno.test("a portable call takes the shape of the tool on offer, and is recorded as it was written", async () => {
  const edit = { path: "a", old: "x", new: "" };
  for (
    const [call, offered, args] of [
      [{ read: "a" }, tool("view", "path"), { path: "a" }],
      [{ read: "/b" }, tool("Read", "file_path", "The absolute path"), { file_path: "/b" }],
      [{ write: { path: "a", content: "" } }, tool("create", "path file_text"), { path: "a", file_text: "" }],
      [{ edit }, tool("edit", "filePath oldString newString"), { filePath: "a", oldString: "x", newString: "" }],
      [{ edit }, tool("edit", "path old_str new_str"), { path: "a", old_str: "x", new_str: "" }],
      [{ subagent: { prompt: "p", name: "n" } }, tool("task", "prompt subagent_type"), {
        prompt: "p",
        subagent_type: "n",
      }],
    ]
  ) {
    assert.deepEqual(await made(call, [tool("other", "path"), offered]), [offered.name, args]);
    assert.deepEqual(toPortable(offered.name, args, [offered]), call);
  }
  assert.deepEqual(await made({ read: "a" }, [tool("Read", "file_path", "An absolute path")]), ["Read", {
    file_path: "/w/a",
  }]);
  assert.deepEqual(await made({ read: "it's" }, [tool("bash", "command")]), ["bash", { command: "cat -- 'it'\\''s'" }]);
  assert.deepEqual(await made({ write: { path: "a", content: "x\n" } }, [{ type: "custom", name: "apply_patch" }]), [
    "apply_patch",
    "*** Begin Patch\n*** Add File: a\n+x\n*** End Patch",
  ]);
});

Deno.test("a call that the request has nothing for is a miss, unless the reply is not strict", async () => {
  const write = { write: { path: "a", content: "" } };
  assert.match(
    await callFor(write, [tool("bash", "command")]),
    /write needs a tool of its kind, and the request offers bash/,
  );
  assert.equal((await callFor(write, [], { strict: false })).name, "tool_not_offered");
  const system =
    "The following skills are available for use with the Skill tool:\n\n- kit:notes: For notes.\n- open: ---";
  const skill = (name) => callFor({ skill: name }, [tool("Skill", "skill")], { system });
  assert.equal((await skill("notes")).arguments, '{"skill":"kit:notes"}');
  assert.match(await skill("ntoes"), /did you mean "notes"/);
  assert.match(await skill("other:notes"), /offers no skill/);
  assert.match(await skill("open"), /front matter/);
});

Deno.test("Codex's subagent is waited for, in a reply that the script does not count", async () => {
  const tools = [tool("exec_command", "cmd"), { type: "tool_search" }];
  const input = [];
  const step = async (output) => {
    const item = await callFor({ subagent: { prompt: "p" } }, tools, { input });
    input.push(item, { type: "function_call_output", call_id: item.call_id, output });
    return item;
  };
  assert.equal((await step('{"agent_id":"A"}')).namespace, "multi_agent_v1");
  assert.deepEqual(JSON.parse((await step("{}")).arguments).targets, ["A"]);
  assert.equal((await step("")).content[0].text, "Next.");
});

Deno.test("an edit as a patch changes just what it names", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "\n"), maxLength: 6 });
  await fc.assert(
    fc.property(text, text, text, text, (before, middle, after, replacement) => {
      const old = middle.replace(/^\n?/, (start) => `${start}X`);
      const file = `${before}${old}${after}`.replace(/\n?$/, "\n");
      const lines = createEditPatch("f", old, replacement, file).split("\n").slice(3, -1);
      const side = (mark) => lines.filter((line) => line[0] === mark).map((line) => `${line.slice(1)}\n`).join("");
      assert.ok(`\n${file}`.includes(`\n${side("-")}`));
      assert.equal(file.replace(side("-"), side("+")), file.replace(old, replacement).replace(/(?<=[^\n])$/, "\n"));
    }),
    { seed: 12, numRuns: 500 },
  );
  assert.match(createEditPatch("f", "a", "b", "a a"), /^-.*more than once/m);
});
