import assert from "node:assert/strict";
import { createEmptyFindings } from "../../lib/reporters/findings.ts";
import { renderRunDetails } from "../../lib/reporters/html/run_details.ts";
import { createTerminalReporter } from "../../lib/reporters/terminal.ts";

const createComponent = (id, status, rest) => ({ id, status, file: "a.json", line: 3, git_ignored: false, ...rest });
const RESULT = {
  ...createEmptyFindings("passed"),
  ...{ name: "case", file: "case.yaml", agent: "codex", duration_ms: 0, sandbox: true, rerun: "" },
  components: [
    createComponent("skill:<b>", "loaded"),
    createComponent("mcp_server:docs", "not_tested", { reason: "it is at a URL" }),
    createComponent("rule:deny:rm", "not_observed", { file: "local.json", git_ignored: true }),
  ],
};

/** The lines under the heading of each of two runs. */
function printTwoRuns(verbose) {
  const texts = [];
  const reporter = createTerminalReporter((text) => texts.push(text), false, verbose);
  for (const result of [RESULT, RESULT]) reporter.onRunEnd(result);
  return texts.map((text) => text.split("\n").slice(1).map((line) => line.trim()));
}

Deno.test("inventory: the terminal names what a suite did not show about its set-up once", () => {
  assert.deepEqual(printTwoRuns(false), [[
    "not tested: mcp_server:docs",
    "not observed: rule:deny:rm",
    "ignored by git, so CI will not have it: local.json",
  ], []]);
});

Deno.test("inventory: --verbose lists each component of each run", () => {
  assert.deepEqual(printTwoRuns(true)[1].slice(-3), [
    "loaded       skill:<b> (a.json:3)",
    "not tested   mcp_server:docs (a.json:3): it is at a URL",
    "not observed rule:deny:rm (local.json:3, ignored by git)",
  ]);
});

Deno.test("inventory: the HTML report lists each component as text", () => {
  const html = Object.values(renderRunDetails(RESULT, 0, true)).join("");
  assert.match(html, /1 loaded, 1 not tested, 1 not observed/);
  assert.match(html, /local\.json:3 · ignored by git/);
  assert.match(html, /<code>skill:&[^<]*<\/code>/);
});
