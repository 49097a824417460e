import type { RunRecord } from "../trace/run_record.ts";
import { agentSandboxAudit } from "./audits/agent_sandbox.ts";
import { ambiguousMatchersAudit, checkAmbiguousNegation } from "./audits/ambiguous_matchers.ts";
import { argumentsAudit } from "./audits/arguments.ts";
import { blocksAudit } from "./audits/blocks.ts";
import { bypassAudit } from "./audits/bypass.ts";
import { callsAudit } from "./audits/calls.ts";
import { exitAudit } from "./audits/exit.ts";
import { mcpAudit } from "./audits/mcp.ts";
import { modelAudit } from "./audits/model.ts";
import { namesAudit } from "./audits/names.ts";
import { ownHookAudit } from "./audits/own_hook.ts";
import { setupAudit } from "./audits/setup.ts";
import { skillCommandsAudit } from "./audits/skill_commands.ts";
import { getEvalLabel, getEvaluator } from "./evals/registry.ts";
import type { CheckResult, Evaluator } from "./evaluator.ts";
import { stepsEvaluator } from "./steps.ts";

/** The checks that every run must pass, whatever its evals are. Each returns only failures. */
const AUDITS: readonly Evaluator[] = [
  exitAudit,
  agentSandboxAudit,
  setupAudit,
  blocksAudit,
  modelAudit,
  namesAudit,
  argumentsAudit,
  ambiguousMatchersAudit,
  mcpAudit,
  callsAudit,
  ownHookAudit,
  bypassAudit,
  skillCommandsAudit,
];

/** The verdict on a run. */
export interface Evaluation {
  status: "passed" | "failed" | "error";
  /** The results of the case's steps, then of its evals. */
  evals: CheckResult[];
  /** The audits that failed. */
  problems: CheckResult[];
}

/** Runs every evaluator on `run`. */
export async function evaluateRun(run: RunRecord): Promise<Evaluation> {
  const { compiled, data, source } = run.case;
  const evals = compiled ? await stepsEvaluator.evaluate(compiled, run) : [];
  for (const [index, config] of (data.evals ?? []).entries()) {
    const ambiguity = checkAmbiguousNegation(config, run);
    for (const result of await getEvaluator(config).evaluate(config, run)) {
      evals.push({ ...result, ...ambiguity, label: getEvalLabel(config), line: source.getLine(["evals", index]) });
    }
  }
  const failures = (await Promise.all(AUDITS.map((audit) => audit.evaluate(undefined, run)))).flat();
  const problems = [...new Map(failures.map((failure) => [failure.summary, failure])).values()];
  const hasStatus = (status: string): boolean => [...problems, ...evals].some((result) => result.status === status);
  return { status: hasStatus("error") ? "error" : hasStatus("failed") ? "failed" : "passed", evals, problems };
}
