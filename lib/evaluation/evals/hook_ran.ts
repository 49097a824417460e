import { normalizeEvent } from "../../agents/hook/hook_runs.ts";
import type { RunEval } from "../../case/case.ts";
import { describePredicate, matchesOutput, matchesPredicate } from "../../matching/predicate.ts";
import { explainTextMiss } from "../../mocks/evals/readings.ts";
import { formatCommand, listDeclaredHooks, toIdentity } from "../../trace/hook_identity.ts";
import { formatCount, quote } from "../../util/text.ts";
import { createResult, type EvalEvaluator } from "../evaluator.ts";

/** `hook_ran`: the runs of the user's hooks on one event. */
export const hookRanEvaluator: EvalEvaluator<RunEval & { type: "hook_ran" }> = {
  getLabel: ({ event, command, ...config }) =>
    `hook_ran ${event} ${command === undefined ? "" : `(command ${describePredicate(command)}) `}${
      describePredicate(config)
    }`,
  evaluate(config, { agent, trace, inventory }) {
    const event = normalizeEvent(config.event);
    const hasCommand = ({ command }: { command?: string }): boolean =>
      config.command === undefined || command !== undefined && matchesPredicate(config.command, command);
    const hookRuns = trace.list("hook_run").filter(({ status }) => status !== "unfinished");
    const eventRuns = hookRuns.filter((run) => run.event === event);
    const hooks = [
      ...listDeclaredHooks(inventory, event).filter(({ command }) => command).map(toIdentity),
      ...eventRuns,
    ].filter(({ command }) => command);
    if (config.command !== undefined && !hooks.some(hasCommand)) {
      const details = [...new Set(hooks.map((hook) => `the set-up has ${formatCommand(hook)}`))];
      return [createResult("unknown_hook", false, `command matches no ${config.event} hook of the set-up`, details)];
    }
    const hasHook = eventRuns.length > 0 ||
      inventory.some((entry) => entry.kind === "hook" && (!entry.event || normalizeEvent(entry.event) === event));
    if (config.times === 0 && describePredicate(config) && !hasHook) {
      const summary =
        `the set-up has no ${config.event} hook whose output could match: correct the event, or remove the predicate`;
      return [createResult("unknown_hook", false, summary)];
    }
    const isUncertain = config.command !== undefined && config.times !== undefined &&
      eventRuns.some(({ candidates }) => candidates?.some(hasCommand));
    if (isUncertain) {
      return [createResult("unknown_hook", false, `${agent.name} does not report which ${config.event} hook ran`)];
    }
    const commandRuns = eventRuns.filter(hasCommand);
    const matchCount = commandRuns.filter(({ output = "" }) => matchesOutput(config, output)).length;
    if (
      describePredicate(config) && config.times !== undefined && commandRuns.some(({ output }) => output === undefined)
    ) {
      return [createResult("unknown_hook", false, `${agent.name} does not report what a ${config.event} hook printed`)];
    }
    const ambiguity = config.times === 0 && matchCount === 0 &&
      explainTextMiss(config, commandRuns.map(({ output = "" }) => output));
    if (ambiguity) return [createResult("ambiguous_matcher", false, `a hook's output matches if ${ambiguity}`)];
    const summary = formatCount(matchCount, "run");
    if (config.times === undefined ? matchCount > 0 : matchCount === config.times) {
      return [createResult("hook_ran", true, summary)];
    }
    const details = eventRuns.length === 0
      ? [`hooks ran on ${[...new Set(hookRuns.map(({ event }) => event))].join(", ") || "no event"}`]
      : commandRuns.slice(0, 3).flatMap(({ command, output }) =>
        output === undefined ? [] : `${command ? quote(command) : "one"} printed ${quote(output, 200)}`
      );
    return [createResult("hook_ran", false, `${summary}, expected ${config.times ?? "at least 1"}`, details)];
  },
};
