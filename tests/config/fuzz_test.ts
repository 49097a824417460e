// For any input, a parser returns a result or throws an InputError, and the server responds with 200 or 400.
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { findHarness, getKnownTools } from "../../lib/agents/registry.ts";
import { createMocksHook } from "../../lib/agents/hook/mocks_hook.ts";
import { parseYaml } from "../../lib/config/yaml/parse_yaml.ts";
import { findRoute } from "../../lib/llm/providers/routes.ts";
import { WireError } from "../../lib/llm/providers/wire.ts";
import { ReplyReader } from "../../lib/llm/recording/reply_reader.ts";
import { createInterceptions } from "../../lib/mocks/engine/declarations.ts";
import { tryParseJson } from "../../lib/json/parse_json.ts";
import { parseRules } from "../../lib/mocks/formats/parse_rules.ts";
import { formatSpyLine } from "../../lib/mocks/formats/spy_log.ts";
import { parseCase } from "../../lib/case/parse_case.ts";
import { createMockLlm, parsePlaybook } from "../../mock_llm.ts";
import { InputError, MockSet, parseMocks, parseSpyLog, whereMatches } from "../../mod.ts";
import { bashEvent } from "../support/events.ts";
import { ask, called, eventsOf, post, requestFor, result, testEachApi, user } from "../support/wire.ts";

const RUNS = { seed: Number(Deno.env.get("FUZZ_SEED") ?? 6), numRuns: Number(Deno.env.get("FUZZ_RUNS") ?? 400) };
const unusualValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    undefined,
    null,
    "",
    "constructor",
    "__proto__",
    "\ud800",
    [],
    [null],
    {},
    { toString: 1, toJSON: 1 },
    -1,
    1e308,
  ),
);

/** A value with a few of its parts replaced or removed. */
function mutateValue(value) {
  const paths = (node) =>
    typeof node === "object" && node
      ? Object.keys(node).flatMap((key) => [[key], ...paths(node[key]).map((rest) => [key, ...rest])])
      : [];
  return fc.array(fc.tuple(fc.constantFrom(...paths(value)), unusualValue), { minLength: 1, maxLength: 3 }).map(
    (edits) => {
      const copy = structuredClone(value);
      for (const [path, part] of edits) {
        const holder = path.slice(0, -1).reduce((node, key) => node?.[key], copy);
        if (typeof holder === "object" && holder) holder[path.at(-1)] = structuredClone(part);
      }
      return copy;
    },
  );
}

/** The JSON of a mutated `value`, or the JSON of `value` with YAML punctuation inserted. */
function corruptJson(value) {
  const text = JSON.stringify(value, null, 1);
  const mark = fc.constantFrom(
    ...`{}[]:,"'#&*!|>%@?-\\\t\r\n\0\ufeff`,
    "&a ",
    "*a",
    "---\n",
    "!!int ",
    "? ",
    "<<: ",
    "",
  );
  const splice = ([at, length, insert]) => text.slice(0, at) + insert + text.slice(at + length);
  return fc.oneof(
    mutateValue(value).map((each) => JSON.stringify(each)),
    fc.tuple(fc.nat(text.length), fc.nat(9), mark).map(splice),
  );
}

