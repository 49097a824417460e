import type { AgentInventory, Component, InventoryEntry, InventoryEvidence, Observer } from "./component.ts";
import { assignIds } from "./ids.ts";
import { LOADED } from "./observe.ts";
import { createDefect } from "./read_config.ts";

/** Gives each component its status, and adds the settings that the agent rejected. `acceptedIds` is `untested`. */
export function resolveStatuses(
  inventory: AgentInventory,
  evidence: InventoryEvidence,
  acceptedIds: readonly string[],
): InventoryEntry[] {
  const observeListing = inventory.createObserver(evidence);
  const ranIds = new Set(evidence.report.hookRuns.map(({ componentId }) => componentId));
  const observe: Observer = (component) => observeListing(component) ?? (ranIds.has(component.id) ? LOADED : undefined);
  const errors = inventory.listErrors?.(evidence) ?? [];
  const entries = evidence.components.map((component): InventoryEntry => {
    const { status, reason } = findStatus(component, observe);
    if (status !== "dropped" || reason) return { ...component, status, reason };
    // The path of a plugin's file may be the end of the path of another file.
    const error = errors.find(({ isAbout }) =>
      isAbout(component) && !(component.plugin && evidence.components.some((other) => !other.plugin && isAbout(other)))
    );
    return { ...component, status, reason: error?.message ?? component.warning ?? "the agent does not list it" };
  });
  const absentEntries = entries.filter(({ status }) => status !== "loaded" && status !== "not_observed");
  const rejectedSettings = assignIds(
    errors.flatMap(({ message, origin, isAbout }) =>
      origin && !absentEntries.some(isAbout) ? createDefect(origin, message) : []
    ),
  ).map((component): InventoryEntry => ({ ...component, status: "dropped", reason: component.defect }));
  return [...entries, ...rejectedSettings].map((entry) => {
    if (!acceptedIds.includes(entry.id)) return entry;
    const failure = evidence.report.hookRuns.find(({ componentId, failure }) => failure && componentId === entry.id)
      ?.failure;
    const { status, reason } = failure ? { status: "dropped" as const, reason: `it ${failure}` } : entry;
    return {
      ...entry,
      status: status === "dropped" || status === "not_observed" ? "not_tested" : status,
      reason,
      isAccepted: true,
    };
  });
}

function findStatus(component: Component, observe: Observer): Pick<InventoryEntry, "status" | "reason"> {
  const { kind, defect, inactiveReason } = component;
  if (inactiveReason && !defect) return { status: "inactive", reason: inactiveReason };
  if (kind === "mcp_server" && component.url && !defect) return { status: "not_tested", reason: "it is at a URL" };
  if (kind === "plugin") return { status: "dropped", reason: defect };
  const observation = observe(component);
  if (defect && observation?.status !== "loaded") return { status: "dropped", reason: defect };
  return observation ?? { status: "not_observed" };
}
