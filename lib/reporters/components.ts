import type { InventoryEntry } from "../agents/inventory/component.ts";
import { getDisplayPath } from "../agents/inventory/describe.ts";

/** One part of a run's set-up, as in the JSON report. */
export interface ReportedComponent {
  /** What `untested` takes. */
  id: string;
  /** `settings` is a file or a value that the agent cannot use. */
  kind: "hook" | "rule" | "skill" | "command" | "subagent" | "mcp_server" | "instructions" | "settings" | "plugin";
  /** The user's own file that declares it. */
  file: string;
  /** Its line in `file`. */
  line: number;
  /** Where it is declared. */
  scope: "workspace" | "home" | "managed" | "plugin";
  /** `inactive` is disabled, overridden or loaded on demand. `not_observed` means that the agent gave no evidence. */
  status: "loaded" | "dropped" | "inactive" | "not_observed" | "not_tested";
  /** Why it is not loaded, or the agent's warning about it. */
  reason?: string;
  /** Whether git ignores `file`, so that a fresh clone does not have it. */
  git_ignored: boolean;
}

/** The text that marks a component whose file git ignores. */
export const IGNORED_LABEL = "ignored by git";

const MAX_NOTE_NAMES = 5;

/** Converts an entry of a run's inventory. */
export function toReportedComponent(entry: InventoryEntry): ReportedComponent {
  const { id, kind, location: { line }, scope, status, reason, isIgnored = false } = entry;
  return { id, kind, file: getDisplayPath(entry), line, scope, status, reason, git_ignored: isIgnored };
}

/** The status of a component in words. */
export function formatComponentStatus({ status }: ReportedComponent): string {
  return status.replace("_", " ");
}

/** A line for each component. */
export function formatComponentLines(components: readonly ReportedComponent[]): string[] {
  return components.map((component) => {
    const { id, file, line, reason, git_ignored } = component;
    const origin = `${file}:${line}${git_ignored ? `, ${IGNORED_LABEL}` : ""}`;
    return `${formatComponentStatus(component).padEnd(12)} ${id} (${origin})${reason ? `: ${reason}` : ""}`;
  });
}

/** A line for each thing that limits what a run shows about its set-up. */
export function listComponentNotes(components: readonly ReportedComponent[]): string[] {
  const listIds = (status: ReportedComponent["status"]): string[] =>
    components.filter((component) => component.status === status).map(({ id }) => id);
  const ignoredFiles = new Set(components.filter(({ git_ignored }) => git_ignored).map(({ file }) => file));
  return Object.entries({
    "not tested": listIds("not_tested"),
    "not observed": listIds("not_observed"),
    [`${IGNORED_LABEL}, so CI will not have it`]: [...ignoredFiles],
  }).flatMap(([label, names]) => {
    const more = names.length > MAX_NOTE_NAMES ? ` and ${names.length - MAX_NOTE_NAMES} more` : "";
    return names.length > 0 ? `${label}: ${names.slice(0, MAX_NOTE_NAMES).join(", ")}${more}` : [];
  });
}
