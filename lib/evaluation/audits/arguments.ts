import { getKnownTools, HARNESSES } from "../../agents/registry.ts";
import { listToolFields } from "../../agents/tool_profile.ts";
import { listScriptedCalls } from "../../case/scripted_calls.ts";
import { PORTABLE_KINDS } from "../../core/portable_call.ts";
import { getProperties } from "../../core/tool_call.ts";
import { isJsonObject } from "../../json/json_object.ts";
import { findIntendedName } from "../../mocks/engine/name_matching.ts";
import { findTools, mergeCatalogs } from "../../mocks/evals/unknown_names.ts";
import { listOfferedTools } from "../../trace/model_exchanges.ts";
import type { RunRecord } from "../../trace/run_record.ts";
import { formatSuggestion } from "../../util/suggest.ts";
import { quote, truncate } from "../../util/text.ts";
import { createProblem, type Evaluator } from "../evaluator.ts";

/** Finds the misspelled `arguments` of scripted calls, which we or the tool would drop. */
export const argumentsAudit: Evaluator = {
  evaluate: (_, run) =>
    [...checkPortableCalls(run), ...checkNamedCalls(run)].map((message) => createProblem("unknown_argument", message)),
};

/** An argument that only another agent's tool has is valid. A recording may have one of a version that we do not know. */
function checkPortableCalls({ trace, case: { playbook, playbookPath } }: RunRecord): string[] {
  const offered = listOfferedTools(trace).map(({ name, parameters }) =>
    [name, Object.keys(getProperties(parameters))] as const
  );
  const unhooked = HARNESSES.map(({ tools }) => listToolFields({ fields: tools.modelFields }));
  const catalog = mergeCatalogs([getKnownTools(), offered, ...unhooked]);
  return listScriptedCalls(playbook).flatMap((call) => {
    const kind = PORTABLE_KINDS.find((kind) => kind !== "mcp" && call[kind] !== undefined);
    if (!kind || !isJsonObject(call.arguments)) return [];
    const fields = [...new Set(findTools(catalog, kind === "shell" ? "bash" : kind).flatMap((each) => each ?? []))];
    return Object.keys(call.arguments)
      .filter((key) => !fields.includes(key) && (!playbookPath || findIntendedName(key, fields)))
      .map((key) => `no agent's ${kind} tool has the argument ${quote(key)}: ${suggestField(key, fields)}`);
  });
}

/** A tool may accept more than it declares, so only a near miss of an absent argument is reported. */
function checkNamedCalls({ trace, mcpNames, case: { compiled } }: RunRecord): string[] {
  const tools = [...mcpNames.listHostedTools(), ...listOfferedTools(trace)];
  return (compiled?.steps ?? []).flatMap(({ step }) => {
    const [name, given] = [step.mcp ?? step.tool, step.arguments];
    if (name === undefined || !isJsonObject(given) || step.expect === "rejected") return [];
    const fields = Object.keys(getProperties(tools.find((tool) => tool.name === name)?.parameters));
    const absent = fields.filter((field) => !(field in given));
    return Object.keys(given).filter((key) => !fields.includes(key) && findIntendedName(key, absent))
      .map((key) => `${name} has no argument ${quote(key)}: ${suggestField(key, absent)}`);
  });
}

function suggestField(key: string, fields: readonly string[]): string {
  return truncate(formatSuggestion(findIntendedName(key, fields) ?? key, fields), 300);
}
