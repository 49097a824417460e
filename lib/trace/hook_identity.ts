// Relates each run of a hook to its declaration, and names the hook in its failures.
import { normalizeEvent } from "../agents/hook/hook_runs.ts";
import type { Component } from "../agents/inventory/component.ts";
import { getDisplayPath } from "../agents/inventory/describe.ts";
import { type AgentReport, createHookFailure, type HookRun } from "../agents/report.ts";
import type { Diagnostic } from "../core/diagnostic.ts";
import { collectStrings } from "../json/map_strings.ts";
import type { CommandLog } from "../shims/command_log.ts";
import { quote } from "../util/text.ts";
import { formatAcceptSuffix, isAcceptedHook, omitAcceptedModules } from "./accepted_hooks.ts";
import type { TraceReader } from "./trace.ts";

/** The declaration of a hook. */
export type HookComponent = Component & { kind: "hook" };

/** An agent may replace these in a command before it starts the shell. */
const PLACEHOLDER = /\$\{[^}]*\}|\$\w+/;

/** The fixed message of dash, bash and zsh. Only bash and zsh have a handler for a missing command. */
const MISSING_COMMAND =
  /(?:sh|\/[\w.-]+): (?:line )?\d+: ([\w./+-]+): (?:command )?not found\b|:\d+: command not found: ([\w.+-]+)/g;

/** What identifies the hooks of a run. */
export interface HookContext {
  components: readonly Component[];
  trace: TraceReader;
  shimLog: CommandLog;
}

/** Completes the `hookRuns` of `report` with their declarations, and adds a diagnostic for each failure. */
export function identifyHooks(report: AgentReport, { components, trace, shimLog }: HookContext): AgentReport {
  const declared = report.hookRuns.map((run) =>
    addModule(run, components) ?? addDeclaration(run, listDeclaredHooks(components, run.event))
  );
  const hookRuns = declared.map((run): HookRun => ({
    ...run,
    afterSequence: run.afterSequence ?? trace.list("agent_message")[run.messageIndex!]?.sequence,
    ...run.command === undefined && !run.isScripted && findByElimination(run, declared, components),
  }));
  const missing = hookRuns.flatMap((run) => listMissingCommands(run, trace).map((name) => ({ run, name })));
  const describeMissing = (name: string): string =>
    `did not find the command ${quote(name)}: install it, or mock it with from: hook`;
  const createFailure = (run: HookRun, failure: string): Diagnostic | [] =>
    isAcceptedHook(run, components)
      ? []
      : createHookFailure(`${describeHook(run)} ${failure}${formatAcceptSuffix(run, components)}`);
  // The stderr of one crash may differ between runs, as with a timestamp.
  const failedRuns = Map.groupBy(
    hookRuns.filter(({ failure }) => failure),
    (run) => JSON.stringify([describeHook(run), run.command && run.exitCode || run.failure]),
  );
  const failures = [
    ...failedRuns.values().toArray().flatMap(([run]) => {
      const name = missing.find((each) => each.run === run && !each.name.includes("/"))?.name;
      return createFailure(run, run.failure + (name ? `. It ${describeMissing(name)}` : ""));
    }),
    ...missing.flatMap(({ run, name }) => run.failure ? [] : createFailure(run, describeMissing(name))),
    ...(shimLog.missingHookCommands ?? []).filter((name) => !missing.some((each) => each.name === name))
      .map((name) => createHookFailure(`a hook ${describeMissing(name)}`)),
  ];
  return { ...report, hookRuns, diagnostics: [...failures, ...omitAcceptedModules(report.diagnostics, components)] };
}

/** The hooks among `components` that are declared on `event`. */
export function listDeclaredHooks(components: readonly Component[], event: string): HookComponent[] {
  return components.filter((component): component is HookComponent =>
    component.kind === "hook" && normalizeEvent(component.event ?? "") === event
  );
}

