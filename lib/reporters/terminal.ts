import { formatCount, stripControlCharacters, truncate } from "../util/text.ts";
import type { CheckResult } from "../evaluation/evaluator.ts";
import type { CaseResult } from "./case_result.ts";
import { formatComponentLines, listComponentNotes } from "./components.ts";
import { formatRunName, getPassRate, groupRuns, withDistinctNames } from "./rates.ts";
import type { Reporter } from "./reporter.ts";
import { formatTimelineLines } from "./timeline_lines.ts";

const STATUS_LABELS = {
  passed: ["PASS", 32],
  failed: ["FAIL", 31],
  error: ["ERROR", 31],
  skipped: ["SKIP", 33],
} as const;
const MAX_TIMELINE_LINES = 60;
const STDERR_LINES = 20;
const MAX_LINE_LENGTH = 300;

/** The label of a run without the sandbox. */
export const UNSANDBOXED_LABEL = "sandbox off";

/** A line for each eval, with the details under each failure. */
export function formatEvalLines(evals: readonly CheckResult[], color: boolean): string[] {
  return evals.flatMap(({ status, position, label, summary, details, caveat }) => [
    `${formatStatus(status, color)} ${toSingleLine(`${position ? `${position}: ` : ""}${label}: ${summary}`)}`,
    ...[...details, ...caveat ? [`note: ${caveat}`] : []].map((detail) => `     ${toSingleLine(detail)}`),
  ]);
}

/**
 * A line for a case on an agent, and under a failure the reasons and the timeline. It omits the notes about the set-up
 * that are in `shownNotes`, and adds the others to it.
 */
export function formatCaseLines(
  result: CaseResult,
  color: boolean,
  verbose: boolean,
  shownNotes = new Set<string>(),
): string[] {
  const { status, agent, duration_ms, evals, kept, sandbox } = result;
  const evalCount = formatCount(evals.filter(({ status }) => status !== "skipped").length, "eval");
  const heading = `${formatStatus(status, color)} ${toSingleLine(formatRunName(result))} [${agent}] ${evalCount}, ${
    (duration_ms / 1000).toFixed(1)
  } s${sandbox ? "" : `, ${UNSANDBOXED_LABEL}`}`;
  const body = status === "passed" && !verbose
    ? formatEvalLines(evals.filter(({ status, caveat }) => status === "skipped" || caveat), color)
    : formatDetailLines(result, color);
  const setupLines = verbose && result.components.length > 0
    ? ["set-up:", ...formatComponentLines(result.components).map((line) => `  ${line}`)]
    : listComponentNotes(result.components).filter((note) => !shownNotes.has(note) && shownNotes.add(note));
  body.push(...setupLines.map(toSingleLine));
  return [heading, ...[...body, ...kept ? [`kept ${toSingleLine(kept)}`] : []].map((line) => `     ${line}`)];
}

/** A run's problems, evals and timeline. */
export function formatDetailLines(
  { status, file, problems, hints, evals, timeline, stdout, stderr, rerun }: CaseResult,
  color: boolean,
): string[] {
  const steps = timeline.flatMap(formatTimelineLines).map(({ kind, text }) =>
    `  ${kind.padEnd(12)} ${toSingleLine(truncate(text, MAX_LINE_LENGTH))}`
  );
  if (steps.length > MAX_TIMELINE_LINES) {
    steps.splice(
      MAX_TIMELINE_LINES / 2,
      steps.length - MAX_TIMELINE_LINES,
      `  … ${steps.length - MAX_TIMELINE_LINES} more steps`,
    );
  }
  const formatTail = (title: string, text: string): string[] => {
    const lines = stripControlCharacters(text.slice(-STDERR_LINES * MAX_LINE_LENGTH * 10)).trim().split("\n").slice(
      -STDERR_LINES,
    );
    return lines[0] ? [title, ...lines.map((line) => `  ${truncate(line, MAX_LINE_LENGTH)}`)] : [];
  };
  return [
    `in ${toSingleLine(file)}`,
    ...problems.flatMap(({ summary }) =>
      stripControlCharacters(summary).split("\n").map((line, i) => (i === 0 ? "! " : "  ") + line)
    ),
    ...formatEvalLines(evals, color),
    ...hints.map((hint) => `hint: ${toSingleLine(hint)}`),
    ...steps.length > 0 ? ["timeline:", ...steps] : [],
    ...status === "error" ? formatTail("the agent's stdout ends:", stdout) : [],
    ...status === "passed"
      ? []
      : [...formatTail("the agent's stderr ends:", stderr), `rerun: ${stripControlCharacters(rerun)}`],
  ];
}

/** The lines after the last run: each pass rate under `--repeat`, then the totals. */
export function formatClosingLines(results: readonly CaseResult[]): string {
  const rates = groupRuns(withDistinctNames(results).filter(({ attempt, status }) => attempt && status !== "skipped"))
    .map((group) => {
      const [{ name, agent }, { passed, runs }] = [group[0], getPassRate(group)];
      return `${toSingleLine(name)} [${agent}]: ${passed} of ${runs} passed (${Math.floor(100 * passed / runs)}%)`;
    });
  return [...rates, formatSummaryLine(results)].join("\n");
}

/** The closing line, such as "3 passed, 1 failed, 1 skipped". */
export function formatSummaryLine(results: readonly { status: keyof typeof STATUS_LABELS }[]): string {
  const countStatuses = (...statuses: string[]): number =>
    results.filter(({ status }) => statuses.includes(status)).length;
  const skipped = countStatuses("skipped") > 0 ? `, ${countStatuses("skipped")} skipped` : "";
  return `${countStatuses("passed")} passed, ${countStatuses("failed", "error")} failed${skipped}`;
}

/** Makes untrusted `text` safe for one line of a terminal. */
export function toSingleLine(text: string): string {
  return stripControlCharacters(truncate(text, 2000)).replaceAll("\n", "\\n");
}

function formatStatus(status: keyof typeof STATUS_LABELS, color: boolean): string {
  const [word, code] = STATUS_LABELS[status];
  return color ? `\x1b[${code}m${word}\x1b[0m` : word;
}

/** Prints each run as it ends, then the totals. */
export function createTerminalReporter(print: (text: string) => void, color: boolean, verbose: boolean): Reporter {
  const shownNotes = new Set<string>();
  return {
    onRunEnd: (result) => print(formatCaseLines(result, color, verbose, shownNotes).join("\n")),
    onSuiteEnd: (results, isInterrupted) => isInterrupted ? undefined : print(formatClosingLines(results)),
  };
}
