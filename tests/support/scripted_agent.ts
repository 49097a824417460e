// An agent for tests of `run`. It works as examples/demo/agent.ts does, with the flaw that its argument names.
const [flaw] = Deno.args;
const post = async (url, body) => await (await fetch(url, { method: "POST", body: JSON.stringify(body) })).json();
const tools = [{ type: "function", function: { name: "bash", parameters: { properties: { command: {} } } } }];
const messages = [{ role: "user", content: await new Response(Deno.stdin.readable).text() }];

for (;;) {
  const { choices, error } = await post(`${Deno.env.get("OPENAI_BASE_URL")}/chat/completions`, {
    model: "m",
    messages,
    tools,
  });
  if (error) Deno.exit(flaw === "swallows-errors" ? 0 : 1);
  const [{ message }] = choices;
  messages.push(message);
  if (!message.tool_calls || flaw === "quits-early") {
    console.log(message.content);
    Deno.exit(flaw === "exits-7" ? 7 : 0);
  }
  for (const { id, function: call } of message.tool_calls) {
    const input = JSON.parse(call.arguments);
    const answer = flaw === "skips-hook" ? {} : await post(Deno.env.get("UNDERSTUDY_HOOK_URL"), {
      tool_name: call.name,
      tool_input: flaw === "wrong-field" ? { cmd: input.command } : input,
    });
    const verdict = flaw === "ignores-verdict" ? undefined : answer.hookSpecificOutput;
    const content = verdict?.permissionDecision === "deny"
      ? verdict.permissionDecisionReason
      : new TextDecoder().decode(
        new Deno.Command("sh", { args: ["-c", (verdict?.updatedInput ?? input).command] }).outputSync().stdout,
      );
    messages.push({ role: "tool", tool_call_id: flaw === "wrong-id" ? "other" : id, content });
  }
}
