// Breaks each kind of part of a set-up in each way, on each agent. `broken_parts/table.ts` has the rows.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { AGENTS } from "../../lib/agents/registry.ts";
import { understudy } from "../support/cli.ts";
import { folder } from "../support/folder.ts";
import { FORMATS } from "./broken_parts/formats.ts";
import { createIntactPart, FAULTS, getCell, KINDS, SymbolicLink, TIMEOUT_START } from "./broken_parts/table.ts";
import { mergeDeep } from "./matrix/merge_deep.ts";

/** Runs one shell call on `agent` in a workspace that has the files of all `rows`, and returns the JSON report's result. */
async function runRows(agent, rows, timeoutSeconds = 90) {
  const env = Object.assign({}, ...rows.map((row) => row.env));
  using directory = folder({ "case.json": { workspace: "repo", env, steps: [{ user: "Go." }, { shell: "true" }] } });
  for (const [path, content] of Object.entries(mergeDeep(rows.map(({ files }) => files)))) {
    if (content instanceof SymbolicLink) {
      Deno.mkdirSync(dirname(directory.path(`repo/${path}`)), { recursive: true });
      Deno.symlinkSync(String(content), directory.path(`repo/${path}`));
    } else directory.write(`repo/${path}`, Array.isArray(content) ? content.join("") : content);
  }
  const args = ["run", "case.json", "--agent", agent, "--timeout", String(timeoutSeconds), "--format", "json"];
  const { stdout, stderr } = await understudy(args, { cwd: directory.cwd });
  return JSON.parse(stdout || assert.fail(stderr)).results[0];
}

for (const { name: agent } of AGENTS) {
  const format = FORMATS[agent];
  const rows = KINDS.flatMap((kind) =>
    FAULTS.flatMap((fault) => {
      const cell = getCell(agent, format, kind, fault);
      return typeof cell === "string" ? [] : { kind, fault, ...cell };
    })
  );

  Deno.test(`${agent}: an intact part of each kind is loaded`, async () => {
    const kinds = KINDS.filter((kind) => typeof format[kind] !== "string");
    const { status, problems, components } = await runRows(
      agent,
      kinds.map((kind) => ({ files: createIntactPart(format, kind) })),
    );
    assert.deepEqual({ status, problems }, { status: "passed", problems: [] });
    assert.deepEqual(
      components.map(({ kind, status }) => `${kind} ${status}`).sort(),
      kinds.map((kind) => `${kind} ${format.unobserved?.[kind] ? "not_observed" : "loaded"}`).sort(),
    );
  });

  for (const [start, startRows] of Map.groupBy(rows, ({ start = "one start" }) => start)) {
    Deno.test(`${agent}: broken parts fail the run and are named (${start})`, async () => {
      const { status, problems, components } = await runRows(
        agent,
        startRows,
        start === TIMEOUT_START ? 30 : undefined,
      );
      assert.notEqual(status, "passed");
      const describeRow = ({ kind, fault, part }) => `${kind}, ${fault}: ${part}`;
      const isNamed = ({ part }) => problems.some((problem) => problem.includes(part));
      assert.deepEqual(
        startRows.filter(isNamed).map(describeRow),
        startRows.filter(({ tolerated }) => !tolerated).map(describeRow),
        problems.join("\n"),
      );
      for (const { kind } of startRows.filter(({ tolerated }) => tolerated)) {
        assert(components.some(({ id, status }) => id === `${kind}:invalid-${kind}` && status === "loaded"), kind);
      }
    });
  }
}
