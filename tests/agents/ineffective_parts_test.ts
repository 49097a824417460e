// Parts that are valid and have no effect: those that the set-up disables pass, and those that the agent ignores fail.
import assert from "node:assert/strict";
import { resultOf } from "../support/real_agents.ts";
import { createHooks, createSkill, formatMarkdown } from "./matrix/setups.ts";

const createCase = (...steps) => ({ input: undefined, steps: [{ user: "Go." }, ...steps] });
const getStatuses = ({ components }) => Object.fromEntries(components.map(({ id, status }) => [id, status]));

Deno.test("gemini: a rule without an effect is dropped, and a disabled or overridden part is inactive", async () => {
  const result = await resultOf(
    "gemini",
    createCase({ shell: 'touch a && echo "[$NODE_OPTIONS]"', result: { contains: "[]" } }),
    {
      ".gemini/settings.json": {
        hooks: createHooks({ BeforeTool: "false" }),
        hooksConfig: { disabled: ["false"] },
        tools: { exclude: ["run_shell_command(touch)"] },
        mcpServers: { db: { command: "false" } },
        mcp: { excluded: ["db"] },
      },
      ".gemini/policies/own.toml": '[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 900',
      ...createSkill("gemini", "twin", "First."),
      ".agents/skills/twin/SKILL.md": formatMarkdown("twin", "Second."),
    },
  );
  assert.deepEqual(result.evals.map(({ status }) => status), ["passed"]);
  const { "hook:BeforeTool:false": hook, "mcp_server:db": server } = getStatuses(result);
  assert.deepEqual([hook, server], ["inactive", "inactive"]);
  assert.deepEqual(result.components.filter(({ kind }) => kind === "skill").map(({ status }) => status), [
    "loaded",
    "inactive",
  ]);
  assert.equal(result.problems.length, 2, result.problems.join("\n"));
  assert.match(result.problems[0], /run_shell_command\(touch\) .*has no effect/);
  assert.match(result.problems[1], /own\.toml:1\): Gemini CLI does not read a workspace's/);
});

Deno.test("pi: a filtered extension is inactive, and a handler that keeps pi from starting is named", async () => {
  const result = await resultOf("pi", createCase(), {
    ".pi/settings.json": { extensions: ["!extensions/off.js"] },
    ".pi/extensions/off.js": "(",
    ".pi/extensions/stalls.js": 'export default (pi) => void pi.on("session_start", () => new Promise(() => {}));',
  });
  assert.deepEqual(getStatuses(result), { "hook:off.js": "inactive", "hook:stalls.js": "loaded" });
  assert.match(result.problems.join("\n"), /session_start hook ".pi\/extensions\/stalls.js" .* did not return/);
});
