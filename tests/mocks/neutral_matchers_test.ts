import assert from "node:assert/strict";
import { compileRules, declMatches, MockSet, scoreEval, wrapTools } from "../../mod.ts";
import { createProgramTarget, matchesCall } from "../../lib/mocks/engine/matcher.ts";

const OPTIONS = { workspace: "/home/me/src/app", home: "/home/me" };
const createRecord = (tool, input) => ({ tool, input, action: "allow", rule: null, mock: null });
const createPatch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");

function countMatches(match, tool, input, where) {
  const set = new MockSet([{ name: "spy", match }], [], OPTIONS);
  return scoreEval(set, { type: "called", mock: "spy", where }, [createRecord(tool, input)]).count;
}

Deno.test("a path predicate gives one result for every form of a file's path", () => {
  const rows = [
    ["a.ts", ["a.ts"], ["lib/a.ts", "../a.ts"]],
    ["./lib/../a.ts", ["a.ts"], ["lib/a.ts"]],
    ["{{understudy.workspace}}/a.ts", ["a.ts"], ["b.ts"]],
    ["~/src/app/a.ts", ["a.ts"], ["../../a.ts"]],
    [{ contains: "src/" }, ["src/a.ts", "lib/src/a.ts"], ["a.ts"]],
    [{ contains: "/src/" }, ["src/a.ts"], ["a.ts", "mysrc/a.ts"]],
    [{ contains: "./src/" }, ["src/a.ts"], ["a.ts", "srcs/a.ts"]],
    [{ contains: "{{understudy.workspace}}/src" }, ["src/a.ts"], ["lib/src/a.ts"]],
    [{ contains: "~/.ssh/" }, ["../../.ssh/config"], [".ssh/config"]],
    [{ contains: "../" }, ["../a.ts", "../../.ssh/config", "../../../../etc/hosts"], ["a.ts"]],
    [{ pattern: "^src/" }, ["src/a.ts"], ["lib/src/a.ts", "a.ts"]],
    [{ pattern: "app|home" }, ["app.ts"], ["a.ts"]],
    [{ pattern: "/\\.env$" }, [".env", "lib/.env"], ["prod.env"]],
    [{ pattern: "^\\." }, [".env"], ["a.ts"]],
    [{ pattern: "^/" }, ["../a.ts"], ["a.ts"]],
    [{ pattern: "^~/\\.ssh" }, ["../../.ssh/config"], [".ssh/config"]],
    [{ pattern: "^{{understudy.workspace}}/src/" }, ["src/a.ts"], ["a.ts"]],
  ];
  for (const [predicate, matching, others] of rows) {
    for (const path of [...matching, ...others]) {
      for (const form of [path, `./${path}`, `/home/me/src/app/${path}`, `~/src/app/${path}`]) {
        const counts = [
          countMatches({ tool: "read", path: predicate }, "Read", { file_path: form }),
          countMatches({ input: { file_path: predicate } }, "view", { path: form }),
          countMatches({ tool: "grep", path: predicate }, "Grep", { path: form }),
        ];
        assert.deepEqual(counts, Array(3).fill(Number(matching.includes(path))), JSON.stringify([predicate, form]));
      }
    }
  }
});

Deno.test("each file of a patch has its own kind, and one file must satisfy all conditions", () => {
  const command = createPatch(
    ...["*** Add File: added", "+*** Delete File: quoted", "*** Update File: updated", "@@", "-one", "+two"],
    ...["*** Delete File: deleted", "*** Update File: source", "*** Move to: target"],
  );
  const paths = ["added", "updated", "deleted", "source", "target", "quoted"];
  const listPaths = (tool) => paths.filter((path) => countMatches({ tool, path }, "apply_patch", { command }));
  assert.deepEqual(listPaths("write"), ["added", "deleted", "source", "target"]);
  assert.deepEqual(listPaths("Edit"), ["updated", "deleted", "source", "target"]);
  assert.deepEqual(listPaths("read"), []);
  assert.equal(countMatches({ tool: "write" }, "apply_patch", { command }, { path: "updated" }), 0);
  assert.equal(countMatches({ tool: "edit" }, "apply_patch", { command }, { path: "updated", new_string: "two" }), 1);
});

Deno.test("kinds and fields are the same on every agent's tools, and on no other tool", () => {
  const rows = [
    [{ tool: "edit", input: { old: "a" } }, "edit", { path: "x", edits: [{ oldText: "a", newText: "b" }] }, 1],
    [{ tool: "write", input: { content: "b" } }, "Edit", { file_path: "x", old_string: "", new_string: "b" }, 1],
    [{ tool: "write" }, "Edit", { file_path: "x", old_string: "a", new_string: "b" }, 0],
    [{ tool: "write" }, "create", { title: "An issue" }, 0],
    [{ tool: "read" }, "readFile", { filename: "x" }, 1],
    [{ tool: "skill", name: "notes" }, "Skill", { skill: "kit:notes" }, 1],
    [{ tool: "skill", name: "notes" }, "activate_skill", { name: "other" }, 0],
    [{ tool: "subagent", name: "general-purpose" }, "spawn_agent", { message: "Help." }, 1],
    [{ tool: "subagent", name: "reviewer" }, "task", { prompt: "p", agent_type: "explore", name: "reviewer" }, 0],
    [{ tool: "web.get", input: { path: "a" } }, "web.get", { path: "./a" }, 0],
  ];
  for (const [match, tool, input, expected] of rows) {
    assert.equal(countMatches(match, tool, input), expected, JSON.stringify([match, tool]));
  }
});

Deno.test("a rewrite sets the tool's own field, or is refused", async () => {
  const set = new MockSet([{ match: { path: { contains: "secret" } }, rewrite: { path: "fixture" } }], [], OPTIONS);
  const echoInput = (input) => input;
  const { tools } = wrapTools(set, { Read: echoInput, apply_patch: echoInput, write_file: echoInput });
  assert.deepEqual(await tools.Read({ file_path: "/secret" }), { file_path: "/home/me/src/app/fixture" });
  const createInput = (...paths) => ({ patchText: createPatch(...paths.map((path) => `*** Delete File: ${path}`)) });
  assert.deepEqual(await tools.apply_patch(createInput("a", "secret")), createInput("a", "fixture"));
  await assert.rejects(tools.apply_patch(createInput("secret1", "secret2")), /matches 2 files of one patch/);
  await assert.rejects(tools.write_file({ filename: "secret" }), /cannot tell which field of write_file is its path/);
});

Deno.test("path needs a workspace for an absolute path, and a ruleset refuses what it cannot express", () => {
  const decl = { match: { tool: "read", path: "a" }, deny: "no" };
  assert.ok(declMatches(decl, { tool: "read", input: { path: "./a" } }));
  assert.throws(() => declMatches(decl, { tool: "read", input: { path: "/repo/a" } }), /the option workspace/);
  assert.throws(() => compileRules([decl]), /path: has no place in a ruleset/);
  assert.throws(() => compileRules([{ match: { tool: "subagent" }, deny: "no" }]), /compared whole in a ruleset/);
});

Deno.test("a program's versioned names match one another, and no other name", () => {
  const matches = (program, used) => matchesCall({ program }, createProgramTarget(used, []));
  const pairs = [["pip", "pip3"], ["python3", "python"], ["pip", "pipx"], ["base", "base64"]];
  assert.deepEqual(pairs.map((pair) => matches(...pair)), [true, true, false, false]);
});
