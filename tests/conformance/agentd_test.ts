import assert from "node:assert/strict";
import { hidden } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { readRows } from "./rows.ts";

for (const { name, script, playbook = {}, request, reply } of readRows("mock-llm")) {
  Deno.test(`agentd's mock LLM: ${name}`, async () => {
    using dir = folder({ "playbook.json": playbook });
    await using server = await hidden(dir, script);
    const response = await fetch(`${server.url}/v1/chat/completions`, { method: "POST", body: request });
    const { choices: [{ message, finish_reason }], usage: { total_tokens, ...usage } } = await response.json();
    const tool_calls = (message.tool_calls ?? []).map((call) => ({
      name: call.function.name,
      arguments: JSON.parse(call.function.arguments),
    }));
    assert.deepEqual({ content: message.content, tool_calls, finish_reason, usage }, reply);
    assert.equal(total_tokens, usage.prompt_tokens + usage.completion_tokens);
  });
}
