// Each feature through each interface, at a large size and at a tenth of it.
import assert from "node:assert/strict";
import { createMockLlm, parsePlaybook } from "../../mock_llm.ts";
import { compileRules, decide, MockSet, parseMocks, parseSpyLog, scoreEval, wrapTools } from "../../mod.ts";
import { code, event, manyMocks, MOCKS, transcript } from "./inputs.ts";
import { exec, figure, file, heading, post, race, ROOT, row, scratch, SOURCE, startServer } from "./measure.ts";

const CHAT = "/v1/chat/completions";
const say = (content) => JSON.stringify({ model: "m", messages: [{ role: "user", content }] });
const spyLog = (lines) =>
  Array.from(
    { length: lines },
    (_, i) => `{"harness":"codex","event":${event(`git log -${i}`)},"action":"allow","rule":null}\n`,
  ).join("");
const rulebook = (rules) => ({
  match: Array.from(
    { length: rules },
    (_, i) => ({ when: { last_user: { contains: `topic ${i}.` } }, content: `About ${i}.` }),
  ),
  turns: [{ content: "None." }],
});
const spyCase = { mocks: [{ name: "git", match: { pattern: "\\bgit\\b" } }], evals: [{ type: "called", mock: "git" }] };
const cli = (...args) => exec([...SOURCE, ...args]);
const AGENT = ["--", ...SOURCE.slice(0, 3), `${ROOT}examples/demo/agent.ts`];
const REPORT = ["--report", `${scratch}/report.html`];
let serial = 0;

