import { describePredicate, type FieldPredicate, matchesOutput, toForms } from "../../matching/predicate.ts";
import { formatAcceptSuffix, isAcceptedHook } from "../../trace/accepted_hooks.ts";
import { describeHook } from "../../trace/hook_identity.ts";
import { type HookVerdict, listHookVerdicts } from "../../trace/hook_verdicts.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { quote } from "../../util/text.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";
import { formatCall } from "./shared.ts";

/** A line with a line number, or above a caret. */
const QUOTED_SOURCE = /^.*\bline \d+[:,].*$|^.*(?=\n[ \t~]*\^)/gm;
const FILE_NAME = /(?<!\S)\S*(\/|\.(sh|py|[cm]?[jt]s|rb)\b)\S*/g;

/** The events on which a block prevents a call or a turn. `untested` cannot accept a crash that does so. */
const GUARD_EVENTS = ["PreToolUse", "PermissionRequest", "UserPromptSubmit", "UserPromptExpansion"];

/** Fails each block that may be a crash: agents treat exit status 2, and some treat any exception, as a block. */
export const blocksAudit: Evaluator = {
  evaluate: (_, run) =>
    listUnprovenBlocks(run).map((block) =>
      createProblem(
        "hook_failed",
        describeUnprovenBlock(block, run) +
          (GUARD_EVENTS.includes(block.event) ? "" : formatAcceptSuffix(block, run.inventory)),
      )
    ),
};

/** The first block of each hook that has let nothing through, and whose message the case does not assert. */
export function listUnprovenBlocks(run: RunRecord): HookVerdict[] {
  const { agent, exit, report, controlVerdicts = [], case: { data, compiled } } = run;
  // The user's own command reports no blocks, and the exit audit reports an agent that failed.
  if (agent.command || exit.stopped || exit.exitCode !== (data.exit_code ?? 0)) return [];
  // A crash that the agent reports may be the cause of a block.
  if (report.diagnostics.some(({ code }) => code === "hook_failed")) return [];
  const verdicts = listHookVerdicts(run);
  const predicates: FieldPredicate[] = [
    ...compiled?.steps.flatMap(({ step }) => step.expect === "blocked" && step.result || []) ?? [],
    ...(data.evals ?? []).flatMap((config) =>
      (config.type === "model_saw" || config.type === "output" || config.type === "hook_ran" && config.times !== 0) &&
        describePredicate(config)
        ? config
        : []
    ),
  ];
  const isAsserted = ({ blockReason = "" }: HookVerdict): boolean =>
    predicates.some((predicate) => assertsMessage(predicate, blockReason.trim()));
  const provenKeys = new Set(
    [...verdicts, ...controlVerdicts].filter(({ blockReason }) => blockReason === undefined).map(({ key }) => key),
  );
  const unproven = verdicts.filter((verdict) =>
    !provenKeys.has(verdict.key) && !isAsserted(verdict) &&
    (GUARD_EVENTS.includes(verdict.event) || !isAcceptedHook(verdict, run.inventory))
  );
  return Array.from(Map.groupBy(unproven, ({ key }) => key).values(), ([first]) => first);
}

/**
 * An interpreter's error quotes the hook's file name and source, where a few words of the intended message can occur.
 * A predicate that matches only there needs a control call, unless it gives a whole line.
 */
function assertsMessage(predicate: FieldPredicate, message: string): boolean {
  if (!matchesOutput(predicate, message)) return false;
  const { equals, contains } = toForms(predicate);
  const givesWholeLine = message.split("\n").some((line) => line.trim() && (equals ?? contains)?.includes(line.trim()));
  return givesWholeLine || matchesOutput(predicate, message.replace(QUOTED_SOURCE, "").replace(FILE_NAME, ""));
}

function describeUnprovenBlock(block: HookVerdict, run: RunRecord): string {
  const { key, event, blockReason, record } = block;
  const control = run.controlVerdicts?.find((verdict) => verdict.key === key);
  const output = control?.blockReason ?? blockReason;
  const harmless = control?.record ? `the harmless ${formatCall(control.record.call.native)}` : "a harmless prompt";
  const observation = control
    ? `crashed, or blocks everything: it also blocked ${harmless}`
    : `may have crashed: it blocked${record ? ` ${formatCall(record.call.native)}` : ""}, and let nothing through`;
  const assertion = record?.blockedBy ? "the step's result, or model_saw" : "model_saw, hook_ran or output";
  if (run.agent.setup.hookEvents?.withoutOutput.includes(event) && !output) {
    return `${describeHook(block)} ${observation}. ${run.agent.name} does not report its output`;
  }
  const remedy = output?.trim()
    ? `It printed ${quote(output.trim(), 300)}. If that is intended, assert that text with ${assertion}`
    : `It printed nothing. If that is intended, give the hook a message and assert it with ${assertion}`;
  return `${describeHook(block)} ${observation}. ${remedy}${
    control ? "" : ", or add a step that the hook lets through"
  }`;
}
