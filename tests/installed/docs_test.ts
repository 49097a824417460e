// Run by scripts/test_installed.sh, with TMPDIR in a Node project that has the package, and pytest on PATH.
import assert from "node:assert/strict";
import { needsInstall, PAGES, runPage } from "../support/docs.ts";

for (const page of PAGES.filter(needsInstall)) {
  Deno.test(`${page.name}: the examples give what is shown`, () => runPage(page));

  if (!page.text.includes("script(")) continue;
  Deno.test(`${page.name}: each fixture fails a test that leaves a reply unused`, async () => {
    const text = page.text.replaceAll(/"Hello\." ?\}\]/g, '"Hello." }, {}]');
    const expected = text.replace("Tests  1 passed", "Tests  1 failed").replace("2 passed in", "2 passed, 2 errors in");
    assert.notEqual(expected, text);
    await runPage({ text: expected });
  });
}
