import assert from "node:assert/strict";
import { serve } from "../support/cli.ts";
import { needsAgent, PAGES, runPage } from "../support/docs.ts";
import { folder } from "../support/folder.ts";

assert.ok(Deno.env.get("PINNED_AGENTS"), "run these with deno task test:agents");

const VENDOR = {
  match: [{ when: { prompt: "Hi" }, content: "Hello." }],
  replies: [{ tool_calls: [{ shell: "git push" }] }, { content: "Pushed." }],
};

for (const page of PAGES.filter(needsAgent)) {
  Deno.test(`${page.name}: the examples give what is shown`, async () => {
    using dir = folder({ "vendor.json": VENDOR });
    await using vendor = await serve([dir.path("vendor.json")]);
    await runPage(page, {
      // A loopback server stands in for the real model.
      adapt: (command) => command.replace(/https:\S+/, vendor.url).replace("--live", `--live --upstream ${vendor.url}`),
      env: { ANTHROPIC_API_KEY: "dummy", OPENAI_API_KEY: "dummy" },
    });
  });
}
