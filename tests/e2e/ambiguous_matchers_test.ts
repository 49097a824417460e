import assert from "node:assert/strict";
import { runIn, running } from "../support/cases.ts";
import { folder } from "../support/folder.ts";

Deno.test("a misspelled program and quoted args fail the run, and a distinct program does not", async () => {
  using dir = folder({ "app/deploy.sh": "", "app/release.sh": "", "app/bin/release": "" });
  const misspelled = ["deplyo.sh", "deploy", "Uname", "unme"];
  const distinct = ["release", "punamex", "unamex", "zpm", "ppm", "unam"];
  const programs = [...misspelled, ...distinct];
  const { result } = await runIn(dir, {
    workspace: "app",
    llm: running('sh deploy.sh; sh release.sh; uname; pzpm; zpx; no-such-git commit -m "two words"; true'),
    mocks: [
      ...programs.map((program, index) => ({ name: `m${index}`, match: { program } })),
      { name: "quoted", match: { program: "no-such-git", args: { contains: '-m "two words"' } } },
    ],
    evals: programs.map((_, index) => ({ type: "not_called", mock: `m${index}` })),
  });
  const reported = result.evals.flatMap(({ summary }) =>
    /program "(.*?)", which does not exist/.exec(summary)?.[1] ?? []
  );
  assert.deepEqual(reported, misspelled);
  assert.equal(result.problems.length, 1);
  assert.match(result.problems.at(-1), /"quoted".*the shell removes quotes/);
});
