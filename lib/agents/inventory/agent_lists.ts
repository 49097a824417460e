// Compares components with the lists that an agent keeps of what it has loaded.
import type { ListedItem, ProbeRecord } from "../probe.ts";
import type { Component, InventoryEvidence, Observation, SetupError } from "./component.ts";
import { DROPPED, listAgentPaths, mentionsFile } from "./observe.ts";

const VARIABLE = /\$\w+|\$\{[^}]*\}/;

/** What an agent has loaded of one kind. A component that is absent from a partial list is not observed. */
export interface AgentList<Item extends ListedItem = ListedItem> {
  items: readonly Item[];
  isPartial?: boolean;
}

/** A command hook in an agent's registry. */
export type ListedHook = ListedItem & { event: string; command?: string };

/** Joins the probe's lists of `kind`. */
export function getProbeList<Item extends ListedItem>(
  records: readonly ProbeRecord[],
  kind: Component["kind"],
): AgentList<Item> {
  const lists = records.filter((record) => record.type === "list").filter((record) => record.kind === kind);
  return { items: lists.flatMap(({ items }) => items as Item[]), isPartial: lists.every(({ isPartial }) => isPartial) };
}

/** The status of `item`, which is the entry of a component in `list` if there is one. */
export function observeItem(item: ListedItem | undefined, list: AgentList): Observation | undefined {
  if (!item) return list.isPartial ? undefined : DROPPED;
  if (item.error !== undefined) return { status: "dropped", reason: collapseWhitespace(item.error) };
  return item.inactiveReason
    ? { status: "inactive", reason: item.inactiveReason }
    : { status: "loaded", reason: item.warning };
}

/** Finds `component` in `list` by its file, or else by its name. */
export function observeListed(
  component: Component,
  list: AgentList,
  evidence: InventoryEvidence,
): Observation | undefined {
  const item = findByFile(component, list.items, evidence);
  const namesake = item ? undefined : list.items.findLast(({ name }) => name === component.name);
  if (!namesake?.file) return observeItem(item ?? namesake, list);
  const path = namesake.file.replace(`${evidence.output.workspace}/`, "").replace(evidence.home, "~");
  return { status: "inactive", reason: `${path} has the same name, and overrides it` };
}

/** Finds a command hook in `list`. Agents expand the variables in a command before they list it. */
export function observeHook(
  component: Component,
  list: AgentList<ListedHook>,
  { components }: InventoryEvidence,
): Observation | undefined {
  if (component.kind !== "hook") return undefined;
  const hooks = list.items.filter(({ event }) => event === component.event);
  const matches = hooks.filter((hook) => isSameHook(component, hook));
  // An entry that no component explains may be this one, with a command that the agent has rewritten or redacted.
  if (matches.length === 0 && hooks.some((hook) => !components.some((other) => isSameHook(other, hook)))) {
    return undefined;
  }
  return observeItem(matches.find(({ inactiveReason }) => !inactiveReason) ?? matches[0], list);
}

/** An error for each of the agent's log `messages`. It is about a component if it names its file or one of its terms. */
export function createLogErrors(
  messages: readonly string[],
  evidence: InventoryEvidence,
  listTerms: (component: Component) => string[],
): SetupError[] {
  return messages.map((message) => ({
    message: collapseWhitespace(message),
    isAbout: (component) =>
      listTerms(component).some((term) => message.includes(term)) ||
      !component.keyPath && mentionsFile(message, component, evidence),
  }));
}

function findByFile(
  component: Component,
  items: readonly ListedItem[],
  evidence: InventoryEvidence,
): ListedItem | undefined {
  const paths = listAgentPaths(component, evidence);
  if (component.scope !== "plugin") return items.findLast(({ file }) => paths.includes(file!));
  const listOtherPaths = (): string[] =>
    evidence.components.filter(({ scope }) => scope !== "plugin").flatMap((other) => listAgentPaths(other, evidence));
  const matches = items.filter(({ file }) =>
    paths.some((path) => file?.endsWith(path)) && !listOtherPaths().includes(file!)
  );
  return matches.findLast(({ file }) => file!.includes(`/${component.plugin}/`)) ?? matches.at(-1);
}

function isSameHook(component: Component, { event, command }: ListedHook): boolean {
  if (component.kind !== "hook" || component.event !== event) return false;
  if (!component.command || !command) return component.command === command;
  const [prefix, ...parts] = component.command.split(VARIABLE);
  if (parts.length === 0) return command === prefix;
  let index = prefix.length;
  return command.startsWith(prefix) && command.endsWith(parts.at(-1)!) && parts.every((part) => {
    const start = command.indexOf(part, index);
    index = start + part.length;
    return start >= 0;
  });
}

function collapseWhitespace(message: string): string {
  return message.replace(/\s+/g, " ").trim();
}
