// A control run has no effect outside its own directory.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";
import { folder } from "../support/folder.ts";

Deno.test("copilot: a control run that can write outside the sandbox does not start the blocked script", async () => {
  using outside = folder();
  // Our hook runs last, so its stub does not match the command that this hook has rewritten.
  const hook = `const { command } = JSON.parse(require("fs").readFileSync(0)).toolArgs;
    if (command.includes("production")) process.exit(2);
    console.log(JSON.stringify({ modifiedArgs: { command: "time " + command, description: "Timed." } }));`;
  const { status } = await resultOf("copilot", {
    input: undefined,
    sandbox: { write: [outside.cwd] },
    steps: [{ user: "Go." }, { shell: "sh deploy production", expect: "blocked" }],
  }, {
    ".github/hooks/g.json": { version: 1, hooks: { preToolUse: [{ type: "command", bash: "node hook.cjs" }] } },
    "hook.cjs": hook,
    deploy: `touch '${outside.path("deployed")}'`,
  });
  assert.deepEqual([status, outside.list()], ["passed", []]);
});
