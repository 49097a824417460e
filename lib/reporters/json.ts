import { toJson } from "../json/to_json.ts";
import type { CaseResult, RunResult } from "./case_result.ts";
import { getPassRate, groupRuns } from "./rates.ts";
import { formatTimelineLines } from "./timeline_lines.ts";

/** The JSON report. */
export function formatJsonReport(results: readonly CaseResult[]): string {
  const isRepeated = results.some(({ attempt }) => attempt);
  return toJson({
    passed: results.every(({ status }) => status === "passed"),
    rates: isRepeated ? groupRuns(results).map((runs) => ({ ...getRunKey(runs[0]), ...getPassRate(runs) })) : undefined,
    results: results.map(toRunResult),
  });
}

/** Converts a result to its entry in the JSON report. */
export function toRunResult({ attachments: _, problems, timeline, ...result }: CaseResult): RunResult {
  return {
    ...result,
    problems: problems.map(({ summary }) => summary),
    problem_codes: problems.map(({ code }) => code),
    timeline: timeline.flatMap(formatTimelineLines),
  };
}

function getRunKey({ name, file, agent }: CaseResult): Pick<CaseResult, "name" | "file" | "agent"> {
  return { name, file, agent };
}
