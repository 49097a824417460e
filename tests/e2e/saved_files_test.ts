// Files as people really save them.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { assertExit, assertRefused, serve, understudy } from "../support/cli.ts";
import { spyLine } from "../support/events.ts";
import { folder } from "../support/folder.ts";
import { reply } from "../support/wire.ts";

const MOCKS = "- name: café\n  match:\n    contains: déjà\n  stub: |\n    première\n    ligne\n";
const PLAYBOOK = "replies:\n  - content: |\n      première\n      ligne\n";
const CASE = "evals:\n  - type: called\n    mock: café\n    times: 2\n";
const SPY = spyLine("déjà vu", "stub", 0).repeat(2);

const WAYS = {
  clean: (text) => text,
  "with a byte-order mark": (text) => `\ufeff${text}`,
  "with CRLF": (text) => text.replaceAll("\n", "\r\n"),
  "with both, and blank lines": (text) => `\ufeff\n${text}\n\n`.replaceAll("\n", "\r\n"),
};

for (const [way, save] of Object.entries(WAYS)) {
  Deno.test(`files saved ${way}, as .YML in a path with spaces, give the right result`, async () => {
    using dir = folder();
    const [mocks, playbook, file, spy] = Object.entries({
      "mes mocks.YML": MOCKS,
      "modèle.YML": PLAYBOOK,
      "un cas.YML": CASE,
      "spy log.JSONL": SPY,
    })
      .map(([name, text]) => dir.write(name, save(text)));
    assert.deepEqual(JSON.parse((await understudy(["--mocks", mocks])).stdout).rules, [
      { match: { event_contains: "déjà" }, action: { stub: { output: "première\nligne\n", exit_code: 0 } } },
    ]);
    assertExit(await understudy(["check", file, "--mocks", mocks, "--spy-file", spy]));
    await using server = await serve([playbook]);
    assert.equal((await reply(server, "anthropic")).text, "première\nligne\n");
  });
}

Deno.test("an ambiguous file gets a message that names the cause", async () => {
  const files = [
    [Buffer.from(MOCKS, "latin1"), /not valid UTF-8/],
    [Buffer.from(`\ufeff${MOCKS}`, "utf16le"), /saved as UTF-16/],
    [Buffer.from(MOCKS, "utf16le").swap16(), /saved as UTF-16/],
    ["- match:\n\ttool: bash", /:2:2: .*indent with spaces, not tabs/],
    ["```yaml\n" + MOCKS + "```", /Markdown fence/],
    ['// mine\n[\n  {\n    "match": { "tool": "bash" } }]', /a comment starts with #/],
    ["- name:\u00a0a\n  match: { tool: bash }", /no-break spaces/],
    [`${MOCKS}---\n${MOCKS}`, /a second document/],
    ["- match: { contains: *.env }", /quote text that starts with \*/],
  ];
  using dir = folder();
  for (const [content, cause] of files) {
    assertRefused(await understudy(["--mocks", dir.write("mocks.yaml", content)]), cause);
  }
});
