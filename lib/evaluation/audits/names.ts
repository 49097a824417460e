import { getKnownTools } from "../../agents/registry.ts";
import { isCallEval } from "../../case/case.ts";
import { splitMcpName, stripServerPrefix } from "../../core/mcp_names.ts";
import { findNeutralField, getToolKinds, parseOperationKind } from "../../core/operations.ts";
import { toForms } from "../../matching/predicate.ts";
import { getMatcher, type MockMatch } from "../../mocks/engine/declarations.ts";
import { matchesCall, MatchTarget } from "../../mocks/engine/matcher.ts";
import { normalizeName, renameFields } from "../../mocks/engine/name_matching.ts";
import { type CallEval, listEvalMocks } from "../../mocks/evals/score_eval.ts";
import { findTools, findUnknownNames, type ToolCatalog } from "../../mocks/evals/unknown_names.ts";
import { createToolCatalog, listOfferedTools, listSentTexts } from "../../trace/model_exchanges.ts";
import { isPrerequisite } from "../../trace/prerequisites.ts";
import { listToolCalls, type RunRecord } from "../../trace/run_record.ts";
import { findNearest } from "../../util/suggest.ts";
import { quote } from "../../util/text.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";
import { formatCall, listMatchingMocks, listOfferedNames } from "./shared.ts";

/** Checks that the agent has the tools, fields, servers, skills and subagents that the mocks and evals name. */
export const namesAudit: Evaluator = {
  evaluate(_, run) {
    const { agent, trace, mcpNames, case: { mocks, data } } = run;
    if (mocks.decls.length === 0 || listOfferedTools(trace).length === 0) return [];
    const catalog = createToolCatalog(trace, agent.tools, mcpNames);
    const evals = (data.evals ?? []).filter(isCallEval);
    const asserted = new Set(evals.flatMap(listEvalMocks));
    const promptText = listSentTexts(trace).join("\n\n");
    const hiddenServers = agent.tools.listHiddenServers?.(promptText) ?? [];
    // A shared declaration serves other cases too, unless an eval of this case names it.
    const sharedCount = mocks.decls.length - (data.mocks?.length ?? 0);
    const isBound = (index: number): boolean => {
      const tool = mocks.decls[index].match.tool ?? "";
      // The user's own agent may hide any tool behind OpenAI's tool search.
      const isHidden = !mcpNames.isHosted(tool) &&
        (agent.command && catalog.has("tool_search") && /^mcp|\./.test(tool) ||
          hiddenServers.some((server) => isToolOf(tool, server)));
      return (index >= sharedCount || asserted.has(mocks.names[index])) && !isHidden;
    };
    const servers = [...Object.keys(run.case.servers ?? {}), ...hiddenServers];
    return [
      ...findUnknownNames(mocks, evals, { agentCatalog: catalog, otherCatalog: getKnownTools(), isBound, servers }),
      ...mocks.decls.flatMap(({ match }, index) => {
        const name = mocks.names[index];
        return [
          checkForeignTool(match, asserted.has(name), catalog, run),
          checkListedName(match, name, evals, run),
        ]
          .flatMap((issue) => issue ? `mock ${quote(name)}: ${issue}` : []);
      }),
    ].map((message) => createProblem("unknown_name", message));
  },
};

function isToolOf(tool: string, server: string): boolean {
  const [owner, name] = splitMcpName(tool) ?? [];
  return stripServerPrefix(owner ? `mcp__${owner}__${name}` : tool, server) !== undefined;
}

/**
 * Another agent's name for a tool is allowed, unless this agent made a matching call under its own name for it, or an
 * eval depends on a kind of tool that this agent lacks.
 */
function checkForeignTool(
  { tool, ...criteria }: MockMatch,
  isAsserted: boolean,
  catalog: ToolCatalog,
  run: RunRecord,
): string | undefined {
  const { agent, case: { mocks } } = run;
  if (tool == null || findTools(catalog, tool).length > 0) return undefined;
  const kinds = getToolKinds(tool);
  if (isAsserted && parseOperationKind(tool)) {
    return `${agent.name} offers no ${kinds[0]} tool, so no eval can observe one`;
  }
  for (const { id, decision: call } of listToolCalls(run)) {
    if (
      isPrerequisite(id) || call.rule !== null ||
      listMatchingMocks(mocks, call).some((name) => getMatcher(mocks, name).tool != null)
    ) {
      continue;
    }
    const ownName = normalizeName(call.tool ?? "") === normalizeName(tool) ? [call.tool!] : [];
    const equivalent = [...kinds, ...ownName].find((name) =>
      matchesCall({ ...criteria, tool: name, input: renameFields(criteria.input, call.input) }, new MatchTarget(call))
    );
    if (equivalent) {
      return `${agent.name} has no tool ${quote(tool)}, and no mock covers ${formatCall(call)}: add one for ${
        quote(equivalent)
      }`;
    }
  }
}

/** A case may assert that an absent skill or subagent is not used, so only a near miss of a listed one is reported. */
function checkListedName(
  match: MockMatch,
  mock: string,
  evals: readonly CallEval[],
  run: RunRecord,
): string | undefined {
  const [kind] = getToolKinds(match.tool ?? "");
  if (kind !== "skill" && kind !== "subagent") return undefined;
  const names = listOfferedNames(kind, run);
  const wheres = evals.flatMap((each) => "mock" in each && each.mock === mock ? each.where ?? [] : []);
  for (const [key, predicate] of [{ name: match.name }, match.input ?? {}, ...wheres].flatMap(Object.entries)) {
    const name = predicate != null && findNeutralField([kind], key) === "name" && toForms(predicate).equals;
    const nearest = name && !names.includes(name) && findNearest(name, names);
    if (nearest) return `there is no ${kind} ${quote(name)}: did you mean ${quote(nearest)}?`;
  }
}
