// What the benchmarks send. NONCE marks the place that differs from one request to the next.
export const REPLY = "The refund has been started and will arrive within five days.";

const user = { role: "user", content: "hello NONCE" };

/** A small request on each API: its path and its body. */
export function smallRequests(stream) {
  return {
    "chat completions": ["/v1/chat/completions", { model: "gpt-4o", stream, messages: [user] }],
    Responses: ["/v1/responses", { model: "gpt-4o", stream, input: [user] }],
    Anthropic: ["/v1/messages", { model: "claude-sonnet-4", max_tokens: 99, stream, messages: [user] }],
    Gemini: [
      `/v1beta/models/gemini-2.5-pro:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`,
      { contents: [{ role: "user", parts: [{ text: user.content }] }] },
    ],
  };
}

/** Source code, as tool results hold it: short lines, quotes and the odd accent. */
export function code(bytes, seed = 0) {
  let text = "";
  for (let i = seed; text.length < bytes; i++) {
    text += `  const value${i} = lookup("key-${i * 7919 % 1000}", ${i % 13}); // ${i % 97 ? "checked" : "déjà vu"}\n`;
  }
  return text;
}

/** A chat transcript of about `bytes`, made of tool calls with 2 KB results. */
export function transcript(bytes) {
  const messages = [{ role: "user", content: "hello" }];
  for (let i = 1; i * 2400 < bytes; i++) {
    const call = {
      id: `call_${i}`,
      type: "function",
      function: { name: "read", arguments: `{"path":"src/file${i}.ts"}` },
    };
    messages.push({ role: "assistant", content: null, tool_calls: [call] }, {
      role: "tool",
      tool_call_id: call.id,
      content: code(2000, i),
    });
  }
  return JSON.stringify({ model: "gpt-4o", messages: [...messages, { role: "assistant", content: "Read." }, user] });
}

export const event = (command) =>
  JSON.stringify({
    session_id: "s",
    cwd: "/project",
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command },
  });

export const MOCKS = String.raw`
- { name: push, match: { tool: bash, contains: git push }, stub: Everything up-to-date }
- { name: wipe, match: { contains: rm -rf }, deny: not in tests }
`;

/** Mocks of every kind of matcher, none of which covers `git push`. */
export const manyMocks = (count) =>
  Array.from({ length: count }, (_, i) => ({
    name: `m${i}`,
    match: [{ contains: `tool${i} run` }, { pattern: `\\bjob${i}\\s+\\w+` }, {
      tool: "bash",
      input: { command: `make t${i}` },
    }][i % 3],
    deny: "no",
  }));
