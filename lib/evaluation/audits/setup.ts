import { describeComponent, formatAcceptLine } from "../../agents/inventory/describe.ts";
import type { Component, InventoryEntry } from "../../agents/inventory/component.ts";
import { AGENTS } from "../../agents/registry.ts";
import { listComponents } from "../../case/list_components.ts";
import { isAcceptedHook } from "../../trace/accepted_hooks.ts";
import { describeHook } from "../../trace/hook_identity.ts";
import { listBlockingRuns } from "../../trace/hook_verdicts.ts";
import type { RunRecord, ToolCallRecord } from "../../trace/run_record.ts";
import { findNearest } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import { type CheckResult, createProblem, type Evaluator } from "../evaluator.ts";
import { formatCall } from "./shared.ts";

const MAX_REASON_LENGTH = 600;

/** Checks that the agent dropped no part of its set-up, and that each id in `untested` names one. */
export const setupAudit: Evaluator = {
  evaluate: async (_, run) => [
    ...listDroppedProblems(run.inventory),
    ...run.calls.flatMap((record) => checkAcceptedBlock(record, run) ?? []),
    ...await listUnknownIdProblems(run),
    ...run.report.diagnostics.map(({ code, message }) => createProblem(code, message)),
  ],
};

/** The components that one error dropped, such as all the hooks of a file, are one problem. */
function listDroppedProblems(inventory: readonly InventoryEntry[]): CheckResult[] {
  const dropped = inventory.filter(({ status }) => status === "dropped");
  return Array.from(Map.groupBy(dropped, ({ location, reason }) => `${location.file}\0${reason}`).values(), (group) => {
    const [{ reason, isIgnored }] = group;
    const summary = `the agent dropped ${group.map(describeComponent).join(", ")}: ${
      truncate(reason!, MAX_REASON_LENGTH)
    }`;
    const note = isIgnored ? "\ngit ignores that file, so a fresh clone or an installed plugin does not have it" : "";
    return createProblem("setup_dropped", `${summary}${note}\n${formatAcceptLine(group)}`);
  });
}

/** Some agents block a call if its hook crashes or times out. That block is no decision of the hook. */
function checkAcceptedBlock(record: ToolCallRecord, run: RunRecord): CheckResult | undefined {
  if (record.blockedBy !== "hook" || listBlockingRuns(record, run).length > 0) return undefined;
  const crash = run.report.hookRuns.find((hookRun) =>
    hookRun.failure && [record.id, undefined].includes(hookRun.callId) && isAcceptedHook(hookRun, run.inventory)
  );
  return crash && createProblem(
    "hook_failed",
    `${formatCall(record.call.native)} was blocked only because ${describeHook(crash)} ${crash.failure}\n` +
      "untested accepts that failure, but it cannot count as a block",
  );
}

/** A case's own `untested` may name a component that only another agent has, since a case may run on several. */
async function listUnknownIdProblems({ case: loaded, inventory, agent }: RunRecord): Promise<CheckResult[]> {
  const ownIds = loaded.data.untested ?? [];
  if (ownIds.every((id) => inventory.some((entry) => entry.id === id))) return [];
  const otherAgents = AGENTS.filter(({ name }) => name !== agent.name && (loaded.data.agents?.includes(name) ?? true));
  const otherComponents = (await Promise.all(otherAgents.map((other) => listComponents(loaded, other)))).flat();
  const knownIds = [...inventory, ...otherComponents].map(({ id }) => id);
  return ownIds.flatMap((id, index) => {
    if (knownIds.includes(id) || otherComponents.some((component) => mayBeRejectedSetting(id, component))) return [];
    const nearest = findNearest(id, knownIds) ?? knownIds.find((known) => known.endsWith(`:${id}`));
    const advice = nearest ? `did you mean "${nearest}"?` : "remove it, or find the id with --verbose";
    const position = loaded.source.formatPosition(["untested", index]);
    return createProblem("unknown_component", `${position}: untested: the set-up has no ${quote(id)}: ${advice}`);
  });
}

/** Only a run of an agent shows which other settings it rejects in the file of `component`. */
function mayBeRejectedSetting(id: string, { path }: Component): boolean {
  return id.startsWith("settings:") && id.includes(path);
}
