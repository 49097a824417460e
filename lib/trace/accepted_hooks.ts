// The hooks that `untested` lists.
import type { Component } from "../agents/inventory/component.ts";
import { formatAcceptLine, getDisplayPath } from "../agents/inventory/describe.ts";
import type { HookRun, SetupDiagnostic } from "../agents/report.ts";
import { formatLocation } from "../core/diagnostic.ts";

/** The fields that relate a hook's run to its declaration. */
type HookIdentity = Pick<HookRun, "location" | "candidates">;

/** Whether `untested` lists the hook of `run`, or each hook that it may be. */
export function isAcceptedHook(run: HookIdentity, components: readonly Component[]): boolean {
  const hooks = listPossibleHooks(run, components);
  return hooks.length > 0 && hooks.every(({ isAccepted }) => isAccepted);
}

/** The end of a message about the failure of `run`, with the line that accepts it. */
export function formatAcceptSuffix(run: HookIdentity, components: readonly Component[]): string {
  const hooks = listPossibleHooks(run, components);
  return hooks.length > 0 ? `\n${formatAcceptLine(hooks)}` : "";
}

/** Removes the crashes of the hook modules that `untested` lists, and adds the line that accepts them to the others. */
export function omitAcceptedModules(
  diagnostics: readonly SetupDiagnostic[],
  components: readonly Component[],
): SetupDiagnostic[] {
  return diagnostics.flatMap((diagnostic) => {
    const { plugin, message } = diagnostic;
    const hooks = components.filter((hook) => plugin && hook.kind === "hook" && !hook.event && hook.plugin === plugin);
    if (hooks.length === 0) return diagnostic;
    return hooks.every(({ isAccepted }) => isAccepted)
      ? []
      : { ...diagnostic, message: `${message}\n${formatAcceptLine(hooks)}` };
  });
}

function listPossibleHooks(run: HookIdentity, components: readonly Component[]): Component[] {
  const locations = (run.candidates ?? [run]).map(({ location }) => location && formatLocation(location));
  return components.filter((hook) =>
    hook.kind === "hook" && locations.includes(formatLocation({ ...hook.location, file: getDisplayPath(hook) }))
  );
}
