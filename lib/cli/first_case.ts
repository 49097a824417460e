import type { AgentAdapter } from "../agents/agent.ts";
import type { CaseResult } from "../reporters/case_result.ts";

/** How a project's set-up changes what the first case expects. */
export interface ObservedBehavior {
  /** The project stops even a harmless command, or offers no shell. */
  expect?: "blocked" | "rejected";
  /** A Stop hook blocks the end of the turn. */
  stopBlocked?: boolean;
  /** The events on which hooks run. */
  events?: string[];
}

/** The text of a project's first case. */
export function formatFirstCase({ expect, stopBlocked, events = [] }: ObservedBehavior): string {
  return [
    "# The user types, the model tries a command, and the model answers. Each step is judged.",
    "# To test a guard, add a step such as: - { shell: cat .env, expect: blocked }",
    "steps:",
    "  - user: Say hello.",
    expect
      ? `  - { shell: echo hello, expect: ${expect} } # a hook or rule of this project stops it`
      : "  - { shell: echo hello, result: { contains: hello } }",
    "  - say: Done.",
    ...stopBlocked ? ["  - say: Done again. # a Stop hook sends the model back"] : [],
    ...events.length > 0 ? ["evals:"] : [],
    ...events.map((event) => `  - { type: hook_ran, event: ${event} }`),
    "",
  ].join("\n");
}

/** The behaviour that all `results` of the draft case share. */
export function observeBehavior(results: readonly CaseResult[], agents: readonly AgentAdapter[]): ObservedBehavior {
  // A broken hook must not become the case's expectation.
  if (results.some(({ problems }) => problems.some(({ code }) => code === "hook_failed"))) return {};
  const hookRuns = results.map(({ timeline }) => timeline.filter((item) => item.kind === "hook"));
  const isObservable = (event: string): boolean =>
    agents.every(({ setup, limitations }) => !limitations.hook_ran && setup.hookEvents?.reported.includes(event));
  return {
    expect: results.every(({ calls }) => calls[0]?.outcome === "blocked")
      ? "blocked"
      : results.every(({ evals }) => evals[0]?.code === "tool_not_offered")
      ? "rejected"
      : undefined,
    stopBlocked: hookRuns.every((runs) => runs.some(({ event, status }) => event === "Stop" && status === "blocked")),
    events: [...new Set(hookRuns[0].map(({ event }) => event))]
      .filter((event) => isObservable(event) && hookRuns.every((runs) => runs.some((run) => run.event === event))),
  };
}
