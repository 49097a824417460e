import { dirname } from "node:path";
import type { AgentAdapter } from "../agents/agent.ts";
import type { InventoryEntry, InventoryEvidence } from "../agents/inventory/component.ts";
import { getSetupRoots } from "../case/list_components.ts";
import type { LoadedCase } from "../case/load_case.ts";
import { isInside } from "../platform/paths.ts";
import { listSentTexts } from "../trace/model_exchanges.ts";
import type { TraceReader } from "../trace/trace.ts";
import { findIgnoredFiles } from "../workspace/ignored_files.ts";

/** The status of each component after a run of `loaded`. */
export async function observeComponents(
  loaded: LoadedCase,
  { setup, conversation }: AgentAdapter,
  trace: TraceReader,
  evidence: Omit<InventoryEvidence, "roots" | "sentText" | "tools">,
): Promise<InventoryEntry[]> {
  const roots = getSetupRoots(loaded);
  if (!roots || !setup.importInventory) return [];
  const pendingIgnoredFiles = findIgnoredFiles(
    // The agent can write to the run's directory, so git must not read a repository there.
    evidence.components.map(({ location }) => location.file).filter((file) => !isInside(dirname(evidence.home), file)),
  );
  // This imports the parsers, which are slow to load.
  const { resolveStatuses } = await import("../agents/inventory/resolve_status.ts");
  // An aside or a forked skill does not get the main conversation's instructions and lists.
  const hasMainRequest = trace.list("model_exchange")
    .some(({ aside, prompt = "" }) => !aside && !conversation?.forkedSkillPrompt?.test(prompt));
  const entries = resolveStatuses(await setup.importInventory(), {
    ...evidence,
    roots,
    sentText: hasMainRequest ? listSentTexts(trace).join("\n\n") : "",
    tools: trace.list("model_exchange").flatMap(({ newTools }) => newTools),
  }, loaded.untested);
  const ignoredFiles = await pendingIgnoredFiles;
  return entries.map((entry) => ignoredFiles.has(entry.location.file) ? { ...entry, isIgnored: true } : entry);
}
