import type { AgentAdapter } from "../agents/agent.ts";
import { createSampleLaunch } from "../agents/environment.ts";
import { type Feature, FEATURES } from "../agents/features.ts";
import { parseSlashCommand } from "../agents/session/user.ts";
import type { ValidationIssue } from "../config/schema/validate.ts";
import type { Path } from "../config/yaml/source.ts";
import { describePredicate } from "../matching/predicate.ts";
import { formatSuggestion } from "../util/suggest.ts";
import { quote } from "../util/text.ts";
import type { Case } from "./case.ts";
import type { CompiledSteps } from "./compile_steps.ts";
import { validateOptionCounts } from "./question_step.ts";

/** Finds what a case requires that `agent` does not support. */
export function validateAgentCapabilities(
  agent: AgentAdapter,
  data: Case,
  compiled?: CompiledSteps,
): ValidationIssue[] {
  return [
    ...validateHookEvals(agent, data),
    ...validateOptionCounts(agent, compiled),
    ...listUsedFeatures(data, compiled).flatMap(([feature, path]) => {
      const reason = agent.limitations[feature];
      return reason
        ? {
          code: "unsupported_feature",
          path,
          message: `${FEATURES[feature]} cannot be used on ${agent.name}: ${reason}`,
        }
        : [];
    }),
  ];
}

function listUsedFeatures({ plugins, evals }: Case, compiled?: CompiledSteps): [Feature, Path][] {
  const used: [Feature, Path][] = plugins?.length ? [["plugins", ["plugins"]]] : [];
  for (const { step, path, turn } of compiled?.steps ?? []) {
    if (step.user !== undefined && turn > 1) used.push(["turns", path]);
    if (parseSlashCommand(step.user ?? "")) used.push(["command", path]);
    if (step.question) used.push(["question", path]);
    if (step.subagent) used.push(["subagent", path]);
    if (step.asked !== undefined || step.answer) used.push(["asked", path]);
    if (step.expect === "blocked") used.push(["blocked", path]);
    if (step.by) used.push([step.by.hook === undefined ? "byRule" : "byHook", path]);
    if (step.compact) used.push([typeof compiled!.turns[turn - 1] === "object" ? "compact" : "compactInTurn", path]);
  }
  evals?.forEach(({ type }, index) => type === "hook_ran" && used.push(["hook_ran", ["evals", index]]));
  return used;
}

function validateHookEvals({ name, setup: { hookEvents } }: AgentAdapter, { evals }: Case): ValidationIssue[] {
  return (evals ?? []).flatMap((config, index) => {
    if (config.type !== "hook_ran" || !hookEvents) return [];
    const { event } = config;
    const message = !hookEvents.reported.includes(event)
      ? `${name} tells of no hooks on ${quote(event)}: ${formatSuggestion(event, hookEvents.reported)}`
      : hookEvents.withoutOutput.includes(event) && describePredicate(config) &&
        `${name} does not tell what a ${event} hook prints: test its effect, with file or model_saw`;
    return message ? { code: "unobservable_hook", path: ["evals", index, "event"], message } : [];
  });
}

/** Finds the items of `args` that `agent` cannot be started with. */
export function validateArguments(agent: AgentAdapter, { args }: Case): ValidationIssue[] {
  const getFlag = (arg: string): string => arg.replace(/=.*/s, "");
  return (args?.[agent.name] ?? []).flatMap((arg, index) => {
    const [path, flag] = [["args", agent.name, index], getFlag(arg)];
    if (/^-[\w-]+\s/.test(arg)) {
      return { code: "unsplit_argument", path, message: "holds a flag and its value: make them two items" };
    }
    if (agent.repeatableFlags?.includes(flag)) return [];
    if (!arg.startsWith("-") || !createSampleLaunch(agent).args.map(getFlag).includes(flag)) return [];
    const message = flag === "--model" ? "give --model to run instead" : `${flag} is one that the run itself needs`;
    return { code: "reserved_flag", path, message };
  });
}