/** Formats a hook for a message: `the PreToolUse hook "sh guard.sh" (repo/.claude/settings.json:4)`. */
export function describeHook(run: Pick<HookRun, "event" | "command" | "location" | "candidates">): string {
  const { event, command, candidates = [] } = run;
  if (command !== undefined) return `the ${event} hook ${formatCommand(run)}`;
  return `a ${event} hook${candidates.length > 0 ? ` (one of ${candidates.map(formatCommand).join(", ")})` : ""}`;
}

/** Formats the command of a hook, with its position. */
export function formatCommand({ command = "", location }: Pick<HookRun, "command" | "location">): string {
  return quote(command, 200) + (location ? ` (${location.file}:${location.line})` : "");
}

/** A module has no declared event, and its runs have its path as their `command`. */
function addModule(run: HookRun, components: readonly Component[]): HookRun | undefined {
  const module = components.find((hook) =>
    hook.kind === "hook" && !hook.event && `/${run.command}`.endsWith(`/${hook.path}`)
  );
  return module && { ...run, componentId: module.id, location: module.location };
}

function addDeclaration(run: HookRun, hooks: readonly HookComponent[]): HookRun {
  const { command, subject } = run;
  if (command === undefined) return run;
  // The recorder sees only the script of a hook whose `args` start a shell.
  const exact = hooks.filter((hook) => hook.command === command || hook.command?.endsWith(`sh -c ${command}`));
  const matches = exact.length > 0
    ? exact
    : hooks.filter((hook) =>
      hook.command && (matchesTemplate(hook.command, command) || matchesTemplate(command, hook.command, "[REDACTED]"))
    );
  // Several plugins may declare one command, which then differs only in the plugin's directory.
  const hook = matches.find(({ plugin }) => plugin && command.includes(`/${plugin}/`)) ??
    matches.find((hook) => mayMatchSubject(hook, subject)) ?? matches[0];
  return hook ? { ...run, ...toIdentity(hook) } : run;
}

/** Whether `text` is `template` with any text in place of each `placeholder`. */
function matchesTemplate(template: string, text: string, placeholder: string | RegExp = PLACEHOLDER): boolean {
  const [first, ...parts] = template.split(placeholder);
  const last = parts.pop();
  if (last === undefined || !text.startsWith(first)) return false;
  let index = first.length;
  for (const part of parts) {
    index = text.indexOf(part, index) + part.length;
    if (index < part.length) return false;
  }
  return text.slice(index).endsWith(last);
}

/** The declarations of a run whose command the agent does not report: those on its event that no other run accounts for. */
function findByElimination(run: HookRun, runs: readonly HookRun[], components: readonly Component[]): Partial<HookRun> {
  const hooks = listDeclaredHooks(components, run.event).filter((hook) => mayMatchSubject(hook, run.subject));
  const siblings = runs.filter(({ event, callId }) => event === run.event && callId === run.callId);
  const countRuns = ({ id }: HookComponent): number => siblings.filter(({ componentId }) => componentId === id).length;
  // A hook runs once for a call. On other events, it has run once less than its siblings.
  const minCount = run.callId === undefined ? Math.min(...hooks.map(countRuns)) : 0;
  const candidates = hooks.filter((hook) => countRuns(hook) === minCount).map(toIdentity);
  return candidates.length === 1 ? candidates[0] : { candidates };
}

/** Only a list of plain names can exclude `subject`, since each agent has its own dialect of regex. */
function mayMatchSubject({ matcher = "" }: HookComponent, subject?: string): boolean {
  return subject === undefined || !/^[\w|]+$/.test(matcher) || matcher.split("|").includes(subject);
}

/** The fields of a `HookRun` that its declaration determines. */
export function toIdentity(hook: HookComponent): Pick<HookRun, "componentId" | "command" | "location"> {
  const { id, name, command = name, location } = hook;
  return { componentId: id, command, location: { ...location, file: getDisplayPath(hook) } };
}

/** A hook may print the output of a tool, with the same message. */
function listMissingCommands({ output = "", isScripted }: HookRun, trace: TraceReader): string[] {
  if (isScripted) return [];
  return Array.from(output.matchAll(MISSING_COMMAND))
    .filter(([message]) => !collectStrings(trace.list("post_tool")).some((text) => text.includes(message)))
    .map(([, name, zshName]) => name ?? zshName);
}