/** Each entry: the large size, and a function that prepares a job of a given size. */
const FEATURES = {
  "Library: load 1,000 rules": [
    1000,
    (n) => () => new MockSet(parseMocks(JSON.stringify(manyMocks(n)).replaceAll("job", `j${serial++}`))),
  ],
  "Library: 1,000 decisions on 1,000 rules": [1000, (n) => {
    const rules = compileRules(manyMocks(n));
    return () => Array.from({ length: 1000 }, (_, i) => decide(rules, "Bash", { command: `git push ${i}` }));
  }],
  "Library: 100,000 wrapped calls": [100_000, (n) => async () => {
    const { tools } = wrapTools(new MockSet(parseMocks(MOCKS)), { bash: () => "ran" });
    for (let i = 0; i < n; i++) await tools.bash({ command: `ls ${i}` });
  }],
  "Library: parse and score a 100,000-line spy log": [100_000, (n) => {
    const text = spyLog(n);
    return () => scoreEval(new MockSet(spyCase.mocks), spyCase.evals[0], parseSpyLog(text));
  }],
  "Library: load a 1,000-rule playbook": [1000, (n) => () => createMockLlm(parsePlaybook(JSON.stringify(rulebook(n))))],
  "Library: `fetch` a 10 MB transcript": [10e6, (n) => {
    const [llm, body] = [createMockLlm("final"), transcript(n)];
    return async () => await (await llm.fetch(`http://mock${CHAT}`, { method: "POST", body })).text();
  }],
  "CLI: `--mocks` on 1,000 rules": [1000, (n) => cli.bind(null, "--mocks", file(`rules${n}.json`, manyMocks(n)))],
  "CLI: `hook` on 1,000 rules": [1000, (n) => {
    const mocks = file(`rules${n}.json`, manyMocks(n));
    return () => exec([...SOURCE, "hook", "codex", "--mocks", mocks], event("git push"));
  }],
  "CLI: `hook` on a 10 MB event": [10e6, (n) => {
    const [mocks, text] = [file("few.json", manyMocks(6)), event(code(n))];
    return () =>
      exec([...SOURCE, "hook", "codex", "--mocks", mocks, "--spy-file", `${scratch}/big${serial++}.jsonl`], text);
  }],
  "CLI: `hook` with a sequence, on a 100,000-line spy log": [100_000, (n) => {
    const args = [
      "--mocks",
      file("sequence.json", [{ match: { tool: "bash" }, stub: ["a", "b"] }]),
      "--spy-file",
      file(`seq${n}.jsonl`, spyLog(n)),
    ];
    return () => exec([...SOURCE, "hook", "codex", ...args], event("ls"));
  }],
  "CLI: `check` a 100,000-line spy log": [
    100_000,
    (n) => cli.bind(null, "check", file("spy.json", spyCase), "--spy-file", file(`spy${n}.jsonl`, spyLog(n))),
  ],
  "CLI: `run` with 1,000 stubbed calls": [1000, (n) => {
    const replies = [{ tool_calls: Array.from({ length: n }, (_, i) => ({ shell: `git push ${i}` })) }, {
      content: "Done.",
    }];
    const path = file(`run${n}.json`, {
      llm: { replies },
      mocks: parseMocks(MOCKS),
      evals: [{ type: "called", mock: "push", times: n }],
    });
    return () => cli("run", path, "--", ...SOURCE.slice(0, 3), `${ROOT}examples/demo/agent.ts`);
  }],
  "CLI: `run` with 1,000 steps": [1000, (n) => {
    const shell = Array.from({ length: n }, (_, i) => `echo ${i}`);
    return cli.bind(null, "run", file(`steps${n}.json`, { steps: [{ user: "Go." }, { shell }] }), ...AGENT);
  }],
  "CLI: the same, with an HTML report": [1000, (n) => {
    const shell = Array.from({ length: n }, (_, i) => `echo ${i}`);
    return cli.bind(null, "run", file(`steps${n}.json`, { steps: [{ user: "Go." }, { shell }] }), ...REPORT, ...AGENT);
  }],
  "CLI: `run` on a workspace of 10,000 files, with a report": [10_000, (n) => {
    for (let i = 0; i < n; i++) {
      Deno.mkdirSync(`${scratch}/repo${n}/${i % 100}`, { recursive: true });
      file(`repo${n}/${i % 100}/${i}.js`, code(2000));
    }
    const steps = [{ user: "Go." }, { shell: "for f in 1/*; do echo more >> $f; done" }];
    return cli.bind(null, "run", file(`repo${n}.json`, { workspace: `repo${n}`, steps }), ...REPORT, ...AGENT);
  }],
  "CLI: `run --filter` for one of 2,000 cases": [2000, (n) => {
    Deno.mkdirSync(`${scratch}/suite${n}`);
    for (let i = 0; i < n; i++) file(`suite${n}/case-${i}.json`, { steps: [{ user: "Go." }, { shell: `echo ${i}` }] });
    return cli.bind(null, "run", `${scratch}/suite${n}`, "--filter", "case-7.", ...AGENT);
  }],
  "HTTP: a hook event on 1,000 rules": [1000, async (n, serve) => {
    const { url } = await serve(
      "--mocks",
      file(`rules${n}.json`, manyMocks(n)),
      "--spy-file",
      `${scratch}/served.jsonl`,
    );
    return post.bind(null, `${url}/_understudy/hook/codex`, event("git push"));
  }],
  "HTTP: a 10 MB hook event": [10e6, async (n, serve) => {
    const { url } = await serve("--mocks", file("few.json", manyMocks(6)));
    return post.bind(null, `${url}/_understudy/hook/codex`, event(code(n)));
  }],
  "HTTP: list 1,000 MCP tools": [1000, async (n, serve) => {
    const input_schema = (i) => ({ type: "object", properties: { [`field${i}`]: { type: "string" } } });
    const tools = Object.fromEntries(
      Array.from({ length: n }, (_, i) => [`t${i}`, { input_schema: input_schema(i), result: "ok" }]),
    );
    const { url } = await serve("--mcp", file(`tools${n}.json`, { tools }));
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const body = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}';
    return async () =>
      assert.match(await (await fetch(`${url}/mcp`, { method: "POST", headers, body })).text(), /field7/);
  }],
  "Library: a conversation of 1,000 tool calls": [1000, (n) => async () => {
    const llm = createMockLlm({
      replies: Array.from({ length: n }, (_, i) => ({ tool_calls: [{ name: "t", arguments: { i } }] })),
    });
    const request = {
      model: "m",
      tools: [{ type: "function", function: { name: "t" } }],
      messages: [{ role: "user", content: "Go." }],
    };
    for (let i = 0; i < n; i++) {
      const response = await llm.fetch(`http://mock${CHAT}`, { method: "POST", body: JSON.stringify(request) });
      const [{ message }] = (await response.json()).choices;
      request.messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "ok" });
    }
    llm.verify();
  }],
  "HTTP: a 10 MB transcript": [
    10e6,
    (n, serve) => serve("final").then(({ url }) => post.bind(null, url + CHAT, transcript(n))),
  ],
  "HTTP: stream a 10 MB reply": [10e6, async (n, serve) => {
    const { url } = await serve(file(`long${n}.json`, { turns: [{ content: code(n) }] }));
    return () => post(url + CHAT, say("go").replace("{", '{"stream":true,'));
  }],
  "HTTP: 200 requests past 1,000 rules": [1000, async (n, serve) => {
    const { url } = await serve(file(`book${n}.json`, rulebook(n)));
    return () => Promise.all(Array.from({ length: 200 }, (_, i) => post(url + CHAT, say(`other ${i}`))));
  }],
  "HTTP: 1,000 embeddings": [1000, async (n, serve) => {
    const { url } = await serve("final");
    return () =>
      post(
        `${url}/v1/embeddings`,
        JSON.stringify({
          model: "m",
          encoding_format: "base64",
          input: Array.from({ length: n }, (_, i) => `text ${i}`),
        }),
      );
  }],
  "Recording: a 10 MB transcript": [10e6, async (n, serve) => {
    const { url } = await serve("--record", `${scratch}/big${n}.yaml`, "--upstream", (await serve("final")).url);
    return post.bind(null, url + CHAT, transcript(n));
  }],
  "Recording: 2,000 conversations": [2000, recording((i) => say(`question ${i}`))],
  "Recording: 2,000 long prompts": [
    2000,
    recording((i) => say(`${"Sort this ticket.\n".repeat(50)}Ticket ${i} is late.`)),
  ],
  "Recording: 2,000 answers to one greeting": [
    2000,
    recording((i) =>
      JSON.stringify({
        model: "m",
        messages: [{ role: "user", content: "Hi" }, { role: "assistant", content: "Hello" }, {
          role: "user",
          content: `question ${i}`,
        }],
      })
    ),
  ],
};

