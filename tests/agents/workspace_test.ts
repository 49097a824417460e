import assert from "node:assert/strict";
import { assertExit, understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { run } from "../support/real_agents.ts";

Deno.test("codex: a command's large output does not hang the run", async () => {
  const steps = [{ user: "Go." }, { shell: "seq 100000", result: { contains: "100000" } }, { say: "Done." }];
  assertExit(await run("codex", { input: undefined, steps }));
});

Deno.test("codex: a fake replaces a server in symlinked settings, and the original stays as it is", async () => {
  const settings = '[mcp_servers.github]\ncommand = "false"\n';
  for (const target of ["repo/settings", "dotfiles"]) {
    using dir = folder({
      [`${target}/config.toml`]: settings,
      "repo/.keep": "",
      "case.json": {
        workspace: "repo",
        mcp: { github: { tools: { ping: { result: "pong" } } } },
        steps: [{ user: "Go." }, { mcp: "github.ping", result: "pong" }, { say: "Done." }],
      },
    });
    Deno.symlinkSync(dir.path(target), dir.path("repo/.codex"));
    assertExit(await understudy(["run", "case.json", "--agent", "codex"], { cwd: dir.cwd }));
    assert.equal(dir.read(`${target}/config.toml`), settings);
  }
});
