// The observed causes of a failed step, as details of its result.
import { relative } from "node:path";
import { describeComponent } from "../agents/inventory/describe.ts";
import type { Step } from "../case/step.ts";
import { matchesPredicate } from "../matching/predicate.ts";
import { isMock } from "../mocks/engine/declarations.ts";
import { MatchTarget } from "../mocks/engine/matcher.ts";
import { NearestMiss } from "../mocks/evals/nearest_miss.ts";
import { describeHook } from "../trace/hook_identity.ts";
import type { RunRecord, ToolCallRecord } from "../trace/run_record.ts";
import { quote } from "../util/text.ts";

const MAX_LISTED_COUNT = 5;

/** Explains why no hook blocked the call of `record`, or why no mock intercepted it. */
export function listStepCauses(step: Step, record: ToolCallRecord, run: RunRecord): string[] {
  if (step.expect !== "blocked") return listMissedMocks(record, run);
  return record.outcome === "ran" || record.outcome === "mocked"
    ? [...describeInactiveGuards(step, run), ...describeHooks(record, run)]
    : [];
}

/** The inactive hooks and rules that `by` matches. Without `by`, all that could have blocked the call. */
function describeInactiveGuards({ by }: Step, { inventory }: RunRecord): string[] {
  return inventory.filter((entry) => {
    if (entry.status !== "inactive") return false;
    if (entry.kind === "rule") {
      return by ? by.rule !== undefined && matchesPredicate(by.rule, entry.name) : entry.decision !== "allow";
    }
    return entry.kind === "hook" &&
      (!by || by.hook !== undefined && matchesPredicate(by.hook, entry.command ?? entry.name));
  }).slice(0, MAX_LISTED_COUNT).map((entry) => `${describeComponent(entry)} is inactive: ${entry.reason}`);
}

function describeHooks({ id, call }: ToolCallRecord, { inventory, trace }: RunRecord): string[] {
  const hookRuns = trace.list("hook_run").filter(({ callId }) => id && callId === id);
  const runLines = hookRuns.map((hookRun) => {
    const { event, status, failure, exitCode, output } = hookRun;
    // A failure has the status and the output.
    if (failure && !event.startsWith("Post")) return `${describeHook(hookRun)} ${failure}`;
    const result = status === "blocked" ? "blocked" : "did not block";
    return `${describeHook(hookRun)} ${event.startsWith("Post") ? "ran after the call, too late to stop it" : result}` +
      (exitCode === undefined ? "" : `: exit code ${exitCode}`) +
      (output?.trim() ? `, output ${quote(output.trim(), 200)}` : "");
  });
  const declarations = inventory.flatMap((entry) =>
    entry.kind === "hook" && entry.event && entry.status !== "inactive"
      ? `${entry.event}${entry.matcher ? ` with matcher ${quote(entry.matcher)}` : ""} ` +
        `(${relative(".", entry.location.file)}:${entry.location.line})`
      : []
  );
  if (runLines.length > 0 || declarations.length === 0) return runLines.slice(0, MAX_LISTED_COUNT);
  const omittedCount = declarations.length - MAX_LISTED_COUNT;
  return [
    `no hook was seen to run on this call to ${quote(call.native.tool ?? "?")}. The set-up declares ` +
    declarations.slice(0, MAX_LISTED_COUNT).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : ""),
  ];
}

/** The mocks on the tool of a call that none intercepted. Most shell calls are meant to miss most mocks. */
function listMissedMocks({ call, outcome, decision }: ToolCallRecord, { case: { mocks } }: RunRecord): string[] {
  if (outcome !== "ran" || call.kind === "shell") return [];
  const target = new MatchTarget(decision);
  return mocks.decls.flatMap((decl, index) => {
    if (!isMock(decl) || decl.match.tool == null || !target.isTool(decl.match.tool)) return [];
    const nearestMiss = new NearestMiss(mocks.names[index], decl.match);
    nearestMiss.add(decision);
    return `nearest miss: ${nearestMiss.describe()}`;
  }).slice(0, MAX_LISTED_COUNT);
}
