// A small, real agent. It asks a model what to do, offers each tool call to a hook, and runs what the hook leaves.
const env = (name: string): string => Deno.env.get(name) ?? fail(`${name} is not set: start me with understudy run`);

const bash = {
  type: "function",
  function: {
    name: "bash",
    description: "Run a shell command.",
    parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
  },
};

const messages: unknown[] = [{ role: "user", content: await new Response(Deno.stdin.readable).text() }];
for (;;) {
  const { choices } = await post(`${env("OPENAI_BASE_URL")}/chat/completions`, {
    model: "demo",
    messages,
    tools: [bash],
  });
  const { message } = choices[0];
  messages.push(message);
  if (!message.tool_calls) {
    console.log(message.content);
    break;
  }
  for (const { id, function: call } of message.tool_calls) {
    messages.push({
      role: "tool",
      tool_call_id: id,
      content: await useTool(id, call.name, JSON.parse(call.arguments)),
    });
  }
}

async function useTool(id: string, name: string, input: { command: string }): Promise<string> {
  const event = { tool_name: name, tool_input: input, tool_use_id: id };
  const verdict = (await post(env("UNDERSTUDY_HOOK_URL"), event)).hookSpecificOutput;
  if (verdict?.permissionDecision === "deny") return `Denied: ${verdict.permissionDecisionReason}`;
  const ran = verdict?.updatedInput ?? input;
  const { stdout, stderr, code } = await new Deno.Command("sh", { args: ["-c", ran.command] }).output();
  const decoder = new TextDecoder();
  const output = decoder.decode(stdout) + decoder.decode(stderr);
  const tool_response = { output, exit_code: code };
  await post(env("UNDERSTUDY_HOOK_URL"), { ...event, tool_input: ran, tool_response, hook_event_name: "PostToolUse" });
  return output + (code === 0 ? "" : `Exit code ${code}`);
}

async function post(url: string, body: unknown): ReturnType<Response["json"]> {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  return response.ok ? response.json() : fail(`${url} answered ${response.status}: ${await response.text()}`);
}

function fail(message: string): never {
  console.error(message);
  Deno.exit(1);
}
