import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/cli.ts";
import { hasSession, needsAgent, needsInstall, PAGES, runPage } from "../support/docs.ts";

for (const page of PAGES.filter((page) => hasSession(page) && !needsAgent(page) && !needsInstall(page))) {
  Deno.test(`${page.name}: the examples give what is shown`, () => runPage(page));
}

Deno.test("the docs' links and tasks exist", () => {
  const { tasks } = JSON.parse(Deno.readTextFileSync(`${ROOT}deno.json`));
  for (const { name, text } of PAGES) {
    for (const [, task] of text.matchAll(/deno\S* task ([\w:]+)/g)) assert.ok(task in tasks, `${name}: ${task}`);
    for (const [link, file, anchor] of text.matchAll(/\]\(([^)#]+)(?:#([^)]+))?\)/g)) {
      const path = join(ROOT, dirname(name), file);
      assert.ok(existsSync(path), `${name}: ${link}`);
      if (anchor) {
        assert.match(
          Deno.readTextFileSync(path),
          new RegExp(`^#+ \\W?${[...anchor].join("\\W?").replaceAll("-", " ")}\\W?$`, "im"),
        );
      }
    }
  }
});
