// What Claude Code omits from its event stream.
import { quote } from "../../util/text.ts";
import { type AgentOutput, type AgentReport, createHookFailure } from "../report.ts";

/** Finds the hook modules that crashed. */
export function parseLog({ log }: AgentOutput): Pick<AgentReport, "diagnostics"> {
  const matchAll = (pattern: RegExp): string[][] => Array.from(log.matchAll(pattern), (match) => match.slice(1));
  return {
    diagnostics: [
      ...matchAll(/^\S+ \[ERROR\] "?(\S+): (\S+) hook skipped: (.*)/gm)
        .map(([plugin, event, cause]) =>
          createHookFailure(`a ${event} hook of ${plugin} crashed: ${quote(cause, 300)}`, plugin)
        ),
      ...matchAll(/^\S+ \[WARN\] hook failed closed: (\S+): .* \((\S+);/gm)
        .map(([plugin, event]) => createHookFailure(`a ${event} hook of ${plugin} crashed, and its .catch answered`)),
    ],
  };
}

/** Whether a JavaScript hook module supplied the result of the call `id`, and how. */
export function findModuleAnswer(id: string | undefined, log: string): { tool: string; isDeny: boolean } | undefined {
  const index = log.indexOf(` ${id}: resolved by a hooks module (`);
  if (index < 0) return undefined;
  const [, tool, kind] = /tool\.call (\S+) [^(]*\((\w+)/.exec(log.slice(log.lastIndexOf("\n", index) + 1)) ?? [];
  return { tool, isDeny: kind === "deny" };
}
