import assert from "node:assert/strict";
import { planJobs } from "../../lib/runner/plan_jobs.ts";
import { runJobs } from "../../lib/runner/run_jobs.ts";
import { agent, DONE, running } from "../support/cases.ts";
import { SANDBOXED } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { testBothWorkspaceKinds } from "../support/workspaces.ts";

const runCaseFile = (path) =>
  runJobs(() => planJobs({ paths: [path], command: agent().slice(1) }), {
    sandboxed: SANDBOXED,
    keep: false,
    collectAttachments: true,
    signal: new AbortController().signal,
  });

testBothWorkspaceKinds("the diff has each file that the agent added, changed or removed", async (resize) => {
  const paths = [
    "edited",
    "touched",
    "removed",
    "untouched/a",
    "gone/deep/a",
    "opaque/a",
    "opaque/b",
    "file",
    "linked/a",
  ];
  using dir = folder({ ...Object.fromEntries(paths.map((path) => [`repo/${path}`, "old\n"])), "outside/a": "PRIVATE" });
  dir.write("repo/bin/lint", "#!/bin/sh\n", 0o755);
  resize(dir.path("repo"));
  const script = `echo new > edited; touch touched; rm -r removed gone opaque file linked; mkdir opaque file .git
    echo new | tee opaque/a file/a added .git/a; ln -s '${dir.path("outside")}' linked`;
  const mocks = [{ match: { program: "lint" }, stub: "stub" }];
  const [{ attachments }] = await runCaseFile(
    dir.write("case.json", { workspace: "repo", mocks, llm: running(script), evals: [DONE] }),
  );
  assert.deepEqual(attachments.changes.map(({ path, kind, lines }) => `${path} ${kind} ${lines.at(-1)}`), [
    "added added +new",
    "edited changed +new",
    "file removed -old",
    "file/a added +new",
    "gone/deep/a removed -old",
    `linked added a link to ${dir.path("outside")}`,
    "linked/a removed -old",
    "opaque/a changed +new",
    "opaque/b removed -old",
    "removed removed -old",
  ]);
});

Deno.test("runJobs leaves no process, pipe or timer open", { sanitizeOps: true, sanitizeResources: true }, async () => {
  using dir = folder({ "repo/a": "" });
  const [{ status }] = await runCaseFile(dir.write("case.json", { workspace: "repo", llm: running(), evals: [DONE] }));
  assert.equal(status, "passed");
  await assert.rejects(runCaseFile(dir.path("missing.json")), /missing\.json/);
});
