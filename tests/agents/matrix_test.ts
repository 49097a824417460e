// Runs the rows of matrix/table.ts on the real agents. tests/matrix_test.ts checks the table, and the rejected rows.
import assert from "node:assert/strict";
import { parseYaml } from "../../lib/config/yaml/parse_yaml.ts";
import { understudy } from "../support/cli.ts";
import { SETUPS } from "./matrix/setups.ts";
import { listRows } from "./matrix/table.ts";
import { getVerdict, listSteps } from "./matrix/verdicts.ts";
import { writeCase } from "./matrix/write_case.ts";

assert.ok(Deno.env.get("PINNED_AGENTS"), "run these with deno task test:agents");

/** Each step and eval of `testCase` with its path. Each item of a `shell` list has a result of its own. */
function listChecks({ steps, evals = [] }) {
  return [
    ...listSteps(steps).flatMap(({ step, path }) =>
      Array.isArray(step.shell) ? step.shell.map((_, index) => [step, [...path, "shell", index]]) : [[step, path]]
    ),
    ...evals.map((config, index) => [config, ["evals", index]]),
  ];
}

function describeMismatch(check, result) {
  const { status, code, message } = getVerdict(check);
  // The report omits a `user` step that passes and has no `expect`.
  if (!result) return check.user && !check.expect && status === "passed" ? undefined : "it has no result";
  if (result.status === status && (status === "passed" || result.code === code && message.test(result.summary))) return;
  return `expected ${[status, code, message].join(" ").trim()}, got ${result.status} ${result.code}: ` +
    [result.summary, ...result.details].join("; ");
}

function listProblemMismatches(rows, { problems, problem_codes }) {
  const unexpected = problems.map((summary, index) => ({ summary, code: problem_codes[index] }));
  const missing = rows.flatMap(({ name, problems = [] }) =>
    problems.flatMap(([code, message]) => {
      const index = unexpected.findIndex((problem) => problem.code === code && message.test(problem.summary));
      if (index < 0) return `[${name}] expected the problem ${code} ${message}`;
      unexpected.splice(index, 1);
      return [];
    })
  );
  return [...missing, ...unexpected.map(({ code, summary }) => `unexpected problem ${code}: ${summary}`)];
}

for (const agent of Object.keys(SETUPS)) {
  const supportedRows = listRows(agent).filter(({ rejection }) => !rejection);
  for (const [start, rows] of Map.groupBy(supportedRows, ({ start }) => start)) {
    Deno.test(`${agent}: matrix of ${start}`, async () => {
      using directory = writeCase(agent, rows);
      const args = ["run", "case.json", "--agent", agent, "--format", "json", "--timeout", "300"];
      const { stdout, stderr } = await understudy(args, { cwd: directory.cwd });
      const [result] = JSON.parse(stdout || assert.fail(stderr)).results;
      const source = parseYaml(directory.read("case.json"), "case.json");
      const mismatches = listChecks(directory.testCase).flatMap(([check, path]) => {
        const mismatch = describeMismatch(check, result.evals.find(({ line }) => line === source.getLine(path)));
        if (!mismatch) return [];
        const row = rows.find(({ steps, evals }) => listChecks({ steps, evals }).some(([each]) => each === check));
        return `[${row?.name ?? "between rows"}] ${JSON.stringify(check)}: ${mismatch}`;
      });
      const lines = [...listProblemMismatches(rows, result), ...mismatches];
      assert.ok(lines.length === 0, `${lines.length} wrong verdicts:\n${lines.join("\n")}`);
    });
  }
}
