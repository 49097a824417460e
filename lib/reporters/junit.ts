import { stripControlCharacters } from "../util/text.ts";
import { createProblem } from "../evaluation/evaluator.ts";
import { type CaseResult, hasFailed } from "./case_result.ts";
import { formatDetailLines, formatEvalLines, UNSANDBOXED_LABEL } from "./terminal.ts";
import { formatRunName, withDistinctNames } from "./rates.ts";

/** JUnit XML with a test case for each case on each agent. */
export function formatJunitReport(all: readonly CaseResult[]): string {
  // CI systems treat skipped tests with no failure as a pass.
  const interrupted = {
    status: "error",
    problems: [createProblem("interrupted", "the suite was interrupted", "error")],
  } satisfies Partial<CaseResult>;
  const noneFailed = !all.some(hasFailed);
  const results = withDistinctNames(all)
    .map((result) => result.status === "skipped" && noneFailed ? { ...result, ...interrupted } : result);
  const countStatus = (expected: string): number => results.filter(({ status }) => status === expected).length;
  const time = results.reduce((sum, { duration_ms }) => sum + duration_ms, 0) / 1000;
  const counts = `tests="${results.length}" failures="${countStatus("failed")}" errors="${
    countStatus("error")
  }" time="${time}"`;
  const skipped = countStatus("skipped") > 0 ? ` skipped="${countStatus("skipped")}"` : "";
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${counts}>`,
    `  <testsuite name="understudy" ${counts}${skipped}>`,
    ...results.flatMap(formatTestCase),
    "  </testsuite>",
    "</testsuites>",
  ].join("\n");
}

function formatTestCase(result: CaseResult): string[] {
  const name = formatRunName(result);
  const { agent, file, duration_ms, status, problems, evals, sandbox } = result;
  const note = sandbox ? [] : [UNSANDBOXED_LABEL];
  const tag = status === "error" ? "error" : "failure";
  const message = problems[0]?.summary.split("\n")[0] ??
    formatEvalLines(evals.filter(({ status }) => status === "failed"), false)[0];
  return [
    `    <testcase name="${escapeXml(name)}" classname="${escapeXml(agent)}" file="${escapeXml(file)}" time="${
      duration_ms / 1000
    }">`,
    status === "skipped"
      ? "      <skipped/>"
      : status === "passed"
      ? `      <system-out>${escapeXml([...note, ...formatEvalLines(evals, false)].join("\n"))}</system-out>`
      : `      <${tag} message="${escapeXml(message)}">${
        escapeXml([...note, ...formatDetailLines(result, false)].join("\n"))
      }</${tag}>`,
    "    </testcase>",
  ];
}

/** Escapes text, and drops the characters that XML cannot hold even escaped. */
function escapeXml(text: string): string {
  const names: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot" };
  return stripControlCharacters(text).replace(/[\ud800-\udfff\ufffe\uffff]/gu, "").replace(
    /[&<>"]/g,
    (char) => `&${names[char]};`,
  );
}
