// The HTML report, in the Chromium that is on PATH.
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { findProgram } from "../../lib/platform/find_program.ts";
import { agent, DONE, running } from "../support/cases.ts";
import { assertExit, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";

const MARKUP = `</script><!--<img src=x onerror="document.title='ran'"></pre>`;
const [SECRET, DOTENV] = ["sk-9f8e7d6c5b4a39281706", "hunter2-is-the-password"];

using dir = folder({
  "repo/notes.txt": "one\ntwo\n",
  "repo/gone.txt": "bye\n",
  "repo/same.txt": "same\n",
  "repo/markup.txt": MARKUP,
  "repo/.env": `PORT=8080\nDB_PASSWORD="${DOTENV}"\n`,
  "outside.txt": "not for the report",
  "a-good.json": { input: "A needle in the prompt", llm: running("true"), evals: [DONE] },
});
dir.write("b-bad.json", {
  name: MARKUP,
  workspace: "repo",
  env: ["TOKEN"],
  llm: running(
    "cat markup.txt .env; echo $TOKEN | tee token.txt; echo A=1 >> .env",
    `echo three >> notes.txt; rm gone.txt; touch same.txt; ln -s '${dir.path("outside.txt")}' link; mkfifo pipe`,
    "git push",
  ),
  mocks: [{ name: "push", match: { program: "git" }, stub: "pushed" }],
  evals: [{ type: "model_saw", contains: "pushd" }],
});
assertExit(
  await understudy(["run", ".", "--report", "r.html", "--report", "r.json", ...agent()], {
    cwd: dir.cwd,
    env: { TOKEN: SECRET },
  }),
  1,
);
const [HTML, REPORT] = ["r.html", "r.json"].map(dir.read);

/** Does `work` on the report, which must ask for nothing and log nothing. */
async function inBrowser(work, colorScheme) {
  using site = folder({ "r.html": HTML });
  await using browser = await chromium.launch({
    executablePath: findProgram("chromium") ?? assert.fail("install chromium"),
  });
  const page = await browser.newPage({ offline: true, colorScheme });
  const noise = [];
  page.on("request", (request) => request.isNavigationRequest() || noise.push(request.url()));
  for (const event of ["console", "pageerror"]) {
    page.on(event, (message) => noise.push(String(message.text?.() ?? message)));
  }
  await page.goto(pathToFileURL(site.path("r.html")).href);
  await work(page);
  assert.deepEqual(noise, []);
}
const test = (name, work, scheme) =>
  Deno.test(name, { sanitizeOps: false, sanitizeResources: false }, () => inBrowser(work, scheme));

test("the failure comes first and open, with its calls, programs and changes, all as text", async (page) => {
  assert.deepEqual(await page.locator("nav td").allTextContents(), ["fail", "pass"]);
  const text = await page.locator(".run[open]").innerText();
  for (
    const part of [
      MARKUP,
      "git push mocked",
      "stub by push",
      " two\n+three",
      "-bye",
      "a link to",
      'closest text: "pushed',
    ]
  ) {
    assert.ok(text.includes(part), `${part} in ${text}`);
  }
  assert.doesNotMatch(text, /changed\s+same.txt/);
  await page.locator(".sent > summary").nth(1).click();
  await page.locator(".sent[open] pre", { hasText: MARKUP }).first().waitFor();
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.title(), /^1 passed, 1 failed/);
});

Deno.test("the report holds no secret, and nothing from outside the run", () => {
  for (const text of [SECRET, DOTENV, "not for the report"]) assert.ok(!(HTML + REPORT).includes(text), text);
  assert.match(HTML, /PORT=8080/);
});

test("by keyboard, a search finds what only the model was sent, and the grid leads to a run", async (page) => {
  await page.keyboard.type("/NEEDLE in");
  assert.equal(await page.locator("#found").textContent(), "in 1 of 2 runs");
  await page.keyboard.press("Enter");
  await page.locator("#run-1 .sent[open]", { hasText: "A needle in the prompt" }).waitFor();
  assert.ok(await page.locator("#run-0").isHidden());
  await page.waitForFunction(() => CSS.highlights.get("found").size > 0);
  for (const key of ["/", "Tab", "Enter"]) await page.keyboard.press(key);
  assert.ok(await page.locator("#run-0 > summary:focus").isVisible());
});

test("a request's whole body is what the agent sent", async (page) => {
  await page.locator("nav a.passed").click();
  await page.locator("#run-1 .sent > summary").first().click();
  await page.getByText("The whole body as JSON").click();
  assert.deepEqual(JSON.parse(await page.locator("#run-1 .sent pre").last().textContent()), {
    model: "m",
    messages: [{ role: "user", content: "A needle in the prompt" }],
    tools: [{ type: "function", function: { name: "bash", parameters: { properties: { command: {} } } } }],
  });
});

for (const [scheme, background] of [["light", "rgb(255, 255, 255)"], ["dark", "rgb(20, 23, 28)"]]) {
  test(`it follows a ${scheme} system`, async (page) => {
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), background);
  }, scheme);
}
