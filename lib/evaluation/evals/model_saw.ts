import type { RunEval } from "../../case/case.ts";
import { describePredicate, matchesOutput } from "../../matching/predicate.ts";
import { explainTextMiss } from "../../mocks/evals/readings.ts";
import { listSentTexts } from "../../trace/model_exchanges.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { getToolOutput } from "../../trace/tool_outputs.ts";
import { formatCount, quote } from "../../util/text.ts";
import { createResult, type EvalEvaluator } from "../evaluator.ts";
import { findClosestText } from "./closest_text.ts";
import { checkFailedSteps } from "./failed_commands.ts";

/** `model_saw` and `model_never_saw`: a predicate on the texts sent to the model, excluding the agent's stock text. */
export const modelSawEvaluator: EvalEvaluator<RunEval> = {
  getLabel: (config) => `${config.type} ${describePredicate(config)}`,
  evaluate(config, run) {
    const stockTexts = addUnnumberedForms(run.stockTexts ?? [], run);
    const matches = (text: string): boolean => matchesOutput(config, text);
    const [sentTexts, caseTexts] = [listSentTexts(run.trace), getCaseTexts(run)];
    const matchesStock = stockTexts.some(matches);
    const candidates = addUnnumberedForms(sentTexts, run).filter(matches);
    const match = caseTexts.values().find(matches) ??
      (matchesStock ? removeStockLines(candidates, stockTexts) : candidates).find(matches);
    const passed = (match !== undefined) === (config.type === "model_saw");
    if (match !== undefined) {
      const excerpt = (): string => match.length > 200 && findClosestText(config, [match]) || match;
      return [createResult(config.type, passed, "it was sent", passed ? [] : [`in ${quote(excerpt(), 300)}`])];
    }
    const ambiguity = config.type === "model_never_saw" && explainTextMiss(config, [...caseTexts]);
    if (ambiguity) {
      return [createResult("ambiguous_matcher", false, `a text sent to the model matches if ${ambiguity}`)];
    }
    const failure = config.type === "model_never_saw" && checkFailedSteps(run);
    if (failure) return [failure];
    const summary = `none of the ${formatCount(sentTexts.length, "text")} sent to the model matched` +
      (matchesStock ? ", but for the agent's stock text" : "");
    return [createResult(config.type, passed, summary, passed ? [] : describeNearMiss(config, sentTexts, caseTexts))];
  },
};

/** Whether a verdict on `run` depends on `stockTexts`, which take a separate run to obtain. */
export function needsStockTexts(run: RunRecord): boolean {
  const { agent, trace, exit, case: { data } } = run;
  return !agent.command && !exit.stopped && (data.evals ?? []).some((config) => {
    if (config.type !== "model_saw" && config.type !== "model_never_saw") return false;
    const matches = (text: string): boolean => matchesOutput(config, text);
    return addUnnumberedForms(listSentTexts(trace), run).some(matches) && !getCaseTexts(run).values().some(matches);
  });
}

/** An agent also numbers the lines of a file that it attaches to a message. */
function addUnnumberedForms(texts: readonly string[], { report }: RunRecord): string[] {
  return [...new Set([...texts, ...texts.map((text) => report.removeLineNumbers?.(text) ?? text)])];
}

/** The texts that cannot be stock text: tool results, as sent and as the tool's own output, and the user's turns that reached the model. */
function getCaseTexts(run: RunRecord): Set<string> {
  const { trace, calls } = run;
  const sentTexts = listSentTexts(trace);
  return new Set([
    ...trace.list("model_exchange").flatMap(({ newResults }) => newResults),
    ...calls.map((record) => getToolOutput(record, run)).flatMap(({ text, isTruncated }) =>
      text && !isTruncated ? [text] : []
    ),
    ...trace.list("user_turn").map(({ text }) => text.trim()).filter((turn) =>
      turn && sentTexts.some((text) => text.includes(turn))
    ),
  ]);
}

/** Splits `texts` at each line that occurs in `stockTexts`, and returns the sections in between. */
function removeStockLines(texts: readonly string[], stockTexts: readonly string[]): string[] {
  const stockLines = new Set(stockTexts.flatMap((text) => text.split("\n")).map(normalizeLine).filter(Boolean));
  return texts.flatMap((text) => {
    const sections: string[][] = [[]];
    for (const line of text.split("\n")) {
      if (stockLines.has(normalizeLine(line))) sections.push([]);
      else sections.at(-1)!.push(line);
    }
    return sections.map((lines) => lines.join("\n").trim()).filter(Boolean);
  });
}

/** Removes what differs between sessions: the name of the run's directory, ids, dates and times. */
function normalizeLine(line: string): string {
  return line.replace(/understudy-\w+/g, "").replace(/[\da-f-]+/g, (token) => /\d/.test(token) ? "0" : token).trim();
}

function describeNearMiss(config: RunEval, sentTexts: readonly string[], caseTexts: ReadonlySet<string>): string[] {
  const closest = findClosestText(config, sentTexts, caseTexts);
  if (closest) return [`the closest text: ${quote(closest, 300)}`];
  const last = sentTexts.findLast((text) => caseTexts.has(text));
  return last === undefined ? [] : [`nothing came close: the last text was ${quote(last, 200)}`];
}