export async function measureScaling(only = "") {
  heading("Feature", "A tenth, ms", "Whole, ms", "Growth (10 is linear)");
  for (const [name, [size, prepare]] of Object.entries(FEATURES).filter(([name]) => name.includes(only))) {
    await using running = new AsyncDisposableStack();
    const serve = async (...args) => running.use(await startServer([...SOURCE, "serve", ...args]));
    const { tenth, whole } = await race(
      { tenth: await prepare(size / 10, serve), whole: await prepare(size, serve) },
      5,
    );
    row(name, figure(tenth), figure(whole), figure(whole / tenth));
  }
}

/** Times a recording of `n` requests that each get a reply of their own, up to the file's last write. */
function recording(request) {
  return (n) => async () => {
    let served = 0;
    const answer = () => Response.json({ choices: [{ message: { content: `Reply ${served++}` } }] });
    await using upstream = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, answer);
    const options = [
      "--record",
      `${scratch}/many${serial++}.yaml`,
      "--upstream",
      `http://127.0.0.1:${upstream.addr.port}`,
    ];
    const relay = await startServer([...SOURCE, "serve", ...options]);
    const start = performance.now();
    for (let i = 0; i < n; i++) await post(relay.url + CHAT, request(i));
    if (!(await relay.stop("SIGTERM")).success) throw new Error("the recording failed");
    return { ms: performance.now() - start };
  };
}
