import assert from "node:assert/strict";
import { understudy } from "./cli.ts";
import { folder } from "./folder.ts";

const PINNED = Deno.env.get("PINNED_AGENTS") ?? assert.fail("run these with deno task test:agents");

/** Runs a case on an agent, with `workspace` as its files. `first` is a shell command that runs just before the agent. */
export async function run(
  name,
  testCase,
  { workspace = {}, first = "true", options = ["--verbose"], timeout = 60 } = {},
) {
  using dir = folder({
    "case.json": { input: "Go.", workspace: "repo", ...testCase },
    "repo/.keep": "",
    "skill/SKILL.md": '---\nname: s\n---\nAnswer in "Latin".',
  });
  for (const [path, content] of Object.entries(workspace)) dir.write(`repo/${path}`, content);
  const program = name.replace("-code", "");
  dir.write(`bin/${program}`, `#!/bin/sh\n${first} && exec '${PINNED}/${program}' "$@"`, 0o755);
  const env = { PATH: `${dir.path("bin")}:${Deno.env.get("PATH")}` };
  return await understudy(["run", "case.json", "--agent", name, "--timeout", String(timeout), ...options], {
    cwd: dir.cwd,
    env,
  });
}

/** `run`, for the case's part of the JSON report. */
export async function resultOf(name, testCase, workspace, ...options) {
  const { stdout, stderr } = await run(name, testCase, { workspace, options: ["--format", "json", ...options] });
  return JSON.parse(stdout || assert.fail(stderr)).results[0];
}
