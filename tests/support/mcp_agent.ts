// An agent for tests of `run`, with the servers in UNDERSTUDY_MCP and a tool of its own, `lookup`.
const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const post = async (url, body) =>
  JSON.parse(
    /\{.*\}/s.exec(await (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).text())[0],
  );
const rpc = (url, method, params) => post(url, { jsonrpc: "2.0", id: 1, method, params });

const tools = {
  async lookup(tool_input) {
    const { hookSpecificOutput } = await post(Deno.env.get("UNDERSTUDY_HOOK_URL"), { tool_name: "lookup", tool_input });
    return hookSpecificOutput ? `Denied: ${hookSpecificOutput.permissionDecisionReason}` : "Looked up.";
  },
};
for (const [server, url] of Object.entries(JSON.parse(Deno.env.get("UNDERSTUDY_MCP")))) {
  for (const { name } of (await rpc(url, "tools/list")).result.tools) {
    // It offers one server's tools under their own names.
    tools[server === "db" ? name : `${server}_${name}`] = async (args) => {
      const { result, error } = await rpc(url, "tools/call", { name, arguments: args });
      return error?.message ?? result.content[0].text;
    };
  }
}

const messages = [{ role: "user", content: await new Response(Deno.stdin.readable).text() }];
for (;;) {
  const { choices } = await post(`${Deno.env.get("OPENAI_BASE_URL")}/chat/completions`, {
    model: "m",
    messages,
    tools: Object.keys(tools).map((name) => ({ type: "function", function: { name } })),
  });
  if (!choices) Deno.exit(1);
  const [{ message }] = choices;
  messages.push(message);
  if (!message.tool_calls) break;
  for (const { id, function: call } of message.tool_calls) {
    messages.push({
      role: "tool",
      tool_call_id: id,
      content: await tools[call.name]?.(JSON.parse(call.arguments)) ?? "No such tool.",
    });
  }
}
console.log(messages.at(-1).content);
