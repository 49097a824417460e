import type { AgentAdapter } from "../agents/agent.ts";
import { resolvePlaceholders } from "../config/placeholders.ts";
import type { ValidationIssue } from "../config/schema/validate.ts";
import { findNeutralField, getToolKinds, type OperationKind } from "../core/operations.ts";
import type { Playbook } from "../llm/playbook/playbook.ts";
import { isMock, type MockMatch } from "../mocks/engine/declarations.ts";
import { bindScope } from "../mocks/engine/match_scope.ts";
import { createProgramTarget, matchesCall, MatchTarget } from "../mocks/engine/matcher.ts";
import { listEvalMocks } from "../mocks/evals/score_eval.ts";
import { shellQuote } from "../util/shell_quote.ts";
import { quote } from "../util/text.ts";
import { isCallEval } from "./case.ts";
import type { ParsedCase } from "./parse_case.ts";
import { listScriptedCalls } from "./scripted_calls.ts";

/** What to do where an agent has no tool of a kind. */
const ALTERNATIVES: Partial<Record<OperationKind, string>> = {
  read: "it reads files with shell commands: match the command with contains, or the tool write or edit",
  skill: "it reads a skill's file: match that with contains: NAME/SKILL.md",
  subagent: "run this case on other agents",
};

/**
 * Finds the evals and mocks that depend on a kind of tool that `agent` lacks. A mock that no eval names is an issue only
 * if it would miss a call: one in `playbook`, or any if there is no playbook because the model is real.
 */
export function validateObservability(
  agent: AgentAdapter,
  { data, mocks }: ParsedCase,
  playbook: Playbook | undefined,
  workspace = "/workspace",
): ValidationIssue[] {
  // The tools of the user's own agent are known only at run time, as is an extension's tool for subagents.
  if (agent.command) return [];
  const hasKind = (kind: OperationKind): boolean =>
    !ALTERNATIVES[kind] || agent.tools.signatures!.some((signature) => signature.kind === kind) ||
    kind === "subagent" && Boolean(data.workspace ?? data.plugins);
  const decls = bindScope(resolvePlaceholders(mocks.decls, workspace), { workspace });
  const isIntercepted = (call: MatchTarget): boolean =>
    decls.some((decl) => isMock(decl) && matchesCall(decl.match, call));
  const isReadIntercepted = (path: string): boolean =>
    (hasKind("read") ? [new MatchTarget({ tool: "read", input: { path } })] : [
      new MatchTarget({ tool: "Bash", input: { command: `cat -- ${shellQuote(path)}` } }),
      createProgramTarget("cat", ["--", path]),
    ]).some(isIntercepted);
  const missedCalls = resolvePlaceholders(listScriptedCalls(playbook), workspace).flatMap(({ read, skill }) => {
    if (read === undefined && skill === undefined || isReadIntercepted(read ?? `skills/${skill}/SKILL.md`)) return [];
    return new MatchTarget(
      read === undefined ? { tool: "skill", input: { name: skill } } : { tool: "read", input: { path: read } },
    );
  });
  const sharedCount = decls.length - (data.mocks?.length ?? 0);

  return decls.flatMap((decl, index) => {
    const kind = getRequiredKind(decl.match);
    if (!kind || hasKind(kind)) return [];
    const name = mocks.names[index];
    const evalIndex = (data.evals ?? []).findIndex((each) => isCallEval(each) && listEvalMocks(each).includes(name));
    const missesCall = isMock(decl) && kind !== "subagent" &&
      (!playbook || missedCalls.some((call) => matchesCall(decl.match, call)));
    if (evalIndex < 0 && !missesCall) return [];
    return {
      code: "unobservable_tool",
      path: evalIndex >= 0 ? ["evals", evalIndex] : index >= sharedCount ? ["mocks", index - sharedCount] : [],
      message: `${quote(name)} cannot be used on ${agent.name}, which has no ${kind} tool: ${ALTERNATIVES[kind]}`,
    };
  });
}

/** A matcher with a path and no tool covers reads too. */
function getRequiredKind({ tool, path, input = {} }: MockMatch): OperationKind | undefined {
  if (tool != null) return getToolKinds(tool)[0];
  return path != null || Object.keys(input).some((key) => key !== "path" && findNeutralField(["read"], key))
    ? "read"
    : undefined;
}