function ignoreErrorClass(ErrorClass, operation) {
  try {
    return operation();
  } catch (error) {
    if (!(error instanceof ErrorClass)) throw error;
    assert.doesNotMatch(error.message, /\[object |is not a function|Cannot read prop|spelling/);
  }
}

const mocks = [
  {
    name: "a",
    match: { tool: "bash", pattern: "g.t", input: { command: { contains: "x" } } },
    stub: ["a", { output: "b", exit_code: 1 }],
  },
  { match: { contains: "rm" }, deny: { message: "no" } },
  { match: { tool: "bash" }, rewrite: { command: "ls" } },
];
const turn = {
  reasoning: "Hm.",
  content: "Hi.",
  tool_calls: [{ name: "t", arguments: { a: 1 } }, { shell: "ls" }],
  usage: { prompt_tokens: 1 },
};
const playbook = {
  match: [{
    when: { last_user: { pattern: "z" }, after_replies: 0 },
    when_contains: "z",
    replies: [{ fail: [{ status: 400 }] }],
  }],
  turns: [turn, { echo_tool_result: true, tool_calls: [{ name: "t", arguments_from_tool_result: { a: "/a" } }] }],
};
const tools = [{
  name: "bash",
  description: "d",
  parameters: { properties: { command: { type: "string" } }, required: ["command"] },
}];
const evals = [{ type: "called", mock: "a", times: 1, where: { a: "b" } }, { type: "called_in_order", mocks: ["a"] }, {
  type: "file",
  path: "a",
  contains: "b",
}];

const FILES = {
  "mocks file": [mocks, (text) => new MockSet(parseMocks(text))],
  ruleset: [{
    rules: [{ match: { tool_regex: "a", input: { a: { regex: "b" } } }, action: { stub: { output: "a" } } }],
  }, (text) => parseRules(text, "f")],
  playbook: [playbook, (text) => createMockLlm(parsePlaybook(text))],
  case: [
    { name: "c", input: "Hi", env: { A: "b" }, llm: playbook, mocks, evals },
    (text) => parseCase(parseYaml(text, "f"), []),
  ],
  "spy log": [
    { harness: "codex", event: JSON.parse(bashEvent("ls")), action: "deny", rule: 0 },
    (text) => parseSpyLog(text.replaceAll("\n", "")),
  ],
};

for (const [kind, [sample, load]] of Object.entries(FILES)) {
  Deno.test(`a corrupted ${kind} loads or is rejected`, async () => {
    assert.ok(load(JSON.stringify(sample)));
    await fc.assert(
      fc.property(corruptJson(sample), (text) => void ignoreErrorClass(InputError, () => load(text))),
      RUNS,
    );
  });
}

Deno.test("a corrupted pattern compiles or is rejected", async () => {
  const pattern = fc.string({ unit: fc.constantFrom(..."ab1,^$.|?*+-(){}[]\\wWdpLPux<>:i&é😀") });
  await fc.assert(
    fc.property(
      pattern,
      (pattern) => void ignoreErrorClass(InputError, () => whereMatches({ a: { pattern } }, { a: "ab" })),
    ),
    RUNS,
  );
});

Deno.test("a corrupted event gets a verdict, and a spy line that reads back as the same call", async () => {
  const hook = createMocksHook(findHarness("claude-code"), createInterceptions(mocks), { getCatalog: getKnownTools });
  await fc.assert(
    fc.property(corruptJson(JSON.parse(bashEvent("git x"))), (text) => {
      const event = tryParseJson(text);
      const { record } = hook(event, text);
      assert.deepEqual(parseSpyLog(formatSpyLine("claude-code", text, event, record)), [{ ...record, mock: null }]);
    }),
    RUNS,
  );
});

testEachApi("a garbled request gets 200 or 400", async (api) => {
  const [path, body] = requestFor(api, {
    system: "s",
    tools,
    transcript: [user("Hi"), called("call_1"), result("call_1", '{"a":1}')],
  });
  const llm = createMockLlm(playbook);
  const paths = fc.constantFrom(
    path,
    path,
    path,
    "/v1/embeddings",
    "/v1/messages/count_tokens",
    "/v1beta/models/m:countTokens",
  );
  await fc.assert(
    fc.property(paths, corruptJson(JSON.parse(JSON.stringify(body))), async (path, text) => {
      const response = await post(llm, path, text);
      await response.text();
      assert.ok([200, 400].includes(response.status));
    }),
    RUNS,
  );
  assert.equal(llm.requests.length, RUNS.numRuns);
});

testEachApi("a garbled upstream reply is read, passed over or refused by name", async (api) => {
  const llm = createMockLlm({ turns: [turn] });
  const { api: wire } = findRoute("POST", requestFor(api)[0]);
  for (const stream of [false, true]) {
    const text = await (await ask(llm, api, { stream, tools })).text();
    const read = (data) => {
      const reader = new ReplyReader(wire, stream);
      reader.feed(
        new TextEncoder().encode(
          stream ? data.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("") : JSON.stringify(data),
        ),
      );
      return reader.reply();
    };
    const sample = stream ? eventsOf(text) : JSON.parse(text);
    assert.equal(read(sample).content, "Hi.");
    await fc.assert(
      fc.property(mutateValue(sample), (data) => void ignoreErrorClass(WireError, () => read(data))),
      RUNS,
    );
  }
});
